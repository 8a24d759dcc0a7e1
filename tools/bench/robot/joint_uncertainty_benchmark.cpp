// How often a joint's stated 95% uncertainty covers its error, where little of the robot is seen.
//   joint_uncertainty_benchmark [POSES]
#include <fmt/format.h>

#include <iostream>

#include "core/robot/tracker.h"
#include "drivers/sim_robot/robot_painter.h"
#include "drivers/sim_robot/stock_arm.h"
#include "proto/base/text.h"
#include "proto/recording/recording.h"

namespace stria {
namespace {

struct Coverage {
  std::string view;
  std::size_t cameras = 1;
  std::size_t markers = 0;  // So many of those that the first camera sees, at random. 0 is all.
  bool gripper_hidden = false;
  double sloppiness = 0.0;
  int null = 0;
  std::vector<double> over_uncertainty{};

  [[nodiscard]] std::vector<std::string> Row() const {
    const auto inside = std::ranges::count_if(over_uncertainty, [](double ratio) { return ratio <= 1; });
    const auto stated = std::ssize(over_uncertainty);
    return {
        view,
        sloppiness == 0 ? "exact" : fmt::format("{} mm", sloppiness),
        std::to_string(stated),
        std::to_string(null),
        stated == 0 ? "-" : fmt::format("{:.1f}", 100.0 * static_cast<double>(inside) / static_cast<double>(stated)),
        stated == 0 ? "-" : fmt::format("{:.1f}", std::ranges::max(over_uncertainty))};
  }
};

// At a sloppiness of 1, markers are stuck on by eye and measured to 1%, and cameras are 0.5 mm and 0.03 degrees out.
void Spoil(double sloppiness, std::mt19937_64& random, Robot& robot, Rig& rig) {
  if (sloppiness == 0) return;
  std::normal_distribution<double> normal(0.0, sloppiness);
  const auto vector = [&] { return Vec3{normal(random), normal(random), normal(random)}; };
  robot = StuckOnByEye(robot, sloppiness, random());
  for (Mount& mount : robot.markers) mount.size_mm *= 1 + 0.01 * normal(random);
  for (RigCamera& camera : rig.cameras) {
    const Vec3 turn = 5e-4 * vector();
    camera.camera_from_world = MakePose(turn, 0.5 * vector()) * *camera.camera_from_world;
  }
}

void Measure(Robot robot, Rig rig, std::vector<ImageView> images, const JointVector& truth, std::mt19937_64& random,
             Coverage& coverage) {
  rig.cameras.resize(coverage.cameras);
  images.resize(coverage.cameras);
  std::erase_if(robot.markers, [](const Mount& mount) { return mount.link == 0; });
  if (coverage.gripper_hidden) robot = WithLastJointHidden(robot);
  if (coverage.markers > 0) {
    MarkerDetector detector(Dictionary::Named(robot.dictionary));
    const std::span<const Marker> seen = detector.Detect(images[0]);
    std::erase_if(robot.markers,
                  [&](const Mount& mount) { return std::ranges::count(seen, mount.id, &Marker::id) == 0; });
    std::ranges::shuffle(robot.markers, random);
    robot.markers.resize(std::min(coverage.markers, robot.markers.size()));
  }
  Spoil(coverage.sloppiness, random, robot, rig);
  RobotTracker tracker(robot, rig);
  for (int j = 0; const JointEstimate& joint : tracker.Update({0.0, images}).joints) {
    if (joint.position) {
      coverage.over_uncertainty.push_back(std::abs(robot.joints[j].Difference(*joint.position, truth[j])) /
                                          joint.uncertainty);
    }
    coverage.null += !joint.position && joint.doubt != JointDoubt::kUnseen;
    ++j;
  }
}

void Run(int poses) {
  const Robot robot = StockArm();
  const Rig rig = CamerasAround(robot, 3, 1280, 720);
  std::vector<Coverage> cases;
  for (Coverage view : {Coverage{"one sighting", 1, 1}, Coverage{"one marker, 3 cameras", 3, 1},
                        Coverage{"three sightings", 1, 3}, Coverage{"all markers, 1 camera"},
                        Coverage{"gripper hidden, 3 cameras", 3, 0, true}, Coverage{"all markers, 3 cameras", 3}}) {
    for (const double sloppiness : {0.0, 0.1, 1.0}) view.sloppiness = sloppiness, cases.push_back(view);
  }
  std::vector<RobotPainter> painters;
  for (const PosedCamera& camera : rig.PosedCameras()) painters.emplace_back(robot, camera);
  std::vector<Image> images(painters.size());
  std::mt19937_64 random(3);
  for (int pose = 0; pose < poses; ++pose) {
    const JointVector truth = RandomPosture(robot, random);
    for (std::size_t c = 0; c < painters.size(); ++c) painters[c].Paint(truth, pose + c, images[c]);
    for (Coverage& coverage : cases) Measure(robot, rig, Views(images), truth, random, coverage);
  }
  std::vector<std::vector<std::string>> rows = {
      {"In view", "Model out by", "Joints stated", "Seen but null", "Within ± (%)", "Worst error / ±"}};
  for (const Coverage& coverage : cases) rows.push_back(coverage.Row());
  std::cout << TextTable(rows);
}

}  // namespace
}  // namespace stria

int main(int argc, char** argv) try {
  stria::Run(argc > 1 ? std::stoi(argv[1]) : 200);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
