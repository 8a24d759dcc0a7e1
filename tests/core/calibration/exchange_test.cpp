#include <gmock/gmock.h>

#include <opencv2/core/persistence.hpp>

#include "core/calibration/plan.h"
#include "core/calibration/rig_change.h"
#include "drivers/sim/stock.h"
#include "proto/base/files.h"
#include "proto/calibration/camera_yaml.h"
#include "proto/rig/rig_file.h"
#include "tests/support/support.h"

namespace stria {
namespace {

// The distance that `rig` finds between two points that `truth` sees.
double LengthThrough(const Rig& rig, const Rig& truth, const Vec3& a, const Vec3& b) {
  const auto locate = [&](const Vec3& point) {
    const Line rays[] = {rig.PosedCameras()[0].Ray(truth.PosedCameras()[0].Project(point)),
                         rig.PosedCameras()[1].Ray(truth.PosedCameras()[1].Project(point))};
    return *Triangulate(rays);
  };
  return (locate(a) - locate(b)).norm();
}

TEST(CameraYaml, SurvivesExportAndImport) {
  const Rig truth = StockRig({.unlike = true});
  const ScratchFolder folder;
  WriteFile(folder / "rig.yaml", RigText(truth));
  for (const std::string format : {"opencv", "ros"}) {
    ASSERT_EQ(
        RunStria({"calibrate", "export", folder / "rig.yaml", "--format", format, "--out", folder / format}).status, 0);
    const std::filesystem::path files[] = {folder / format / "left.yaml", folder / format / "right.yaml"};
    const Rig back = ImportRig(files);
    EXPECT_NEAR(LengthThrough(back, truth, Vec3(0, 0, 0), Vec3(30, 0, 40)), 50.0, 1e-6) << format;
    EXPECT_EQ(back.accuracy.scale, kPrinterScaleUncertainty);
  }
  const cv::Mat matrix =
      cv::FileStorage((folder / "opencv/right.yaml").string(), cv::FileStorage::READ)["camera_matrix"].mat();
  EXPECT_EQ(matrix.at<double>(1, 2), truth.cameras[1].lens.cy);
}

TEST(CameraYaml, ImportsWhatOpenCvsStereoSampleWrites) {
  const ScratchFolder folder;
  const std::filesystem::path files[] = {folder / "extrinsics.yml", folder / "intrinsics.yml"};
  const cv::Mat matrix(cv::Matx33d(500, 0, 320, 0, 501, 240, 0, 0, 1));
  cv::Mat distortion = cv::Mat::zeros(1, 14, CV_64F);
  distortion.at<double>(0) = -0.25;
  cv::FileStorage extrinsics(files[0].string(), cv::FileStorage::WRITE);
  extrinsics << "R" << cv::Mat(cv::Matx33d::eye()) << "T" << cv::Mat(cv::Vec3d(-0.083, 0, 0));
  extrinsics.release();
  cv::FileStorage intrinsics(files[1].string(), cv::FileStorage::WRITE);
  intrinsics << "M1" << matrix << "D1" << distortion << "M2" << matrix << "D2" << distortion;
  intrinsics.release();

  EXPECT_THAT(ErrorOf([&] { ImportRig(files); }), testing::HasSubstr("give --size"));
  EXPECT_THAT(ErrorOf([&] { ImportRig(files, {640, 480, {}}); }), testing::HasSubstr("give --unit"));
  const Rig rig = ImportRig(files, {640, 480, 1000.0});
  EXPECT_EQ(rig.cameras[1].lens.fy, 501);
  EXPECT_EQ(rig.cameras[1].lens.distortion[0], -0.25);
  EXPECT_NEAR(rig.PosedCameras()[1].centre.x(), 83.0, 1e-9);
}

TEST(CameraYaml, RefusesWhatNoRigMayHold) {
  const ScratchFolder folder;
  const std::filesystem::path files[] = {folder / "a.yaml"};
  RigCamera camera = StockRig().cameras[0];
  camera.name = "stereo/";
  WriteFile(files[0], OpenCvCameraText(camera));
  EXPECT_THAT(ErrorOf([&] { ImportRig(files); }), testing::HasSubstr("a camera's name must not be empty"));
}

TEST(RigChange, MovesEveryPartOfARigTogether) {
  Rig rig = StockRig();
  const Vec3 point(10, 20, 5);
  rig.plate = Plane{Vec3::UnitZ(), 5.0};
  rig.conveyor = Vec3(0, 1, 0);
  rig.Laser(2) = {
      2, Line{point, Vec3::UnitX()}, {}, ServoCurve{1690, Vec3::UnitY(), 0.09, 1e-6, 1.5, 0.02}, {{"left", 90, 1.1}}};
  const Pose motion = MakePose(Vec3(0.1, 0.2, 0.3), Vec3(4, 5, 6));
  const Rig moved = ParseRig(RigText(MovedRig(rig, motion, 1.5)), "rig.yaml");
  const Vec3 there = 1.5 * (motion * point);
  EXPECT_LT((moved.PosedCameras()[1].Project(there) - rig.PosedCameras()[1].Project(point)).norm(), 1e-9);
  EXPECT_NEAR(moved.plate->Distance(there), 0.0, 1e-9);
  EXPECT_NEAR(moved.conveyor->dot(moved.FindLaser(2)->servo->normal), 1.5, 1e-9);
  EXPECT_LT((moved.FindLaser(2)->axis->origin - there).norm(), 1e-9);
  EXPECT_EQ(moved.FindLaser(2)->servo->AngleDeg(1750, -1), rig.lasers[0].servo->AngleDeg(1750, -1));
  EXPECT_EQ(moved.FindLaser(2)->stripes[0].width_px, 1.1);
  const Rig level = LevelledRig(moved, Plane{});
  EXPECT_NEAR(level.plate->Distance(Vec3(100, -50, 0)), 0.0, 1e-9);
}

TEST(RigChange, ResizingKeepsPixelCentres) {
  const Vec2 pixel = StockRig().PosedCameras()[0].Project(Vec3::Zero());
  const Vec2 halved = ResizedRig(StockRig(), 320, 240).PosedCameras()[0].Project(Vec3::Zero());
  EXPECT_LT((2 * halved + Vec2(0.5, 0.5) - pixel).norm(), 1e-9);
  EXPECT_THAT(ErrorOf([] { ResizedRig(StockRig(), 320, 200); }), testing::HasSubstr("cropped"));
}

TEST(Planning, GivesTheThesisLensCalculation) {
  const Plan plan = MakePlan({4.65, {}, 200, 2.4});
  EXPECT_NEAR(plan.field_height_mm, 103.22, 0.01);
  EXPECT_NEAR(plan.pixel_mm, 0.215, 0.001);
  EXPECT_NEAR(plan.depth_noise_mm, 0.036, 0.001);
  EXPECT_NEAR(MakePlan({{}, 103.226, 200, 2.4}).focal_mm, 4.65, 1e-4);
  EXPECT_THAT(ErrorOf([] { MakePlan({4.65, {}, -1, 2.4}); }), testing::HasSubstr("distance"));
}

}  // namespace
}  // namespace stria
