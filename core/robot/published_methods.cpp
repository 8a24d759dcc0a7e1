#include "core/robot/published_methods.h"

#include <algorithm>
#include <bit>

#include "core/base/units.h"
#include "core/robot/positive_matrix.h"

namespace stria {
namespace {

constexpr double kMarkerRobustMm = 1.0;

// The position comes first, then the normal.
ChainGroup MarkerGroup(const Mount& mount, const MarkerPose& seen, double normal_weight_mm) {
  return {mount.link,
          {{mount.link_from_marker.translation(), false, Mat3::Identity(), seen.position_mm},
           {mount.link_from_marker.linear().col(2), true, normal_weight_mm * Mat3::Identity(), seen.normal}}};
}

// The angle of a block's one revolute joint, as the weighted circular mean of how far the vectors between pairs of
// markers have turned about its axis. None if the block is of another kind, or its markers lie along the axis.
std::optional<double> AngleFromPairs(const Robot& robot, const JointBlock& block, JointVector positions) {
  const int joint = std::countr_zero(block.joints);
  const int link = block.groups.front().link;
  if (!std::has_single_bit(block.joints)) return std::nullopt;
  positions[joint] = 0.0;
  const Posture posture(robot, positions);
  Vec3 axis = Vec3::Zero();
  int turns = 0;
  posture.ForEachMotion(link, [&](int moving, const Vec3& turn, const Vec3&) {
    if (moving == joint) axis = turn, ++turns;
  });
  if (turns != 1 || std::abs(axis.norm() - 1) > 1e-9) return std::nullopt;
  const Mat3 across = Mat3::Identity() - axis * axis.transpose();
  Vec2 sum = Vec2::Zero();
  for (std::size_t i = 0; i < block.groups.size(); ++i) {
    for (std::size_t k = 0; k < i; ++k) {
      if (block.groups[i].link != link || block.groups[k].link != link) continue;
      const ChainTerm& a = block.groups[i].terms[0];
      const ChainTerm& b = block.groups[k].terms[0];
      const Vec3 model = across * (posture.world_from_link(link).linear() * (a.in_link - b.in_link));
      const Vec3 seen = across * (a.target - b.target);
      sum += Vec2(model.dot(seen), axis.dot(model.cross(seen)));
    }
  }
  constexpr double kShortestLeverMm = 10.0;
  if (sum.norm() < Square(kShortestLeverMm)) return std::nullopt;
  return std::atan2(sum.y(), sum.x());
}

// Marks the joints in which a solution nearly as good as the first differs from it.
void NoteRivals(const Robot& robot, const ChainSolutions& solutions, PerJoint<JointEvidence>& evidence) {
  for (const ChainSolution& rival : solutions) {
    if (rival.cost > 2 * solutions[0].cost + 0.1) return;
    for (int j = 0; j < robot.joint_count(); ++j) {
      const Joint& joint = robot.joints[j];
      evidence[j].ambiguous |=
          std::abs(joint.Difference(rival.positions[j], solutions[0].positions[j])) > 0.1 * joint.unit();
    }
  }
}

JointVector BlockByBlock(const Robot& robot, const PerJoint<JointBlock>& blocks, bool by_vectors,
                         PerJoint<JointEvidence>& evidence) {
  JointVector positions = robot.Rest();
  for (const JointBlock& block : blocks) {
    if (const auto angle = by_vectors ? AngleFromPairs(robot, block, positions) : std::nullopt) {
      positions[std::countr_zero(block.joints)] = *angle;
      continue;
    }
    const auto solutions = ChainFit(robot, block.groups, INFINITY).Search(positions, block.joints);
    NoteRivals(robot, solutions, evidence);
    positions = solutions[0].positions;
  }
  return positions;
}

// The paper gives no uncertainty. This is that of a fit of all joints with residuals of the size seen, plus the
// distance of `positions` from such a fit. Overwrites `groups`.
void Assess(const Robot& robot, std::span<ChainGroup> groups, const JointVector& positions,
            PerJoint<JointEvidence>& evidence) {
  constexpr double kFloorMm = 0.01;
  constexpr double kMismatchMm = 10.0;
  std::size_t agreeing = 0;
  std::uint64_t joints = 0;
  double squares = 0.0;
  for (const ChainGroup& group : groups) {
    const double error_mm = std::sqrt(ChainFit(robot, {&group, 1}, INFINITY).Linearise(positions, INFINITY) / 3);
    CountObservation(robot, group.link, error_mm < kMismatchMm, evidence);
    if (error_mm >= kMismatchMm) continue;
    joints |= robot.JointsMoving(group.link);
    groups[agreeing++] = group;
    squares += Square(error_mm);
  }
  // A position and a normal are five numbers.
  const PlacementCheck check(std::sqrt(squares / std::max<double>(1, agreeing)), 5 * static_cast<int>(agreeing),
                             std::popcount(joints));
  const double variance =
      Square(std::max(check.sigma_mm, check.unchecked_mm.value_or(0.0) / kCoverageFactor)) + Square(kFloorMm);
  ChainFit fit(robot, groups.first(agreeing), INFINITY);
  fit.Linearise(positions, INFINITY);
  JointMatrix information = fit.information() / variance;
  for (int j = 0; j < robot.joint_count(); ++j) information(j, j) += 1.0 / Square(10 * robot.joints[j].unit());
  const JointMatrix covariance = InvertPositive(information);
  const JointVector distance = covariance.lazyProduct(fit.gradient()) / variance;
  for (int j = 0; j < robot.joint_count(); ++j) {
    evidence[j].position = robot.joints[j].Unwrapped(positions[j], 0.0);
    evidence[j].sigma = std::sqrt(covariance(j, j) + Square(distance[j]));
  }
}

}  // namespace

PerJoint<JointEvidence> MarkerPoseFitter::Fit(const Robot& robot, std::span<const MarkerPose> markers,
                                              PoseMethod method, double normal_weight_mm) {
  groups_.clear();
  groups_.reserve(robot.markers.size());
  for (const MarkerPose& pose : markers) {
    if (!robot.OnRoot(pose.marker)) groups_.push_back(MarkerGroup(robot.markers[pose.marker], pose, normal_weight_mm));
  }
  const PerJoint<JointBlock> blocks = BlocksOf(robot, groups_);
  std::uint64_t seen = 0;
  for (const JointBlock& block : blocks) seen |= block.joints;
  PerJoint<JointEvidence> evidence(robot.joints.size());
  ChainFit all_at_once(robot, groups_, kMarkerRobustMm);
  JointVector positions;
  if (method == PoseMethod::kGlobalBa) {
    const ChainSolutions solutions = all_at_once.Search(robot.Rest(), seen);
    NoteRivals(robot, solutions, evidence);
    positions = solutions[0].positions;
  } else {
    positions = BlockByBlock(robot, blocks, method == PoseMethod::kSequentialVector, evidence);
    if (method == PoseMethod::kHybrid) positions = all_at_once.Descend(positions, seen).positions;
  }
  Assess(robot, groups_, positions, evidence);
  return evidence;
}

}  // namespace stria
