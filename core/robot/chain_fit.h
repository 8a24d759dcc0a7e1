#pragma once

#include <span>

#include "core/robot/robot.h"

namespace stria {

// Asks that a point or a direction of a link be somewhere: its residual is weight × (it in the world - target).
struct ChainTerm {
  Vec3 in_link;
  bool is_direction = false;
  Mat3 weight;
  Vec3 target;
};

// Terms that are right or wrong together, such as those of one marker.
struct ChainGroup {
  int link = 0;
  boost::container::static_vector<ChainTerm, 4> terms;
};

// Joints that are found together, from the groups on the first links that show them.
struct JointBlock {
  std::uint64_t joints = 0;
  std::span<const ChainGroup> groups;
};

// From the root outward. A joint whose own link has no group joins the next one that has; links that share a joint,
// as a gripper's fingers do, share a block. Sorts `groups`, which are all on moving links, by block.
PerJoint<JointBlock> BlocksOf(const Robot& robot, std::span<ChainGroup> groups);

struct ChainSolution {
  JointVector positions;
  double cost = 0.0;
};

constexpr int kMaxChainStarts = 96;
using ChainSolutions = boost::container::static_vector<ChainSolution, kMaxChainStarts>;

// Least squares in millimetres. Unlike reprojection it is smooth everywhere, so it may start anywhere.
class ChainFit {
 public:
  // A group counts for less once its RMS residual passes `robust_mm`, which may be infinite. Both `robot` and `groups`
  // must outlive the fit.
  ChainFit(const Robot& robot, std::span<const ChainGroup> groups, double robust_mm)
      : robot_(robot), groups_(groups), robust_mm_(robust_mm) {}

  // Moves only the `free` joints, and keeps them near their limits.
  ChainSolution Descend(JointVector start, std::uint64_t free);
  // Descends from starts that are spread over the ranges of the `free` joints. Distinct results, the best first.
  ChainSolutions Search(const JointVector& others, std::uint64_t free);

  // Returns the cost at `robust_mm`, and leaves the normal equations of all joints.
  double Linearise(const JointVector& positions, double robust_mm);
  [[nodiscard]] const JointMatrix& information() const { return information_; }
  [[nodiscard]] const JointVector& gradient() const { return gradient_; }

 private:
  const Robot& robot_;
  std::span<const ChainGroup> groups_;
  double robust_mm_;
  Posture posture_;
  JointMatrix information_;
  JointVector gradient_;
};

// Sorts by cost, and keeps at most `most` that differ from each other in the `compared` joints.
void KeepDistinct(const Robot& robot, std::uint64_t compared, std::size_t most, ChainSolutions& solutions);

}  // namespace stria
