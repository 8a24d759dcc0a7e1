#include "tools/bench/calibration/calibrate_inputs.h"

#include <fmt/format.h>

#include <opencv2/imgproc.hpp>

#include "core/base/image_mat.h"
#include "core/calibration/rig_change.h"
#include "drivers/sim_board/board_scene.h"
#include "drivers/sim_board/reference_piece.h"
#include "drivers/sim_robot/robot_painter.h"
#include "drivers/sim_robot/stock_arm.h"
#include "proto/base/files.h"
#include "proto/recording/recording.h"
#include "proto/recording/recording_writer.h"
#include "proto/rig/rig_file.h"
#include "proto/robot/robot_file.h"
#include "tools/bench/scan/simulated_scan.h"

namespace stria {
namespace {

namespace fs = std::filesystem;

constexpr Sensor kQuickSensor{.edge_samples = 5};

// Links the files of a recording, in turn, into one with more frames or cameras.
void Repeat(const fs::path& from, const fs::path& to, int frames, int cameras) {
  const Rig rig = ReadRig(from / "rig.yaml");
  const Recording source(from, &rig);
  Rig more;
  for (int c = 0; c < cameras; ++c) {
    const std::size_t original = c % rig.cameras.size();
    const std::string& name = more.cameras.emplace_back(rig.cameras[original]).name = fmt::format("cam{}", c);
    fs::create_directories(to / name);
    for (int i = 0; i < frames; ++i) {
      fs::create_hard_link(source.path(i % source.frames().size(), original), to / name / fmt::format("{}.png", i));
    }
  }
  WriteFile(to / "rig.yaml", RigText(more));
}

void WriteFrames(const fs::path& folder, const Rig& rig, int frames, const std::function<Image(int, int)>& picture) {
  std::vector<std::string> names;
  for (const RigCamera& camera : rig.cameras) names.push_back(camera.name);
  RecordingWriter writer(folder, names, RigText(rig));
  for (FrameInfo info; info.frame < frames; ++info.frame, info.time_s += 2.3) {
    std::vector<Image> images;
    for (int c = 0; c < std::ssize(names); ++c) images.push_back(picture(static_cast<int>(info.frame), c));
    writer.Add({info, Views(images)});
  }
}

// Nine markers in the place of each.
Robot WithSmallerMarkers(Robot robot) {
  robot.dictionary = "DICT_4X4_1000";
  for (const Mount& large : std::exchange(robot.markers, {})) {
    for (int k = 0; k < 9; ++k) {
      Mount small{static_cast<int>(robot.markers.size()), large.link, large.size_mm / 3, false, large.link_from_marker};
      const Eigen::Vector3i place(k % 3 - 1, k / 3 - 1, 0);
      small.link_from_marker.translate(4.0 / 9 * large.size_mm * place.cast<double>());
      robot.markers.push_back(small);
    }
  }
  return robot;
}

void WriteArm(const fs::path& folder, const Robot& robot, int width_px, int height_px) {
  const Rig rig = CamerasAround(robot, 3, width_px, height_px);
  std::vector<RobotPainter> painters;
  for (const PosedCamera& camera : rig.PosedCameras()) painters.emplace_back(robot, camera);
  WriteFrames(folder, WithoutPoses(rig), 6, [&](int frame, int camera) {
    Image image;
    painters[camera].Paint(StockArmMotion(2.3 * frame), frame + camera, image);
    return image;
  });
  const fs::path urdf = folder.parent_path() / "arm.urdf";
  WriteFile(folder / "robot.yaml", RobotText({robot, urdf}, folder / "robot.yaml"));
  WriteFile(folder / "by-eye.yaml", RobotText({StuckOnByEye(robot), urdf}, folder / "by-eye.yaml"));
}

void WriteArms(const fs::path& folder) {
  WriteFile(folder / "arm.urdf", StockArmUrdf());
  WriteArm(folder / "arm-usual", StockArm(), 1280, 720);
  WriteArm(folder / "arm-pixels", StockArm(), 4048, 2277);
  WriteArm(folder / "arm-markers", WithSmallerMarkers(StockArm()), 4048, 2277);
  Repeat(folder / "arm-usual", folder / "arm-frames", 60, 3);
  Repeat(folder / "arm-usual", folder / "arm-cameras", 6, 30);
  for (const char* kind : {"arm-frames", "arm-cameras"}) {
    for (const char* name : {"robot.yaml", "by-eye.yaml"}) fs::copy(folder / "arm-usual" / name, folder / kind);
  }
}

void WriteBoards(const fs::path& folder) {
  const Board board("charuco:9x7:12:9:DICT_4X4_50");
  const Rig rig = StockRig();
  const auto photograph = [&](const Pose& world_from_board, int camera) {
    return Renderer(rig.PosedCameras()[camera], BoardScene(board, world_from_board), kQuickSensor)
        .RenderLaserOff(camera);
  };
  WriteFrames(folder / "board-usual", rig, 14,
              [&](int view, int c) { return photograph(OperatorPose(board, view), c); });
  Repeat(folder / "board-usual", folder / "board-views", 140, 2);
  Repeat(folder / "board-usual", folder / "board-cameras", 14, 20);
  const Recording usual(folder / "board-usual", &rig);
  WriteFrames(folder / "board-pixels", ResizedRig(rig, 2024, 1518), 14, [&](int view, int camera) {
    Image large(2024, 1518);
    cv::resize(AsMat(usual.Read(view, camera).view()), AsMat(large.view()), {2024, 1518}, 0, 0, cv::INTER_CUBIC);
    return large;
  });
  WriteFrames(folder / "belt-usual", rig, 3, [&](int stop, int camera) {
    return photograph(MakePose(Vec3::Zero(), Vec3(0, -10.0 * stop, kSimBoardThicknessMm)), camera);
  });
  Repeat(folder / "belt-usual", folder / "belt-views", 30, 2);
  WriteFile(folder / "lone.yaml", RigText(StockRig({.cameras = 1})));
  for (int view = 1; view <= 3; ++view) {
    Scene scene = BoardScene(board, OperatorPose(board, view));
    scene.room.level = 80;
    Renderer renderer(StockRig({.cameras = 1}).PosedCameras()[0], scene, kQuickSensor);
    WriteImage(folder / fmt::format("off{}.png", view), renderer.RenderLaserOff(1).view());
    WriteImage(folder / fmt::format("on{}.png", view), renderer.Render(StockLaser().At(1690), 2).view());
  }
}

void WritePoints(const fs::path& path, int points, int cameras) {
  const Rig rig = StockRig({.cameras = cameras});
  std::string text = "x,y,z";
  for (const RigCamera& camera : rig.cameras) text += fmt::format(",{0}_u,{0}_v", camera.name);
  cv::RNG random(1);
  for (int i = 0; i < points; ++i) {
    const Vec3 point{random.uniform(0.0, 50.0), random.uniform(0.0, 55.0), random.uniform(0.0, 40.0)};
    text += fmt::format("\n{:.3f},{:.3f},{:.3f}", point.x(), point.y(), point.z());
    for (const PosedCamera& camera : rig.PosedCameras()) {
      const Vec2 pixel = camera.Project(point) + Vec2{random.gaussian(0.2), random.gaussian(0.2)};
      text += fmt::format(",{:.2f},{:.2f}", pixel.x(), pixel.y());
    }
  }
  WriteFile(path, text);
}

void WriteSweeps(const fs::path& folder) {
  for (const auto& [size, lines] : {std::pair("usual", 30), {"lines", 300}}) {
    RecordShoot({.scene = {{GaugeBlock(25), Plate()}}, .lines = lines}, folder / fmt::format("gauge-{}", size));
    RecordShoot({.scene = ReferenceWedgeScene(), .lines = lines}, folder / fmt::format("wedge-{}", size));
  }
  std::string text = "format: stria-piece/1\nedges:";
  for (const std::vector<Vec3>& edge : ReferenceWedgeEdges()) {
    text += "\n-";
    for (const Vec3& corner : edge) text += fmt::format("\n  - [{}, {}, {}]", corner.x(), corner.y(), corner.z());
  }
  WriteFile(folder / "piece.yaml", text + '\n');
}

}  // namespace

void MakeCalibrateInputs(const fs::path& folder) {
  fs::create_directories(folder);
  WriteArms(folder);
  WriteBoards(folder);
  WriteSweeps(folder);
  WritePoints(folder / "table-usual.csv", 30, 2);
  WritePoints(folder / "table-points.csv", 300, 2);
  WritePoints(folder / "table-cameras.csv", 30, 20);
}

}  // namespace stria
