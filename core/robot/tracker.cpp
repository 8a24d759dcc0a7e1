#include "core/robot/tracker.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/statistics.h"
#include "core/base/units.h"

namespace stria {
namespace {

constexpr double kMemoryS = 1.0;       // After a longer gap, the robot may be anywhere.
constexpr double kUnknownSpeed = 2.0;  // The sigma of a speed that nothing has shown, in Joint::unit a second.

double DelayOf(const RobotImages& input, std::size_t camera) {
  return input.delays_s.empty() ? 0.0 : input.delays_s[camera];
}

int CountOnRoot(const Robot& robot, std::span<const MarkerSighting> sightings) {
  return static_cast<int>(
      std::ranges::count_if(sightings, [&](const MarkerSighting& s) { return robot.OnRoot(s.marker); }));
}

void NoteResiduals(const Robot& robot, const BundleShot& shot, RobotState& state) {
  std::array<std::uint8_t, kMaxMarkers> verdicts{};  // Bit 0 if a sighting agrees, and bit 1 if one does not.
  double squares_px2 = 0.0;
  int agreeing = 0;
  for (std::size_t i = 0; i < shot.errors.size(); ++i) {
    const bool agrees = shot.errors[i] <= RobotBundle::kOutlier;
    verdicts[shot.shot->sightings[i].marker] |= agrees ? 1 : 2;
    if (agrees) squares_px2 += Square(shot.errors_px[i]), ++agreeing;
  }
  for (int m = 0; m < std::ssize(robot.markers); ++m) {
    if (verdicts[m] == 2) state.rejected_markers.push_back(m);
  }
  if (agreeing > 0) state.rms_px = std::sqrt(squares_px2 / agreeing);
}

}  // namespace

void RequirePosable(const Robot& robot, const Rig& rig) {
  int on_root = 0;
  for (int m = 0; m < std::ssize(robot.markers); ++m) on_root += robot.OnRoot(m);
  for (const RigCamera& camera : rig.cameras) {
    if (camera.camera_from_world || on_root >= kMinRootMarkers) continue;
    throw Error(
        "camera '{}' has no camera_from_world, and posing it takes {} markers on the root link '{}', which has {}",
        camera.name, kMinRootMarkers, robot.links[0].name, on_root);
  }
}

RobotTracker::RobotTracker(Robot robot, const Rig& rig, const TrackerOptions& options)
    : robot_(std::move(robot)),
      options_(options),
      root_sightings_(rig.cameras.size()),
      search_(robot_),
      problem_{.robot = &robot_, .shots = {{.shot = &moving_}}} {
  RequirePosable(robot_, rig);
  for (const RigCamera& camera : rig.cameras) {
    followers_.emplace_back(robot_, static_cast<int>(keepers_.size()));
    keepers_.emplace_back(robot_, camera);
  }
  for (Shot* shot : {&state_.shot, &moving_}) shot->sightings.reserve(MostSightings(robot_, rig.cameras.size()));
  state_.markers.reserve(robot_.markers.size());
  state_.rejected_markers.reserve(robot_.markers.size());
}

const RobotState& RobotTracker::Update(const RobotImages& input) {
  if (memory_ && !(input.time_s > memory_->time_s && input.time_s < memory_->time_s + kMemoryS)) memory_.reset();
  state_.followed = options_.follow && memory_ && Follow(input);
  Gather(input);
  triangulator_.Run(robot_, state_.views, state_.shot.sightings, state_.markers);
  Conclude(input, options_.method == PoseMethod::kReprojection
                      ? FitCorners(input)
                      : pose_fitter_.Fit(robot_, state_.markers, options_.method, options_.normal_weight_mm));
  ++updates_;
  return state_;
}

JointVector RobotTracker::Predicted(double time_s) const {
  return memory_->positions + (time_s - memory_->time_s) * memory_->speeds;
}

// False if so few markers were where they should be that the robot is lost.
bool RobotTracker::Follow(const RobotImages& input) {
  const bool whole =
      std::ranges::all_of(memory_->joints, [](const JointEstimate& j) { return j.position.has_value(); });
  PerJoint<JointEvidence> seen(robot_.joints.size());
  int moving = 0;
  for (std::size_t c = 0; c < followers_.size(); ++c) {
    if (input.images[c].empty()) continue;
    const Viewpoint& view = keepers_[c].view();
    MarkerFollower& follower = followers_[c];
    // Nothing says where the markers of a lost joint are, so the cameras take turns to look everywhere.
    bool search = !view.camera_from_world || (!whole && updates_ % followers_.size() == c);
    if (!search) {
      follower.Follow(input.images[c], view, Posture(robot_, Predicted(input.time_s + DelayOf(input, c))));
      search = 2 * CountOnRoot(robot_, follower.sightings()) < root_sightings_[c];  // It may have been knocked.
    }
    if (search) follower.Search(input.images[c], view.lens);
    moving += static_cast<int>(follower.sightings().size()) - CountOnRoot(robot_, follower.sightings());
    for (const MarkerSighting& s : follower.sightings())
      CountObservation(robot_, robot_.markers[s.marker].link, true, seen);
  }
  for (int j = 0; j < robot_.joint_count(); ++j) {
    if (memory_->joints[j].position && seen[j].agreeing == 0) return false;
  }
  return moving > 0 && 3 * moving >= 2 * memory_->moving_sightings;
}

void RobotTracker::Gather(const RobotImages& input) {
  state_.shot.delays_s = input.delays_s;
  state_.shot.sightings.clear();
  state_.cameras.clear();
  state_.views.clear();
  for (std::size_t c = 0; c < followers_.size(); ++c) {
    std::span<const MarkerSighting> sightings;
    if (!input.images[c].empty()) {
      if (!state_.followed) followers_[c].Search(input.images[c], keepers_[c].view().lens);
      sightings = followers_[c].sightings();
      root_sightings_[c] = CountOnRoot(robot_, sightings);
    }
    state_.cameras.push_back(keepers_[c].Update(sightings));
    state_.views.push_back(keepers_[c].view());
    state_.shot.sightings.insert(state_.shot.sightings.end(), sightings.begin(), sightings.end());
  }
}

std::optional<JointBelief> RobotTracker::ExpectedSpeeds(const RobotImages& input) const {
  if (std::ranges::all_of(input.delays_s, [](double delay_s) { return delay_s == 0.0; })) return std::nullopt;
  JointBelief speeds{JointVector::Zero(robot_.joint_count()), JointVector(robot_.joint_count())};
  for (int j = 0; j < robot_.joint_count(); ++j) {
    const double unit = robot_.joints[j].unit();
    speeds.sigma[j] = kUnknownSpeed * unit;
    if (!state_.followed || !memory_->joints[j].speed) continue;
    speeds.mean[j] = memory_->speeds[j];
    speeds.sigma[j] = std::min(speeds.sigma[j], options_.acceleration * unit * (input.time_s - memory_->time_s));
  }
  return speeds;
}

PerJoint<JointEvidence> RobotTracker::FitCorners(const RobotImages& input) {
  MovingPart(robot_, state_.views, state_.shot, moving_);
  problem_.views = state_.views;
  problem_.shots[0].known_speeds = ExpectedSpeeds(input);
  const ReprojectionFit* fit = nullptr;
  if (state_.followed) fit = corner_fitter_.Fit(problem_, std::array{Predicted(input.time_s)}, checked_mm_);
  if (fit == nullptr || !Continues(*fit)) {
    fit = corner_fitter_.Fit(problem_, search_.Search(state_.views, moving_), checked_mm_);
  }
  state_.rejected_markers.clear();
  state_.rms_px.reset();
  state_.misplacement_mm = fit != nullptr ? fit->misplacement_mm : 0.0;
  if (fit == nullptr) return PerJoint<JointEvidence>(robot_.joints.size(), {.disagreeing = 1});
  NoteResiduals(robot_, fit->bundle->shots[0], state_);
  // Few markers cannot show how well they are placed, but many did.
  if (options_.follow && fit->checked_mm) checked_mm_ = fit->checked_mm;
  return fit->evidence[0];
}

// Following settles which of two look-alike postures it is only for joints that were known, and still fit.
bool RobotTracker::Continues(const ReprojectionFit& fit) const {
  for (int j = 0; j < robot_.joint_count(); ++j) {
    const JointEvidence& now = fit.evidence[0][j];
    const bool was_known = memory_->joints[j].position.has_value();
    if (now.disagreeing > now.agreeing || (!was_known && JudgeJoint(robot_.joints[j], now).position)) return false;
  }
  return true;
}

void RobotTracker::Conclude(const RobotImages& input, PerJoint<JointEvidence> evidence) {
  // The paper's methods take all images as of one moment, so their spread in time counts as error.
  double timing_sigma_s = input.timing_sigma_s;
  if (options_.method != PoseMethod::kReprojection) timing_sigma_s = std::hypot(timing_sigma_s, Rms(input.delays_s));
  const int count = robot_.joint_count();
  Memory next{input.time_s, JointVector(count), JointVector::Zero(count), {}, 0};
  for (int j = 0; j < count; ++j) {
    const Joint& joint = robot_.joints[j];
    const bool was_known = options_.follow && memory_ && memory_->joints[j].position;
    evidence[j].position = joint.Unwrapped(evidence[j].position, was_known ? memory_->positions[j] : 0.0);
    std::optional<double> speed;
    if (was_known && JudgeJoint(joint, evidence[j]).position) {
      speed = joint.Difference(evidence[j].position, memory_->positions[j]) / (input.time_s - memory_->time_s);
    }
    evidence[j].sigma = std::hypot(evidence[j].sigma, timing_sigma_s * speed.value_or(kUnknownSpeed * joint.unit()));
    JointEstimate& estimate = next.joints.emplace_back(JudgeJoint(joint, evidence[j]));
    if (estimate.position) estimate.speed = speed;
    next.positions[j] = evidence[j].position;
    next.speeds[j] = estimate.speed.value_or(0.0);
  }
  state_.joints.assign(next.joints.begin(), next.joints.end());
  next.moving_sightings = static_cast<int>(state_.shot.sightings.size()) - CountOnRoot(robot_, state_.shot.sightings);
  memory_ = std::move(next);
}

}  // namespace stria
