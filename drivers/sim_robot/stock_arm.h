#pragma once

#include <random>
#include <string_view>

#include "core/geometry/rig.h"
#include "core/robot/robot.h"

// Robots and cameras to simulate.
namespace stria {

// A small arm with the paper's seven joints: a rail, five turning joints and a gripper.
std::string_view StockArmUrdf();
// That arm, with markers on it and on its board.
Robot StockArm();
// A smooth motion of it, which repeats every 24 s.
JointVector StockArmMotion(double time_s);

// Any model, with its visuals replaced by bars between its joints and a board under it, and markers on all of them.
Robot WithBarsAndMarkers(Robot robot);

// Each marker on a moving link is moved by about `share` times 1 mm and 1.5 degrees an axis.
Robot StuckOnByEye(Robot robot, double share = 1.0, std::uint64_t seed = 5);

// Without the markers that its last joint moves.
Robot WithLastJointHidden(Robot robot);

// Cameras named arm1, arm2... all round `robot`'s board.
Rig CamerasAround(const Robot& robot, int count, int width_px, int height_px);
// The same lenses, for a tracker that must pose them itself.
Rig WithoutPoses(Rig rig);

// Within the limits, with every moving link above the board.
JointVector RandomPosture(const Robot& robot, std::mt19937_64& random);

}  // namespace stria
