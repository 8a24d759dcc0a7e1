// Tracks the robot, and publishes its joints. It works only while somebody wants them.
#include <algorithm>

#include "daemon/robot/robot_config.h"
#include "daemon/runtime/log.h"
#include "daemon/station/station.h"
#include "drivers/sim_robot/sim_arm.h"
#include "proto/robot/robot_messages.h"

namespace stria {
namespace {

using namespace std::chrono_literals;

constexpr std::array kRobotEvents = {"joint_state", "marker_poses", "camera_poses"};
constexpr Duration kJointsStaleAfter = 1s;
constexpr Duration kTrackAfterCall = 5s;  // So that a client that polls is answered at once.
constexpr std::size_t kMaxWaitingCalls = 256;

// A worker has all of it while the service is busy.
struct Tracking {
  Tracking(const RobotConfig& config, const Rig& rig) : tracker(config.robot, rig, config.options) {}

  RobotTracker tracker;
  CapturedSet set;  // Keeps the frames that `input` shows.
  RobotImages input;
  const RobotState* state = nullptr;
};

class RobotService final : public Service {
 public:
  RobotService(Station& station, RobotConfig config) : station_(station), config_(std::move(config)) {
    station.hub.AddMethod("joints", Role::kViewer, [this](const Params& params, const Caller&, const Reply& reply) {
      params.Allow({});
      AnswerJoints(reply);
    });
    station.hub.AddMethod(
        "robot.model", Role::kViewer,
        [model = RobotModelMessage(config_.robot)](const Params&, const Caller&, const Reply& reply) { reply(model); });
    subscriptions_ = {station.hub.Subscribe("status", [this](const Json&) { Review(); }),
                      station.loop.Every(250ms, [this] { Review(); }),
                      station.library.changed.Connect([this] { TakeRig(); })};
    TakeRig();
  }

 private:
  void TakeRig() {
    const std::shared_ptr<const LoadedRig> loaded = station_.library.rig();
    if (tracking_ && (config_.rig || loaded == station_rig_)) return;
    station_rig_ = loaded;
    tracking_.reset();
    tap_.reset();
    try {
      if (!config_.rig && !loaded) throw Error("the station has no rig yet");
      rig_ = config_.CamerasIn(config_.rig ? *config_.rig : loaded->rig);
      places_ = station_.CamerasOf(rig_);
      tracking_ = std::make_shared<Tracking>(config_, rig_);
      station_.faults.Clear(FaultCode::kService, "robot");
    } catch (const Error& error) {
      unusable_ = error.what();
      station_.faults.Raise({FaultCode::kService, "robot", "the robot cannot be tracked: " + unusable_});
    }
    Review();
  }

  // Starts or ends tracking, and takes back joints that are no longer true.
  void Review() {
    const bool stopped = station_.control.state() == StationState::kStopped;
    const bool wanted = Now() < called_until_ ||
                        std::ranges::any_of(kRobotEvents, [&](const char* type) { return station_.hub.Wants(type); });
    const bool track = wanted && tracking_ && !stopped;
    if (station_.arm) station_.arm->SetMoving(track);
    if (!track) {
      tap_.reset();
      latest_ = nullptr;
      if (wanted) Withdraw(stopped ? "the station is stopped" : unusable_);
    } else if (!tap_) {
      std::vector<std::string> names;
      for (const RigCamera& camera : rig_.cameras) names.push_back(camera.name);
      tap_ = station_.cameras.Tap(names, [this](const CapturedSet& set) { Track(set); });
      fresh_until_ = Now() + kJointsStaleAfter;
    } else if (Now() > fresh_until_ && !busy_) {
      Withdraw("the robot's cameras give no frames");
    }
  }

  void AnswerJoints(const Reply& reply) {
    if (waiting_.size() >= kMaxWaitingCalls) throw Refused(Refusal::kBusy, "too many calls are waiting for joints");
    called_until_ = Now() + kTrackAfterCall;
    if (!latest_.is_null() && Now() < fresh_until_) return reply(latest_);
    waiting_.push_back(reply);
    Review();
  }

