#pragma once

#include <array>
#include <span>
#include <string_view>

#include "core/robot/chain_fit.h"
#include "core/robot/joint_state.h"
#include "core/robot/marker_pose.h"

namespace stria {

// All but the first are those of "Roboter-Pose-Erkennung aus Mehrkamera-ArUco-Aufnahmen" (appRobotRendering).
enum class PoseMethod { kReprojection, kSequentialVector, kSequentialFk, kGlobalBa, kHybrid };
constexpr std::array<std::string_view, 5> kPoseMethodNames = {"reprojection", "sequential_vector", "sequential_fk",
                                                              "global_ba", "hybrid"};

// A marker's normal being one radian out counts as much as its position being this far out.
constexpr double kDefaultNormalWeightMm = 30.0;
constexpr double kMaxNormalWeightMm = 1e4;

// Fits the joints to triangulated markers' positions and normals. Allocates only to grow.
class MarkerPoseFitter {
 public:
  // `method` is one of the paper's four.
  PerJoint<JointEvidence> Fit(const Robot& robot, std::span<const MarkerPose> markers, PoseMethod method,
                              double normal_weight_mm);

 private:
  std::vector<ChainGroup> groups_;
};

}  // namespace stria
