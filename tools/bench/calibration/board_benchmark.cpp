// Calibrates the stock rig from rendered views of each kind of board, and compares the result with the truth.
#include <fmt/format.h>

#include <ctime>

#include "core/calibration/board_calibration.h"
#include "drivers/sim/renderer.h"
#include "drivers/sim/stock.h"
#include "drivers/sim_board/board_scene.h"

namespace stria {
namespace {

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

Bundle CamerasAsBundle(const Rig& rig) {
  Bundle bundle;
  for (const PosedCamera& camera : rig.PosedCameras()) {
    bundle.lenses.push_back(camera.lens);
    bundle.camera_from_world.push_back(camera.camera_from_world);
  }
  return bundle;
}

void MeasureBoard(const char* spec, const Rig& truth, const Sensor& sensor) {
  constexpr int kViews = 14;
  const Board board(spec);
  BoardViews views{truth.cameras, {}};
  double finding_s = 0.0;
  int found = 0;
  for (int i = 0; i < kViews; ++i) {
    BoardView& view = views.views.emplace_back();
    for (const PosedCamera& camera : truth.PosedCameras()) {
      const Image image = Renderer(camera, BoardScene(board, OperatorPose(board, i)), sensor).RenderLaserOff(i);
      finding_s -= CpuSeconds();
      found += view.found.emplace_back(FindBoard(image.view(), board)) ? 1 : 0;
      finding_s += CpuSeconds();
    }
  }
  const double began_s = CpuSeconds();
  const BoardCalibration calibration = CalibrateFromBoard(board, views);
  const double fitting_s = CpuSeconds() - began_s;

  // The true cameras, in the calibration's own world.
  Bundle exact = CamerasAsBundle(truth);
  const Pose own_from_true = calibration.rig.cameras[0].camera_from_world->inverse() * exact.camera_from_world[0];
  for (Pose& camera : exact.camera_from_world) camera = camera * own_from_true.inverse();
  std::vector<Vec3> points;
  for (int i = 0; i < 125; ++i) {
    const Eigen::Vector3i step(i % 5, i / 5 % 5, i / 25);
    points.push_back(own_from_true * Vec3(-10 + 18 * step.x(), -10 + 19 * step.y(), 11.5 * step.z()));
  }
  const double error_mm = std::sqrt(ShapeDifferenceMm2(exact, CamerasAsBundle(calibration.rig), points));
  const auto images = kViews * std::ssize(truth.cameras);
  fmt::print("{:30} {:7} {:5.1f} {:3}/{} {:7.3f} {:8.4f} {:8.4f} {:13.1f} {:6.2f}\n", spec, truth.cameras.size(),
             sensor.gamma, found, images, *calibration.rms_px, error_mm, calibration.expected_error_mm.value_or(0.0),
             1000 * finding_s / images, fitting_s);
}

}  // namespace
}  // namespace stria

int main() {
  using namespace stria;
  fmt::print("{:30} cameras gamma  found  rms px error mm expected find ms/image  fit s\n", "board");
  for (const char* spec : {"charuco:9x7:12:9:DICT_4X4_50", "chessboard:8x5:9", "circles:7x5:10"}) {
    MeasureBoard(spec, StockRig(), {});
    MeasureBoard(spec, StockRig({.cameras = 3, .unlike = true}), {.gamma = 2.2});
  }
}
