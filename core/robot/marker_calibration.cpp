#include "core/robot/marker_calibration.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/statistics.h"
#include "core/base/units.h"
#include "core/robot/bundle.h"
#include "core/robot/posture_search.h"

namespace stria {
namespace {

// Of the sightings on moving links that are not outliers.
double MovingRmsPx(const RobotBundle& bundle) {
  std::vector<double> errors_px;
  for (const BundleShot& shot : bundle.shots) {
    for (std::size_t i = 0; i < shot.errors.size(); ++i) {
      if (shot.errors[i] <= RobotBundle::kOutlier && !bundle.robot->OnRoot(shot.shot->sightings[i].marker)) {
        errors_px.push_back(shot.errors_px[i]);
      }
    }
  }
  return Rms(errors_px);
}

// Moves the joints' zeros so that the known pose reads as it should. The markers move to make up for it.
JointBelief KnownPose(const Robot& robot, const BundleShot& shot, const MarkerCalibrationOptions& options) {
  constexpr double kLargestShift = 0.3;  // In Joint::unit.
  JointBelief known{shot.positions, JointVector::Constant(robot.joint_count(), INFINITY)};
  for (int j = 0; j < robot.joint_count(); ++j) {
    if (!options.known_positions[j]) continue;
    const Joint& joint = robot.joints[j];
    const double shift = joint.Difference(*options.known_positions[j], shot.positions[j]);
    if (shot.sigmas[j] > 0.1 * joint.unit()) throw Error("joint '{}' cannot be seen in the known pose", joint.name);
    if (std::abs(shift) > kLargestShift * joint.unit()) {
      throw Error(
          "in the known pose, joint '{}' is {:.1f} {} from where it is said to be; check the frame and the positions",
          joint.name, std::abs(joint.linear ? shift : Degrees(shift)), joint.linear ? "mm" : "degrees");
    }
    known.mean[j] += shift;
    known.sigma[j] = 1e-6 * joint.unit();
  }
  return known;
}

void DescribeLessons(const RobotBundle& bundle, MarkerCalibration& result) {
  result.markers.resize(result.robot.markers.size());
  for (const BundleShot& shot : bundle.shots) {
    std::set<int> seen;
    for (std::size_t i = 0; i < shot.errors.size(); ++i) {
      if (shot.errors[i] > RobotBundle::kOutlier) continue;
      MarkerLesson& lesson = result.markers[shot.shot->sightings[i].marker];
      ++lesson.sightings;
      lesson.poses += seen.insert(shot.shot->sightings[i].marker).second;
    }
  }
  for (std::size_t m = 0; m < result.robot.markers.size(); ++m) {
    MarkerLesson& lesson = result.markers[m];
    Mount& mount = result.robot.markers[m];
    const Pose change = mount.link_from_marker.inverse() * bundle.link_from_marker[m];
    mount.link_from_marker = bundle.link_from_marker[m];
    lesson.moved_mm = change.translation().norm();
    lesson.turned_rad = RodriguesFromRotation(change.linear()).norm();
    lesson.held = mount.placement_mm == 0;
    lesson.learnt = !lesson.held && lesson.sightings >= 3 && lesson.poses >= 2;
    if (lesson.learnt) mount.placement_mm = 0.0;
    if (!lesson.learnt && lesson.sightings > 0) mount.placement_mm = kCoverageFactor * bundle.marker_sigmas_mm[m];
  }
}

std::vector<int> StillJoints(const RobotBundle& bundle) {
  std::vector<int> still;
  for (int j = 0; j < bundle.robot->joint_count(); ++j) {
    const Joint& joint = bundle.robot->joints[j];
    const auto moved = [&](const BundleShot& shot) {
      return std::abs(joint.Difference(shot.positions[j], bundle.shots[0].positions[j])) > 0.02 * joint.unit();
    };
    if (std::ranges::none_of(bundle.shots, moved)) still.push_back(j);
  }
  return still;
}

}  // namespace

MarkerCalibration CalibrateMarkers(const Robot& robot, const std::vector<Viewpoint>& views, std::span<const Shot> shots,
                                   const MarkerCalibrationOptions& options) {
  Robot model = robot;
  RobotBundle start{.robot = &model, .views = views};
  PostureSearch search(robot);
  Shot moving;
  std::vector<Shot> usable(shots.size());
  std::optional<std::size_t> known_shot;
  for (std::size_t s = 0; s < shots.size(); ++s) {
    MovingPart(robot, views, shots[s], moving);
    if (moving.sightings.empty()) continue;
    std::ranges::copy_if(
        shots[s].sightings, std::back_inserter(usable[s].sightings),
        [&](const MarkerSighting& sighting) { return views[sighting.camera].camera_from_world.has_value(); });
    if (static_cast<int>(s) == options.known_pose) known_shot = start.shots.size();
    start.shots.push_back({.shot = &usable[s], .positions = search.Search(views, moving)[0]});
  }
  if (start.shots.size() < kMinCalibrationPoses) {
    throw Error("posed cameras see the robot in {} poses, and learning its markers takes at least {}",
                start.shots.size(), kMinCalibrationPoses);
  }
  // The root's sightings are in the fit, so what they already said of the cameras must not count twice.
  for (Viewpoint& view : start.views) {
    if (view.covariance) *view.covariance *= 1e6;
  }
  const auto solve = [](RobotBundle bundle) {
    if (!RobotBundleSolver().Solve(bundle))
      throw Error("the markers do not fit the robot's model; check their links, sizes and directions");
    return bundle;
  };
  for (Mount& mount : model.markers) mount.placement_mm = 0.0;
  const RobotBundle rigid = solve(start);
  start.shots = rigid.shots;
  start.with_covariances = true;
  for (int m = 0; m < std::ssize(robot.markers); ++m) {
    const bool free = options.root_too || !robot.OnRoot(m);
    model.markers[m].placement_mm = std::max(robot.markers[m].placement_mm, free ? options.placement_mm : 0.0);
  }
  RobotBundle learnt = solve(start);
  if (!options.known_positions.empty()) {
    if (!known_shot) throw Error("the robot is not seen in the known pose");
    const double free_rms_px = MovingRmsPx(learnt);
    start.shots[*known_shot].known_positions = KnownPose(robot, learnt.shots[*known_shot], options);
    learnt = solve(start);
    const std::vector<double>& errors = learnt.shots[*known_shot].errors;
    const auto outliers = std::ranges::count_if(errors, [](double error) { return error > RobotBundle::kOutlier; });
    if (MovingRmsPx(learnt) > 2 * free_rms_px || outliers > 3 + std::ssize(errors) / 10) {
      throw Error("the images contradict the known pose: no placing of the markers makes the joints read so");
    }
  }
  MarkerCalibration result{
      model, {}, static_cast<int>(start.shots.size()), MovingRmsPx(rigid), MovingRmsPx(learnt), StillJoints(learnt)};
  constexpr double kMaxRmsPx = 2.0;
  if (result.rms_px > kMaxRmsPx) {
    throw Error(
        "the markers still miss their images by {:.1f} px; check the URDF, the intrinsics, and that no camera moved",
        result.rms_px);
  }
  DescribeLessons(learnt, result);
  return result;
}

}  // namespace stria