  void View(const CapturedSet& set, RobotImages& input) const {
    input.time_s = set.info.time_s;
    input.images.assign(places_.size(), {});
    input.delays_s.assign(places_.size(), 0.0);
    input.timing_sigma_s = 0.0;
    for (std::size_t c = 0; c < places_.size(); ++c) {
      const FramePtr& frame = set.frames[c];
      const Lens& lens = rig_.cameras[c].lens;
      if (!frame || frame->image.width() != lens.width || frame->image.height() != lens.height) continue;
      input.images[c] = frame->image.view();
      input.delays_s[c] = Seconds(MidExposure(*frame).time_since_epoch()) - input.time_s;
      // The exposure lies anywhere within what the driver could vouch for.
      const double exposure_s = 1e-6 * station_.cameras.all()[places_[c]].exposure_us.value_or(0.0);
      const double slack_s = Seconds(frame->exposure_end - frame->exposure_begin) - exposure_s;
      input.timing_sigma_s = std::max(input.timing_sigma_s, slack_s / std::sqrt(12.0));
    }
  }

  void Track(const CapturedSet& set) {
    if (busy_) {
      ++skipped_;
      return;
    }
    busy_ = true;
    tracking_->set = set;
    View(set, tracking_->input);
    station_.workers.Run([job = tracking_] { job->state = &job->tracker.Update(job->input); },
                         [this, job = tracking_, tap = std::weak_ptr(tap_)](const std::string& error) {
                           busy_ = false;
                           job->set.frames.clear();
                           if (tap.expired() || !tap_) return;
                           error.empty() ? Announce(*job->state, job->set.info) : Withdraw(error);
                         });
  }

  void Announce(const RobotState& state, const FrameInfo& info) {
    for (std::size_t c = 0; c < state.cameras.size(); ++c) {
      if (!state.cameras[c].moved_px) continue;
      LogWarning(fmt::format("camera {} has moved by {:.1f} px against the robot's root; posing it again",
                             rig_.cameras[c].name, *state.cameras[c].moved_px));
    }
    Hub& hub = station_.hub;
    if (hub.Wants("camera_poses")) hub.Publish(CameraPosesMessage(rig_, state, info.frame));
    if (hub.Wants("marker_poses")) hub.Publish(MarkerPosesMessage(config_.robot, state, info.frame));
    const double age_s = Seconds(Now().time_since_epoch()) - info.time_s;
    latest_ = JointStateMessage(config_.robot, state, info.frame, info.time_s);
    latest_["unix_time_s"] = Rounded(Seconds(std::chrono::system_clock::now().time_since_epoch()) - age_s);
    latest_["skipped"] = skipped_;
    fresh_until_ = Now() + kJointsStaleAfter;
    withdrawn_.clear();
    hub.Publish(latest_);
    for (const Reply& reply : std::exchange(waiting_, {})) reply(latest_);
  }

  // Says once for each reason that no joint is known.
  void Withdraw(const std::string& reason) {
    latest_ = nullptr;
    if (withdrawn_ == reason && waiting_.empty()) return;
    const Json unknown = UnknownJointsMessage(config_.robot, reason);
    if (std::exchange(withdrawn_, reason) != reason) station_.hub.Publish(unknown);
    for (const Reply& reply : std::exchange(waiting_, {})) reply(unknown);
  }

  Station& station_;
  const RobotConfig config_;
  std::shared_ptr<const LoadedRig> station_rig_;
  Rig rig_;
  std::vector<std::size_t> places_;     // Of its cameras among the station's.
  std::shared_ptr<Tracking> tracking_;  // Null, and unusable_ says why, without a rig.
  std::string unusable_;
  bool busy_ = false;
  std::int64_t skipped_ = 0;
  Json latest_;
  std::string withdrawn_;
  Instant fresh_until_;
  Instant called_until_;
  std::vector<Reply> waiting_;
  Subscription tap_;
  std::vector<Subscription> subscriptions_;
};

const ServiceType kRobotService(
    "robot",
    [](const ServiceSetup& setup) -> ServiceStarter {
      std::optional<RobotConfig> config;
      if (setup.section) config = ReadRobotConfig(*setup.section, setup.config);
      return [config](Station& station) -> std::unique_ptr<Service> {
        for (const char* type : kRobotEvents) station.hub.AddEvent(type, true);
        if (config) return std::make_unique<RobotService>(station, *config);
        for (const char* name : {"joints", "robot.model"}) {
          station.hub.AddMethod(name, Role::kViewer, [](const Params&, const Caller&, const Reply&) {
            throw Refused(Refusal::kUnsupported,
                          "no robot is configured; add a `robot` section to the station's configuration");
          });
        }
        return std::make_unique<Service>();
      };
    },
    20);

}  // namespace
}  // namespace stria
