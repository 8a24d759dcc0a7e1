#pragma once

#include <span>
#include <vector>

#include "core/robot/joint_state.h"
#include "core/robot/sighting.h"

namespace stria {

// The joints of each of several shots between which only the `moved` joints changed, so that each shot helps to settle
// the others. Throws Error if the shots show that another joint moved too.
std::vector<PerJoint<JointEvidence>> FitCombined(const Robot& robot, const std::vector<Viewpoint>& views,
                                                 std::span<const Shot> shots, std::uint64_t moved);

}  // namespace stria
