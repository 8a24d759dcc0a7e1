#include <gmock/gmock.h>

#include <random>

#include "core/base/units.h"
#include "core/calibration/drift/drift.h"
#include "core/calibration/laser_calibration.h"
#include "core/calibration/piece_calibration.h"
#include "drivers/sim/renderer.h"
#include "drivers/sim/stock.h"
#include "drivers/sim_board/board_scene.h"
#include "drivers/sim_board/reference_piece.h"
#include "tests/support/support.h"

namespace stria {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr double kTestBacklashUs = 3.0;

struct Swept {
  std::vector<Observation> observations;
  Scan scan;
};

// What `truth` sees, as `believed` measures it. The servo jitters and lags.
Swept SweepOver(const Scene& scene, const Rig& truth, const Rig& believed, bool and_back = false,
                const Sensor& sensor = {}, double peak = Beam{}.peak) {
  std::vector<Renderer> renderers;
  for (const PosedCamera& camera : truth.PosedCameras()) renderers.emplace_back(camera, scene, sensor);
  std::mt19937 random(and_back ? 1 : 2);
  std::normal_distribution<double> jitter_us(0.0, 0.2);
  Scanner scanner(believed);
  Swept swept;
  for (int step = 0; step < (and_back ? 60 : 30); ++step) {
    FrameSet frames;
    frames.info.servo_us = 1605.0 + 6 * (step < 30 ? step : 59 - step);
    Beam beam = StockLaser().At(*frames.info.servo_us + (step < 30 ? -0.5 : 0.5) * kTestBacklashUs + jitter_us(random));
    beam.peak = peak;
    std::vector<Image> images;
    for (Renderer& renderer : renderers) images.push_back(renderer.Render(beam, random()));
    for (const Image& image : images) frames.images.push_back(image.view());
    scanner.Observe(frames, {}, swept.observations.emplace_back());
  }
  swept.scan = FinishScan(believed, swept.observations);
  return swept;
}

Rig Calibrated() {
  const Swept swept = SweepOver({{GaugeBlock(25), Plate()}}, StockRig(), StockRig(), true);
  const LaserCalibration calibration = CalibrateLaser(StockRig(), 1, swept.observations, swept.scan);
  EXPECT_THAT(calibration.problems, IsEmpty());
  return calibration.rig;
}

Rig Bumped(int camera, int axis, double turn_deg) {
  Rig rig = StockRig();
  rig.cameras[camera].camera_from_world->prerotate(RotationFromRodrigues(Radians(turn_deg) * Vec3::Unit(axis)));
  return rig;
}

Drift DriftOf(const Rig& rig, const Swept& swept, double tolerance_mm = 0.4) {
  Recipe recipe;
  recipe.measurements.emplace_back().tolerance = {20, 20 - tolerance_mm, 20 + tolerance_mm};
  return CheckDrift(rig, swept.observations, swept.scan, recipe);
}

TEST(LaserCalibration, LearnsTheAxisTheServoAndThePlate) {
  const Rig rig = Calibrated();
  const LaserModel& laser = *rig.FindLaser(1);
  const Vec3 source = StockLaser().beam.source;
  EXPECT_LT((laser.axis->Nearest(source) - source).norm(), 1.0);
  EXPECT_NEAR(std::abs(laser.servo->deg_per_us), StockLaser().deg_per_us, 0.001);
  EXPECT_NEAR(*laser.servo->backlash_us, kTestBacklashUs, 0.3);
  EXPECT_NEAR(laser.servo->jitter_deg, 0.018, 0.007);
  EXPECT_NEAR(rig.plate->Distance(Vec3(25, 28, 0)), 0.0, 0.005);
  EXPECT_EQ(laser.stripes.size(), 2U);

  const Swept bare = SweepOver(StockScene("none"), StockRig(), StockRig());
  EXPECT_THAT(ErrorOf([&] { CalibrateLaser(StockRig(), 1, bare.observations, bare.scan); }), HasSubstr("scan a block"));
  const Swept bumped = SweepOver(StockScene("block"), Bumped(0, 1, 0.1), StockRig());
  EXPECT_THAT(CalibrateLaser(rig, 1, bumped.observations, bumped.scan).problems,
              Contains(HasSubstr("calibrate the cameras")));
}

TEST(Drift, CatchesATenthOfADegreeAboutAnyAxis) {
  const Rig rig = Calibrated();
  const Drift steady = DriftOf(rig, SweepOver(StockScene("block"), StockRig(), rig), 0.02);
  EXPECT_EQ(steady.fault + steady.warning, "");
  for (const auto& [camera, axis] : {std::pair(0, 0), {1, 0}, {0, 1}, {1, 1}, {0, 2}}) {
    SCOPED_TRACE(testing::Message() << "camera " << camera << ", axis " << axis);
    const Swept swept = SweepOver(StockScene("block"), Bumped(camera, axis, 0.1), rig);
    const Drift drift = DriftOf(rig, swept);
    EXPECT_THAT(drift.fault, HasSubstr("has moved"));
    EXPECT_NE(drift.camera, rig.cameras[1 - camera].name);
    EXPECT_TRUE(axis != 1 || drift.camera == rig.cameras[camera].name);
    EXPECT_EQ(DriftOf(rig, swept, 10.0).fault, "");
  }
}

TEST(Drift, AsksForTheOpticsToBeCleanedButNotForADarkPart) {
  const Rig rig = Calibrated();
  Scene scene = StockScene("block");
  EXPECT_THAT(DriftOf(rig, SweepOver(scene, StockRig(), rig, false, {}, 110)).warning, HasSubstr("as bright"));
  EXPECT_THAT(DriftOf(rig, SweepOver(scene, StockRig(), rig, false, {.blur_px = 1.6})).warning, HasSubstr("as wide"));
  scene.solids[0].material.albedo = 0.2;
  EXPECT_EQ(DriftOf(rig, SweepOver(scene, StockRig(), rig)).warning, "");
}

TEST(Scale, AGaugeBlockCorrectsAMisprintedBoard) {
  Rig rig = MovedRig(StockRig(), Pose::Identity(), 1 / 1.002);
  rig.accuracy.scale = kPrinterScaleUncertainty;
  const Scan scan = SweepOver({{GaugeBlock(25), Plate()}}, StockRig(), rig).scan;
  const ScaleCheck check = MeasureGaugeBlock(rig, scan, 25.0);
  EXPECT_NEAR(check.measured_mm, 24.95, check.measured_uncertainty_mm);
  const Calibration fixed = CorrectScale(rig, check);
  EXPECT_THAT(fixed.problems, IsEmpty());
  EXPECT_LT(fixed.rig.accuracy.scale, 5e-4);
  EXPECT_NEAR(fixed.rig.PosedCameras()[0].centre.norm() / StockRig().PosedCameras()[0].centre.norm(), 1.0,
              fixed.rig.accuracy.scale);
  EXPECT_THAT(CorrectScale(fixed.rig, check).problems, Contains(HasSubstr("a camera has moved")));
  EXPECT_THAT(CorrectScale(rig, MeasureGaugeBlock(rig, scan, 24.0)).problems, Contains(HasSubstr("check the length")));
  EXPECT_THAT(ErrorOf([&] { MeasureGaugeBlock(rig, scan, 10.0); }), HasSubstr("no level face"));
}

TEST(LaserPlane, ComesFromStripesAcrossBoards) {
  const Rig rig = StockRig({.cameras = 1});
  const Board board("chessboard:5x4:12");
  const Beam beam = StockLaser().At(1690);
  std::vector<std::vector<Vec3>> lines;
  for (const double height_mm : {2.0, 30.0}) {
    const Pose pose = MakePose(Vec3(0, height_mm / 150, 0), Vec3(0, 10, height_mm));
    Scene scene = BoardScene(board, pose);
    scene.room.level = 80;
    Renderer renderer(rig.PosedCameras()[0], scene, {.edge_samples = 8});
    const Image off = renderer.RenderLaserOff(1);
    Stripe stripe;
    StripeFinder().Find(renderer.Render(beam, 2).view(), off.view(), {}, stripe);
    lines.push_back(StripeOnBoard(rig.PosedCameras()[0], stripe, board,
                                  LocateBoard(rig, board, {"", {FindBoard(off.view(), board)}})));
  }
  const LaserCalibration fit = CalibrateLaserPlane(rig, 1, lines);
  EXPECT_THAT(fit.problems, IsEmpty());
  for (const Vec3& point : {Vec3(0, 28, 0), Vec3(50, 28, 30)}) {
    EXPECT_NEAR(fit.rig.FindLaser(1)->plane->Distance(point - beam.plane().Distance(point) * beam.plane().normal), 0.0,
                0.04);
  }
  lines[1] = lines[0];
  EXPECT_THAT(CalibrateLaserPlane(rig, 1, lines).problems, Contains(HasSubstr("one line")));
}

TEST(ReferencePiece, CalibratesFromTheStripesEndsAlone) {
  Piece piece{ReferenceWedgeEdges()};
  const Rig truth = StockRig();
  std::vector<std::vector<Stripe>> frames;
  for (const Observation& seen : SweepOver(ReferenceWedgeScene(), truth, truth).observations)
    frames.push_back(seen.stripes);
  for (const bool keep_lenses : {false, true}) {
    const Calibration fit = CalibrateFromPiece(piece, truth.cameras, frames, keep_lenses);
    EXPECT_THAT(fit.problems, IsEmpty());
    const auto locate = [&](const Vec3& point) {
      const Line rays[] = {fit.rig.PosedCameras()[0].Ray(truth.PosedCameras()[0].Project(point)),
                           fit.rig.PosedCameras()[1].Ray(truth.PosedCameras()[1].Project(point))};
      return *Triangulate(rays);
    };
    const double error_mm = std::abs((locate({5, 5, 10}) - locate({45, 35, 10})).norm() - 50);
    EXPECT_LT(error_mm, fit.rig.accuracy.length_mm);
    EXPECT_LT(fit.rig.accuracy.length_mm, keep_lenses ? 0.1 : 1.0);
  }
  for (Vec3& corner : piece.edges_mm[1]) corner.x() += corner.y() * corner.y() / 300;
  EXPECT_THAT(CalibrateFromPiece(piece, truth.cameras, frames, true).problems, Contains(HasSubstr("check its edges")));
}

}  // namespace
}  // namespace stria
