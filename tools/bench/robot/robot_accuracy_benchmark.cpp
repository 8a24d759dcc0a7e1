// The paper's tables, over random poses of a simulated robot.
//   robot_accuracy_benchmark [POSES [URDF]] [--painted]
// Without a URDF it uses the stock arm. --painted swaps the ray tracer for the quick painter.
#include <fmt/format.h>

#include <deque>
#include <iostream>
#include <map>

#include "core/base/statistics.h"
#include "core/base/units.h"
#include "core/robot/tracker.h"
#include "drivers/sim/renderer.h"
#include "drivers/sim_robot/robot_painter.h"
#include "drivers/sim_robot/robot_scene.h"
#include "drivers/sim_robot/stock_arm.h"
#include "proto/base/files.h"
#include "proto/base/text.h"
#include "proto/recording/recording.h"
#include "proto/robot/urdf_file.h"

namespace stria {
namespace {

std::string Fixed(double value) { return fmt::format("{:.4f}", value); }
double Worst(const std::vector<double>& values) { return values.empty() ? 0.0 : std::ranges::max(values); }

struct JointErrors {
  std::vector<double> deg;
  std::vector<double> mm;
  std::vector<double> pose_means_deg;
  std::vector<double> over_uncertainty;
  int null = 0;

  void Add(const Robot& robot, const RobotState& state, const JointVector& truth) {
    const std::size_t first = deg.size();
    for (int j = 0; j < robot.joint_count(); ++j) {
      const JointEstimate& estimate = state.joints[j];
      null += !estimate.position;
      if (!estimate.position) continue;
      const double error = std::abs(robot.joints[j].Difference(*estimate.position, truth[j]));
      robot.joints[j].linear ? mm.push_back(error) : deg.push_back(Degrees(error));
      over_uncertainty.push_back(error / estimate.uncertainty);
    }
    pose_means_deg.push_back(Mean(std::span(deg).subspan(first)));
  }

