#include "core/robot/reprojection.h"

#include <algorithm>
#include <bit>
#include <bitset>

#include "core/base/statistics.h"
#include "core/base/units.h"

namespace stria {
namespace {

// Sightings share errors, such as edges that all lie a little inward, which do not average away as the fit assumes.
// On ray-traced arms the joints' errors are up to this many times its sigmas.
constexpr double kSharedErrorFactor = 1.5;

PerJoint<JointEvidence> EvidenceOf(const Robot& robot, const BundleShot& shot, bool mismatch) {
  PerJoint<JointEvidence> evidence(robot.joints.size());
  for (std::size_t i = 0; i < shot.errors.size(); ++i) {
    const int link = robot.markers[shot.shot->sightings[i].marker].link;
    CountObservation(robot, link, !mismatch && shot.errors[i] <= RobotBundle::kOutlier, evidence);
  }
  for (int j = 0; j < robot.joint_count(); ++j) {
    evidence[j].position = shot.positions[j];
    evidence[j].sigma = kSharedErrorFactor * shot.sigmas[j];
  }
  return evidence;
}

// A shared joint is seen by every shot's markers.
void PoolShared(std::uint64_t shared, std::vector<PerJoint<JointEvidence>>& evidence) {
  for (std::size_t j = 0; j < evidence[0].size(); ++j) {
    if ((shared & JointBit(static_cast<int>(j))) == 0) continue;
    JointEvidence& pooled = evidence[0][j];
    for (std::size_t s = 1; s < evidence.size(); ++s) {
      pooled.agreeing += evidence[s][j].agreeing;
      pooled.disagreeing += evidence[s][j].disagreeing;
    }
    for (PerJoint<JointEvidence>& shot : evidence) shot[j] = pooled;
  }
}

// By the shot that can say most. A marker's image shows about four of the six ways in which it can be misplaced.
PlacementCheck CheckPlacement(const RobotBundle& bundle, double miss_mm) {
  int most_shown = 0;
  int its_joints = 0;
  for (const BundleShot& shot : bundle.shots) {
    std::bitset<kMaxMarkers> markers;
    std::uint64_t joints = 0;
    for (std::size_t i = 0; i < shot.errors.size(); ++i) {
      if (shot.errors[i] > RobotBundle::kOutlier) continue;
      const int marker = shot.shot->sightings[i].marker;
      markers.set(marker);
      joints |= bundle.robot->JointsMoving(bundle.robot->markers[marker].link);
    }
    const int shown = 4 * static_cast<int>(markers.count());
    if (shown - std::popcount(joints) > most_shown - its_joints) most_shown = shown, its_joints = std::popcount(joints);
  }
  return {miss_mm, most_shown, its_joints};
}

}  // namespace

std::span<const RobotBundle> ReprojectionFitter::SolveEach(const RobotBundle& problem,
                                                           std::span<const JointVector> starts) {
  std::size_t count = 0;
  for (auto start = starts.begin(); start != starts.end();) {
    RobotBundle& bundle = count < solved_.size() ? solved_[count] : solved_.emplace_back();
    bundle = problem;
    for (BundleShot& shot : bundle.shots) shot.positions = *start++;
    count += solver_.Solve(bundle);
  }
  return std::span(solved_).first(count);
}

// How far the markers lie from their sightings' rays.
double ReprojectionFitter::MedianMissMm() {
  const RobotBundle& bundle = *fit_.bundle;
  misses_mm_.clear();
  for (const BundleShot& shot : bundle.shots) {
    misses_mm_.reserve(shot.errors.capacity());
    const Posture posture(*bundle.robot, shot.positions);
    for (std::size_t i = 0; i < shot.errors_px.size(); ++i) {
      const MarkerSighting& sighting = shot.shot->sightings[i];
      const Viewpoint& view = bundle.views[sighting.camera];
      const Pose camera_from_marker =
          *view.camera_from_world * posture.WorldFromMarker(bundle.robot->markers[sighting.marker]);
      misses_mm_.push_back(shot.errors_px[i] * std::abs(camera_from_marker.translation().z()) / view.lens.fx);
    }
  }
  return Median(misses_mm_);
}

// A misplaced marker misleads every camera alike, so more views do not average it away. If markers seem misplaced, or
// are too few to show that they are not, the fit is done again with each free to move.
void ReprojectionFitter::AllowForMisplacement(const RobotBundle& problem, double miss_mm,
                                              std::optional<double> checked_mm) {
  constexpr double kExactNoise = 2.5;  // Markers that are where the model says leave less.
  const PlacementCheck check = CheckPlacement(*fit_.bundle, miss_mm);
  fit_.misplacement_mm = fit_.bundle->noise > kExactNoise ? kCoverageFactor * check.sigma_mm : 0.0;
  if (!check.unchecked_mm) fit_.checked_mm = kCoverageFactor * check.sigma_mm;
  const double allowed_mm =
      std::max(fit_.misplacement_mm, check.unchecked_mm ? checked_mm.value_or(*check.unchecked_mm) : 0.0);
  if (allowed_mm == 0) return;
  loose_ = problem;
  for (std::size_t s = 0; s < loose_.shots.size(); ++s) loose_.shots[s].positions = fit_.bundle->shots[s].positions;
  loose_.misplacement_mm = allowed_mm;
  if (solver_.Solve(loose_)) fit_.bundle = &loose_;
}

const ReprojectionFit* ReprojectionFitter::Fit(const RobotBundle& problem, std::span<const JointVector> starts,
                                               std::optional<double> checked_mm) {
  constexpr double kRivalCost = 30.0;   // As a chi-square: a worse solution than this is ruled out.
  constexpr double kMismatchMm = 10.0;  // Nothing that is stuck on by eye is this far out.
  const Robot& robot = *problem.robot;
  const std::span<const RobotBundle> solved = SolveEach(problem, starts);
  if (solved.empty()) return nullptr;
  const double noise = std::ranges::min_element(solved, {}, &RobotBundle::noise)->noise;
  const auto cost = [&](const RobotBundle& bundle) { return bundle.Cost(noise); };
  fit_.bundle = &*std::ranges::min_element(solved, {}, cost);
  fit_.misplacement_mm = 0.0;
  fit_.checked_mm.reset();
  const double best_cost = cost(*fit_.bundle);
  const double miss_mm = MedianMissMm();
  if (miss_mm < kMismatchMm) AllowForMisplacement(problem, miss_mm, checked_mm);
  fit_.evidence.clear();
  for (const BundleShot& shot : fit_.bundle->shots) {
    fit_.evidence.push_back(EvidenceOf(robot, shot, miss_mm >= kMismatchMm));
  }
  for (const RobotBundle& rival : solved) {
    if (cost(rival) > best_cost + kRivalCost) continue;
    for (std::size_t s = 0; s < rival.shots.size(); ++s) {
      for (int j = 0; j < robot.joint_count(); ++j) {
        JointEvidence& evidence = fit_.evidence[s][j];
        const double apart = std::abs(robot.joints[j].Difference(rival.shots[s].positions[j], evidence.position));
        evidence.ambiguous |= apart > 6 * evidence.sigma + 0.002 * robot.joints[j].unit();
      }
    }
  }
  PoolShared(fit_.bundle->shared_joints, fit_.evidence);
  return &fit_;
}

}  // namespace stria
