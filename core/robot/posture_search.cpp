#include "core/robot/posture_search.h"

#include <algorithm>

#include "core/base/units.h"
#include "core/robot/joint_state.h"
#include "core/robot/positive_matrix.h"

namespace stria {
namespace {

constexpr double kRayRobustMm = 2.0;

// Adds starts that fit a block's markers.
void Extend(const Robot& robot, const JointBlock& block, const JointVector& from, std::uint64_t unsettled,
            ChainSolutions& starts) {
  constexpr std::size_t kTaken = 4;
  const ChainSolutions found = ChainFit(robot, block.groups, kRayRobustMm).Search(from, block.joints | unsettled);
  for (std::size_t i = 0; i < std::min(kTaken, found.size()); ++i) starts.push_back(found[i]);
}

// The joints that a rough fit leaves loose, or that rest on a sighting which nothing confirms.
std::uint64_t Unsettled(const Robot& robot, std::span<const ChainGroup> groups, const JointVector& positions,
                        std::uint64_t fitted) {
  PerJoint<JointEvidence> evidence(robot.joints.size());
  for (const ChainGroup& group : groups) {
    const double squares = ChainFit(robot, {&group, 1}, INFINITY).Linearise(positions, INFINITY);
    CountObservation(robot, group.link, squares < 4 * Square(2 * kRayRobustMm), evidence);
  }
  ChainFit fit(robot, groups, kRayRobustMm);
  fit.Linearise(positions, kRayRobustMm);
  JointMatrix information = fit.information();
  for (int j = 0; j < robot.joint_count(); ++j) information(j, j) += 1.0 / Square(robot.joints[j].unit());
  const JointMatrix covariance = InvertPositive(information);
  std::uint64_t unsettled = 0;
  for (int j = 0; j < robot.joint_count(); ++j) {
    const bool loose = !(covariance(j, j) < Square(0.1 * robot.joints[j].unit()));
    if (loose || evidence[j].agreeing <= evidence[j].disagreeing + 1) unsettled |= JointBit(j);
  }
  return unsettled & fitted;
}

}  // namespace

void PostureSearch::CastRays(std::span<const Viewpoint> views, const Shot& shot) {
  groups_.clear();
  groups_.reserve(MostSightings(robot_, views.size()));
  for (const MarkerSighting& sighting : shot.sightings) {
    const Mount& mount = robot_.markers[sighting.marker];
    const PosedCamera camera = views[sighting.camera].posed();
    ChainGroup& group = groups_.emplace_back(ChainGroup{mount.link, {}});
    for (int k = 0; k < 4; ++k) {
      const Line ray = camera.Ray(sighting.corners[k]);
      Mat3 across = Mat3::Zero();
      across.row(0) = ray.direction.unitOrthogonal();
      across.row(1) = ray.direction.cross(across.row(0).transpose());
      group.terms.push_back({mount.link_from_marker * mount.Corner(k), false, across, ray.origin});
    }
  }
}

// A beam search down the chain, a block at a time. Joints that earlier markers left open are searched again.
std::span<const JointVector> PostureSearch::Search(std::span<const Viewpoint> views, const Shot& shot) {
  CastRays(views, shot);
  ChainSolutions beam = {{robot_.Rest(), 0.0}};
  std::span<const ChainGroup> so_far;
  std::uint64_t fitted = 0;
  for (const JointBlock& block : BlocksOf(robot_, groups_)) {
    ChainSolutions starts;
    for (const ChainSolution& solution : beam) Extend(robot_, block, solution.positions, 0, starts);
    const std::uint64_t unsettled = Unsettled(robot_, so_far, beam[0].positions, fitted);
    if (unsettled != 0) Extend(robot_, block, beam[0].positions, unsettled, starts);
    so_far = std::span(groups_).first(so_far.size() + block.groups.size());
    fitted |= block.joints;
    ChainFit fit(robot_, so_far, kRayRobustMm);
    beam.clear();
    for (const ChainSolution& start : starts) beam.push_back(fit.Descend(start.positions, fitted));
    KeepDistinct(robot_, fitted, kBeamWidth, beam);
    // A posture that leaves a few more sightings unexplained may yet be the right one.
    while (beam.back().cost > 1.5 * beam[0].cost + 60 * Square(kRayRobustMm)) beam.pop_back();
  }
  postures_.clear();
  for (const ChainSolution& solution : beam) postures_.push_back(solution.positions);
  return {postures_.data(), postures_.size()};
}

JointVector PostureSearch::SearchJoints(std::span<const Viewpoint> views, const Shot& shot, const JointVector& others,
                                        std::uint64_t free) {
  CastRays(views, shot);
  std::ranges::sort(groups_, {}, &ChainGroup::link);
  return ChainFit(robot_, groups_, kRayRobustMm).Search(others, free)[0].positions;
}

}  // namespace stria
