// stria pose
#include <iostream>
#include <numeric>
#include <set>

#include "core/base/error.h"
#include "core/robot/combined_fit.h"
#include "proto/robot/robot_messages.h"
#include "tools/cli/robot/robot_recording.h"

namespace stria {
namespace {

constexpr std::size_t kMaxCombinedPoses = 200;

struct PoseArguments {
  RobotRecordingPaths paths;
  std::string method = "reprojection";
  double normal_weight_mm = kDefaultNormalWeightMm;
  std::vector<std::string> only_moved;
  bool search = false;
  bool ros = false;
};

void PrintJoints(const Json& joint_state, const PoseArguments& arguments, const GlobalOptions& global) {
  if (arguments.ros || global.json) {
    std::cout << JsonLine(arguments.ros ? RosJointState(joint_state) : joint_state) << '\n';
    return;
  }
  std::cout << "frame " << joint_state["frame"] << '\n' << JointTable(joint_state) << '\n';
}

void PoseEachFrame(RobotRecording& recording, const PoseArguments& arguments, const GlobalOptions& global) {
  const Robot& robot = recording.file().robot;
  double misplacement_mm = 0.0;
  std::set<int> rejected;
  for (std::size_t index = 0; index < recording.frames().size(); ++index) {
    const FrameInfo& info = recording.frames()[index];
    const RobotState state = recording.Read(index);
    if (global.json && !arguments.ros) {
      std::cout << JsonLine(CameraPosesMessage(recording.rig(), state, info.frame)) << '\n'
                << JsonLine(MarkerPosesMessage(robot, state, info.frame)) << '\n';
    }
    PrintJoints(JointStateMessage(robot, state, info.frame, info.time_s), arguments, global);
    misplacement_mm = std::max(misplacement_mm, state.misplacement_mm);
    for (const int marker : state.rejected_markers) rejected.insert(robot.markers[marker].id);
  }
  if (misplacement_mm > 0) {
    std::cerr << fmt::format(
        "stria: the markers seem about {:.2f} mm from where the robot file has them; `stria calibrate markers` learns "
        "where they are\n",
        misplacement_mm);
  }
  for (const int id : rejected)
    std::cerr << "stria: marker " << id
              << " was ignored where it did not fit the model; check its link, position and up\n";
}

void PoseCombined(RobotRecording& recording, const PoseArguments& arguments, const GlobalOptions& global) {
  const Robot& robot = recording.file().robot;
  std::uint64_t moved = 0;
  for (const std::string& name : arguments.only_moved) moved |= JointBit(robot.JointNamed(name));
  if (recording.frames().size() > kMaxCombinedPoses)
    throw Error("--only-moved combines at most {} poses", kMaxCombinedPoses);
  std::vector<std::size_t> indices(recording.frames().size());
  std::iota(indices.begin(), indices.end(), 0);
  const RobotRecording::Still still = recording.ReadStill(indices);
  const auto evidence = FitCombined(robot, still.views, still.shots, moved);
  for (const std::size_t index : indices) {
    RobotState state;
    state.views = still.views;
    state.shot = still.shots[index];
    for (int j = 0; j < robot.joint_count(); ++j)
      state.joints.push_back(JudgeJoint(robot.joints[j], evidence[index][j]));
    const FrameInfo& info = recording.frames()[index];
    PrintJoints(JointStateMessage(robot, state, info.frame, info.time_s), arguments, global);
  }
}

int PoseRobot(const PoseArguments& arguments, const GlobalOptions& global) {
  const TrackerOptions options{.method = PoseMethodNamed(arguments.method),
                               .normal_weight_mm = arguments.normal_weight_mm,
                               .follow = !arguments.search && arguments.only_moved.empty()};
  if (!(options.normal_weight_mm >= 0 && options.normal_weight_mm <= kMaxNormalWeightMm))
    throw Error("--normal-weight must be from 0 to {}", kMaxNormalWeightMm);
  if (!arguments.only_moved.empty() && options.method != PoseMethod::kReprojection) {
    throw Error("--only-moved works with the reprojection method only");
  }
  RobotRecording recording(arguments.paths, options);
  (arguments.only_moved.empty() ? PoseEachFrame : PoseCombined)(recording, arguments, global);
  return kExitDone;
}

const CommandGroup kPoseCommand(40, [](Command stria) {
  const auto arguments = std::make_shared<PoseArguments>();
  Command pose = stria.Sub("pose", "Read a robot's joints from the markers in a recording");
  arguments->paths.AddOptions(pose);
  pose.Option("--method", &arguments->method,
              "reprojection (default), sequential_vector, sequential_fk, global_ba or hybrid")
      .Option("--normal-weight", &arguments->normal_weight_mm,
              "For the last four: millimetres that a normal's error of one radian counts as (default 30)")
      .Option("--only-moved", &arguments->only_moved, "Only these joints moved between the frames: combine them all")
      .Option("--search", &arguments->search, "Search every image whole, and use nothing from the frame before")
      .Option("--ros", &arguments->ros, "Print JSON Lines shaped as ROS's JointState, in radians and metres")
      .Example("stria pose poses --robot robot.yaml")
      .Example("stria pose poses --robot robot.yaml --only-moved wrist_3 --json")
      .Run([arguments](const GlobalOptions& global) { return PoseRobot(*arguments, global); });
});

}  // namespace
}  // namespace stria
