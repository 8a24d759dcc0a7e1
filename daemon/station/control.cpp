#include "daemon/station/control.h"

#include <algorithm>

#include "daemon/runtime/log.h"
#include "daemon/station/scan_run.h"
#include "daemon/station/station.h"

namespace stria {
namespace {

Json CameraMessage(const CameraStatus& camera) {
  return {{"online", camera.online},
          {"size", {camera.format.width, camera.format.height}},
          {"frames_per_s", Rounded(camera.format.frames_per_s, 2)},
          {"exposure_us", camera.exposure_us ? Json(*camera.exposure_us) : Json()},
          {"frames", camera.frames},
          {"dropped", camera.dropped},
          {"damaged", camera.damaged},
          {"missed", camera.missed},
          {"stale", camera.stale}};
}

}  // namespace

Control::Control(Station& station)
    : station_(station), started_(station.archive.Recall("stopped") != true), pool_(std::make_shared<ScanPool>()) {
  for (const char* type : {"status", "inspection", "scan"}) station.hub.AddEvent(type);
  for (const char* type : {"profile", "points", "progress"}) station.hub.AddEvent(type, true);
  const auto rig_or_camera_changed = [this](auto...) {
    CheckRig();
    PublishStatus();
  };
  subscriptions_ = {station.faults.changed.Connect([this](const Fault& fault, bool active) { OnFault(fault, active); }),
                    station.cameras.changed.Connect(rig_or_camera_changed),
                    station.library.changed.Connect(rig_or_camera_changed),
                    station.laser.changed.Connect([this] { PublishStatus(); })};
  CheckRig();
  PublishStatus();
}

Control::~Control() = default;

StationState Control::state() const {
  if (station_.faults.stopping() != nullptr) return StationState::kFault;
  if (!started_) return StationState::kStopped;
  return run_ || !hold_.expired() ? StationState::kBusy : StationState::kReady;
}

bool Control::settled() const { return !run_ && !station_.laser.checking(); }

bool Control::degraded() const {
  const auto rig = station_.library.rig();
  return rig && std::ranges::any_of(rig->rig.cameras, [&](const RigCamera& camera) {
           return !station_.Usable(camera) || station_.faults.Has(FaultCode::kCameraDark, camera.name);
         });
}

Json Control::Status() const {
  const auto recipe = station_.library.active();
  const Laser& laser = station_.laser;
  Json status = {{"type", "status"},
                 {"state", Name(state())},
                 {"station", station_.config.name},
                 {"version", STRIA_VERSION},
                 {"protocol", kProtocolVersion},
                 {"motion", station_.config.sweep      ? Json("sweep")
                            : station_.config.conveyor ? Json("conveyor")
                                                       : Json()},
                 {"simulated", station_.simulation != nullptr},
                 {"degraded", degraded()},
                 {"laser", Name(laser.state())},
                 {"servo_us", station_.config.sweep && laser.online() ? Json(laser.servo_us()) : Json()},
                 {"recipe", recipe ? Json(recipe->recipe.name) : Json()},
                 {"revision", recipe ? Json(recipe->revision) : Json()},
                 {"scans", scans_},
                 {"faults", Json::array()}};
  for (const Fault& fault : station_.faults.active()) status["faults"].push_back(FaultMessage(fault, true));
  for (const CameraStatus& camera : station_.cameras.all()) status["cameras"][camera.name] = CameraMessage(camera);
  return status;
}

// Changes come in bunches. Listeners get one message for each bunch, when all is consistent.
void Control::PublishStatus() {
  station_.cameras.Doze(!started_ && station_.laser.number() == 0 && !station_.laser.checking());
  if (status_due_) return;
  status_due_ = station_.loop.At(Now(), [this] {
    status_due_.reset();
    if (station_.hub.Wants("status")) station_.hub.Publish(Status());
  });
}

void Control::Start() {
  station_.faults.ClearLatched();
  if (std::exchange(started_, true)) return;
  station_.archive.Remember("stopped", false);
  LogInfo("started");
  PublishStatus();
}

void Control::Stop(const std::string& who) {
  Abort(InvalidCause::kStopped, fmt::format("stopped by {}", who));
  if (!std::exchange(started_, false)) return;
  station_.archive.Remember("stopped", true);
  LogInfo(fmt::format("stopped by {}", who));
  PublishStatus();
}

void Control::Close() {
  closed_ = true;
  Abort(InvalidCause::kRestart, "the daemon was told to exit");
}

void Control::LaserOff(const std::string& who) {
  Abort(InvalidCause::kStopped, fmt::format("{} turned the laser off", who));
}

void Control::Abort(InvalidCause cause, const std::string& reason) {
  if (run_) run_->Spoil(cause, reason);
  PutOut();
}

void Control::PutOut() {
  hand_timeout_ = hand_owner_ = nullptr;
  station_.laser.Order(0);
}

Subscription Control::Hold(const std::string& reason) {
  if (run_ || !hold_.expired()) throw Refused(Refusal::kBusy, "the station is busy");
  Subscription hold(this, [alive = std::weak_ptr(alive_)](Control* self) {
    if (!alive.expired()) self->PublishStatus();
  });
  hold_ = hold;
  hold_reason_ = reason;
  PublishStatus();
  return hold;
}

void Control::RequireIdleLaser() const {
  if (closed_) throw Refused(Refusal::kStopped, "the daemon is exiting");
  if (!station_.laser.source()) throw Refused(Refusal::kUnsupported, "the station has no laser");
  for (const Fault& fault : station_.faults.active()) {
    // The laser has to be lit to calibrate.
    if (fault.stops && fault.code != FaultCode::kNoRig) {
      throw Refused(Refusal::kFault, fmt::format("{}: {}", Name(fault.code), fault.detail));
    }
  }
  if (run_) throw Refused(Refusal::kBusy, "a scan is under way");
  if (!station_.laser.online()) throw Refused(Refusal::kBusy, "the laser controller is still starting");
}

void Control::Scan(ScanRequest request, std::function<void(const ScanResultPtr&)> done) {
  RequireIdleLaser();
  if (!started_) throw Refused(Refusal::kStopped, "the station is stopped; run: stria start");
  if (request.inspect && !hold_.expired()) throw Refused(Refusal::kBusy, fmt::format("busy: {}", hold_reason_));
  const bool keep_frames = request.keep_frames;
  run_ = std::make_shared<ScanRun>(
      station_, pool_, std::move(request), scans_ + 1,
      [this, keep_frames, done = std::move(done)](const ScanResultPtr& result) {
        Discard(std::exchange(last_scan_, result));
        Discard(std::exchange(last_film_, run_->film()));
        film_asked_for_ = keep_frames;
        run_.reset();
        const Json& message = result->message;
        const bool stored = result->recipe && !message["id"].is_null();
        if (stored) {
          station_.master.Count(message);
          LogInfo(fmt::format("inspection {}: {}", message["id"].dump(), message.value("verdict", "")));
        }
        done(result);
        if (stored || !result->recipe) station_.hub.Publish(message);
        scanned.Emit(result);
        PublishStatus();
      });
  ++scans_;
  if (!film_asked_for_) Discard(std::move(last_film_));
  hand_timeout_ = hand_owner_ = nullptr;
  PublishStatus();
}

// Freeing a scan can take milliseconds, so a worker does it.
void Control::Discard(std::shared_ptr<const void> large) {
  station_.workers.Run([large = std::move(large)]() mutable { large.reset(); }, {});
}

void Control::EndScan() {
  if (!run_ || !station_.config.conveyor) throw Refused(Refusal::kUnsupported, "no conveyor scan is under way");
  run_->EndCapture();
}

void Control::LightByHand(int number, std::uint64_t connection) {
  RequireIdleLaser();
  hand_timeout_ = station_.loop.At(Now() + FromSeconds(station_.config.safety.manual_laser_s), [this] {
    LogWarning("the laser was lit by hand for safety.manual_laser_s, and is turned off");
    PutOut();
  });
  hand_owner_ = station_.hub.disconnected.Connect([this, connection](std::uint64_t gone) {
    if (gone == connection) PutOut();
  });
  station_.laser.Order(number);
}

void Control::MoveServo(double pulse_us, std::function<void(bool arrived)> done) {
  RequireIdleLaser();
  if (!station_.config.sweep) throw Refused(Refusal::kUnsupported, "the station has no servo");
  const ServoLimits limits = station_.laser.source()->limits;
  if (pulse_us < limits.min_us || pulse_us > limits.max_us) {
    throw Refused(Refusal::kBadValue, fmt::format("{} us is outside the servo's travel, {} to {} us", pulse_us,
                                                  limits.min_us, limits.max_us));
  }
  station_.laser.Order(station_.laser.number(), pulse_us, [this, done = std::move(done)](std::optional<Instant> when) {
    PublishStatus();
    done(when.has_value());
  });
}

void Control::OnFault(const Fault& fault, bool active) {
  if (active && fault.stops) Abort(InvalidCause::kFault, fmt::format("{}: {}", Name(fault.code), fault.detail));
  PublishStatus();
}

void Control::CheckRig() {
  if (!station_.config.laser) return;
  Faults& faults = station_.faults;
  const auto rig = station_.library.rig();
  if (!rig) {
    return faults.Raise({FaultCode::kNoRig, "",
                         fmt::format("{} does not exist; calibrate the station", station_.config.rig.string()), true});
  }
  faults.Clear(FaultCode::kNoRig);
  station_.laser.SetWitnesses(station_.CamerasOf(rig->rig));
  bool hope = false;
  for (const RigCamera& camera : rig->rig.cameras) {
    const CameraStatus& status = station_.cameras.all()[station_.cameras.IndexOf(camera.name)];
    hope = hope || !status.tried || station_.Usable(camera);
    if (status.online && !station_.Usable(camera)) {
      faults.Raise({FaultCode::kCameraFormat, camera.name,
                    fmt::format("camera {} gives {}x{}, but the rig says {}x{}", camera.name, status.format.width,
                                status.format.height, camera.lens.width, camera.lens.height)});
    } else {
      faults.Clear(FaultCode::kCameraFormat, camera.name);
    }
  }
  if (hope) return faults.Clear(FaultCode::kNoCamera);
  faults.Raise({FaultCode::kNoCamera, "", "no camera of the rig is in use", true});
}

}  // namespace stria