  [[nodiscard]] std::vector<std::string> Row(std::string_view name) const {
    const auto outside = std::ranges::count_if(over_uncertainty, [](double ratio) { return ratio > 1; });
    return {std::string(name),
            Fixed(Mean(deg)),
            Fixed(StandardDeviation(pose_means_deg)),
            Fixed(Worst(deg)),
            Fixed(Mean(mm)),
            Fixed(Worst(mm)),
            fmt::format("{} of {}", null, null + over_uncertainty.size()),
            std::to_string(outside)};
  }
};

struct MarkerErrors {
  std::vector<double> mm;
  std::vector<double> deg;
};

void AddMarkerErrors(const Robot& robot, const RobotState& state, const JointVector& truth,
                     std::map<int, MarkerErrors>& by_link) {
  const Posture posture(robot, truth);
  for (const MarkerPose& seen : state.markers) {
    const Pose real = posture.WorldFromMarker(robot.markers[seen.marker]);
    MarkerErrors& errors = by_link[robot.markers[seen.marker].link];
    errors.mm.push_back((seen.position_mm - real.translation()).norm());
    errors.deg.push_back(Degrees(std::acos(std::min(1.0, seen.normal.dot(real.linear().col(2))))));
  }
}

void PrintTables(const Robot& robot, const std::vector<JointErrors>& joints,
                 const std::map<int, MarkerErrors>& by_link) {
  std::vector<std::vector<std::string>> rows = {
      {"method", "mean deg", "std deg", "worst deg", "mean mm", "worst mm", "null", "outside ±"}};
  for (std::size_t m = 0; m < joints.size(); ++m) rows.push_back(joints[m].Row(kPoseMethodNames[m]));
  std::cout << TextTable(rows) << '\n';
  rows = {{"link", "markers", "position mean mm", "worst mm", "normal mean deg", "worst deg"}};
  for (const auto& [link, errors] : by_link) {
    rows.push_back({robot.links[link].name, std::to_string(errors.mm.size()), Fixed(Mean(errors.mm)),
                    Fixed(Worst(errors.mm)), Fixed(Mean(errors.deg)), Fixed(Worst(errors.deg))});
  }
  std::cout << TextTable(rows);
}

// Paints the robot without the markers that its last joint moves.
void HideGripper(const Robot& robot, const Rig& rig, int poses) {
  const int last = robot.joint_count() - 1;
  const Robot covered = WithLastJointHidden(robot);
  std::vector<RobotPainter> painters;
  for (const PosedCamera& camera : rig.PosedCameras()) painters.emplace_back(covered, camera);
  RobotTracker tracker(robot, WithoutPoses(rig), {.follow = false});
  std::vector<Image> images(painters.size());
  std::mt19937_64 random(2);
  JointErrors others;
  int null = 0;
  for (int pose = 0; pose < poses; ++pose) {
    const JointVector truth = RandomPosture(robot, random);
    for (std::size_t c = 0; c < painters.size(); ++c) painters[c].Paint(truth, pose + c, images[c]);
    const RobotState state = tracker.Update({0.0, Views(images)});
    null += !state.joints[last].position;
    others.Add(robot, state, truth);
  }
  std::cout << fmt::format(
      "\nWith its markers hidden, {} is null in {} of {} painted poses. Of the other joints, {} are null, and the rest "
      "within {} deg.\n",
      robot.joints[last].name, null, poses, others.null - null, Fixed(Worst(others.deg)));
}

void Run(std::vector<std::string> arguments) {
  const bool painted = std::erase(arguments, "--painted") > 0;
  const int poses = arguments.empty() ? 10 : std::stoi(arguments[0]);
  const Robot robot =
      arguments.size() < 2 ? StockArm() : WithBarsAndMarkers(ParseUrdf(ReadFile(arguments[1]), arguments[1]));
  const Rig rig = CamerasAround(robot, 7, 1280, 720);
  std::deque<RobotTracker> trackers;
  for (std::size_t m = 0; m < kPoseMethodNames.size(); ++m) {
    trackers.emplace_back(robot, WithoutPoses(rig),
                          TrackerOptions{.method = static_cast<PoseMethod>(m), .follow = false});
  }
  const std::vector<PosedCamera> cameras = rig.PosedCameras();
  std::vector<RobotPainter> painters;
  for (std::size_t c = 0; painted && c < cameras.size(); ++c) painters.emplace_back(robot, cameras[c]);
  std::mt19937_64 random(1);
  std::vector<JointErrors> joints(trackers.size());
  std::map<int, MarkerErrors> by_link;
  std::vector<Image> images(cameras.size());
  for (int pose = 0; pose < poses; ++pose) {
    const JointVector truth = RandomPosture(robot, random);
    for (std::size_t c = 0; c < cameras.size(); ++c) {
      if (painted) {
        painters[c].Paint(truth, pose + c, images[c]);
      } else {
        images[c] = Renderer(cameras[c], RobotScene(robot, truth), {.gamma = 2.2}).RenderLaserOff(pose);
      }
    }
    for (std::size_t m = 0; m < trackers.size(); ++m) {
      const RobotState state = trackers[m].Update({static_cast<double>(pose), Views(images)});
      joints[m].Add(robot, state, truth);
      if (m == 0) AddMarkerErrors(robot, state, truth, by_link);
    }
  }
  std::cout << fmt::format("{}: {} {} poses, {} markers, {} cameras of {}x{}\n\n", robot.name, poses,
                           painted ? "painted" : "ray-traced", robot.markers.size(), cameras.size(),
                           cameras[0].lens.width, cameras[0].lens.height);
  PrintTables(robot, joints, by_link);
  HideGripper(robot, rig, poses);
}

}  // namespace
}  // namespace stria

int main(int argc, char** argv) try { stria::Run({argv + 1, argv + argc}); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
