#include <gmock/gmock.h>

#include "core/base/statistics.h"
#include "tests/core/scan/inspect.h"

namespace stria {
namespace {

void ExpectOnSurface(const Scan& scan, const Scene& scene, double most_rms_mm, double scale = 1.0) {
  std::vector<double> errors_mm;
  std::size_t strays = 0;
  for (const Profile& profile : scan.profiles) {
    EXPECT_GT(profile.points.size(), 100U) << "frame " << profile.info.frame;
    for (std::size_t i = 0; i < profile.points.size(); i += 3) {
      const double error_mm = DistanceToSurface(scene, profile.points[i].position_mm.cast<double>()) / scale;
      error_mm < 0.5 ? errors_mm.push_back(error_mm) : static_cast<void>(++strays);
    }
  }
  EXPECT_LT(Rms(errors_mm), most_rms_mm);
  EXPECT_LE(500 * strays, errors_mm.size());
}

void ExpectMeasuresBlock(const Shoot& shoot, double most_rms_mm = 0.04, double scale = 1.0) {
  const Scan scan = ScanShoot(shoot);
  ExpectOnSurface(scan, shoot.scene, most_rms_mm, scale);
  const Inspection inspection = InspectWith(BlockRecipeText("", kBlockWidthMm, kBlockHeightMm, scale), scan);
  ExpectMeasures(inspection, "height", scale * kBlockHeightMm, scale * 0.005);
  ExpectMeasures(inspection, "width", scale * kBlockWidthMm, scale * 0.025);
  EXPECT_EQ(inspection.verdict, Verdict::kPass) << inspection.reason;
}

TEST(Scanner, MeasuresTheBlockAndLearnsTheAxisAndThePlate) {
  ExpectMeasuresBlock({});
  const Scan& scan = BlockScan();
  ASSERT_TRUE(scan.axis && scan.plate);
  EXPECT_LT((scan.axis->Nearest(StockLaser().beam.source) - StockLaser().beam.source).norm(), 0.5);
  EXPECT_NEAR(scan.plate->Distance({25, 25, 0}), 0.0, 0.003);
}

TEST(Scanner, TheEndsOfShadowsAreNotEdges) {
  const auto& inflections = BlockScan().profiles[12].inflections;
  ASSERT_EQ(inflections.size(), 4U);
  for (const Inflection& inflection : inflections) {
    EXPECT_EQ(inflection.kind, InflectionKind::kJump);
    EXPECT_EQ(inflection.on_edge, inflection.position_mm.z() > 10.0);
  }
}

TEST(Scanner, FollowsAConveyor) { ExpectMeasuresBlock({.travel_mm = 70.0}); }

TEST(Scanner, FollowsAConveyorInALitRoom) {
  ExpectMeasuresBlock(
      {.scene = {{Plate(), Block()}, {.level = 120.0}}, .sensor = {.edge_samples = 1}, .lines = 14, .travel_mm = 50.0},
      0.06);
}

TEST(Scanner, MeasuresNothingUnderABeltsPrintThatOutshinesTheLaser) {
  Solid belt = Plate(true);
  belt.fixed = false;
  const Scan scan = ScanShoot(
      {.scene = {{belt, Block()}, {.level = 120.0}}, .sensor = {.edge_samples = 1}, .lines = 6, .travel_mm = 40.0});
  EXPECT_THAT(scan.problem, testing::HasSubstr("moving print"));
  EXPECT_EQ(InspectWith(BlockRecipeText(), scan).verdict, Verdict::kInvalid);
}

TEST(Scanner, MeasuresWithAClippedStripeAtASlant) {
  Shoot shoot{.rig = StockRig({.roll_deg = 51.0})};
  shoot.laser.beam.sigma_rad *= 1.4;
  shoot.laser.beam.peak *= 4.7;
  ExpectMeasures(InspectWith(BlockRecipeText(), ScanShoot(shoot)), "width", kBlockWidthMm, 0.05);
}

TEST(Scanner, TakesStripesAtAnyAngle) {
  for (const double roll_deg : {45.0, 90.0}) ExpectMeasuresBlock({.rig = StockRig({.roll_deg = roll_deg})});
}

TEST(Scanner, TakesThreeUnlikeCameras) { ExpectMeasuresBlock({.rig = StockRig({.cameras = 3, .unlike = true})}); }

TEST(Scanner, TakesRigsOfAnySize) {
  for (const double scale : {0.4, 15.0}) {
    ExpectMeasuresBlock({Scaled(StockScene("block"), scale), StockRig({.scale = scale}), StockLaser(scale)}, 0.04,
                        scale);
  }
}

TEST(Scanner, WorksInAFlickeringRoomOnAPrintedPlate) {
  ExpectMeasuresBlock({.scene = {{Plate(true), Block()}, {.level = 170.0, .flicker = 0.1}}}, 0.06);
}

TEST(Scanner, TakesALaserOfAnyColour) {
  for (const LaserColour colour : {LaserColour::kRed, LaserColour::kGreen, LaserColour::kBlue}) {
    Shoot shoot{.lines = 16};
    shoot.sensor.colour = true;
    shoot.laser.beam.colour = colour;
    ExpectMeasuresBlock(shoot);
  }
}

TEST(Scanner, RejectsMirrorImages) {
  Shoot shoot{StockScene("shiny-bracket")};
  shoot.laser.beam.peak *= 2.5;
  ExpectOnSurface(ScanShoot(shoot), shoot.scene, 0.06);
}

// Both cameras stand to one side of the sheet, along the stripe, so that its lines cross no epipolar plane.
TEST(Scanner, InflectionsCarryAStripeThatRunsAlongTheBaseline) {
  Shoot shoot{.from_us = 1630.0, .to_us = 1750.0};
  const Pose first = *shoot.rig.cameras[0].camera_from_world;
  for (const int i : {0, 1}) {
    const Eigen::Translation3d middle(25.0, 28.0, 10.0);
    const Vec3 across = (first.inverse().translation() - middle.vector()).normalized().cross(Vec3::UnitX());
    shoot.rig.cameras[i].camera_from_world =
        first * middle * MakePose((i == 0 ? 0.2 : -0.2) * across, Vec3::Zero()) * middle.inverse();
  }
  const Inspection unaided = InspectWith(BlockRecipeText(), ScanShoot(shoot));
  EXPECT_FALSE(Named(unaided, "height").value);
  shoot.rig.lasers.emplace_back().axis = shoot.laser.axis();
  const Inspection inspection = InspectWith(BlockRecipeText(), ScanShoot(shoot));
  ExpectMeasures(inspection, "height", kBlockHeightMm, 0.1);
  ExpectMeasures(inspection, "width", kBlockWidthMm, 0.05);
}

TEST(Scanner, CarriesOnWithOneCameraButPassesOnlyIfAllowed) {
  const Scan scan = ScanShoot({}, [](FrameSet& frames) {
    if (frames.info.frame > 12) frames.images[1] = {};
  });
  EXPECT_TRUE(scan.cameras[1].failed && !scan.cameras[0].failed);
  const Inspection inspection = InspectWith(BlockRecipeText(), scan);
  ExpectMeasures(inspection, "height", kBlockHeightMm, 0.02);
  ExpectMeasures(inspection, "width", kBlockWidthMm, 0.04);
  EXPECT_GT(Named(inspection, "height").uncertainty,
            2.0 * Named(InspectWith(BlockRecipeText(), BlockScan()), "height").uncertainty);
  EXPECT_EQ(inspection.verdict, Verdict::kInvalid);
  EXPECT_EQ(InspectWith(BlockRecipeText() + "allow_degraded: true\n", scan).verdict, Verdict::kPass);
}

TEST(Scanner, OneCameraNeedsTheAxisAndThePlate) {
  Shoot shoot;
  shoot.rig.cameras.resize(1);
  EXPECT_THAT(ScanShoot(shoot).problem, testing::HasSubstr("only one camera"));
  shoot.rig.lasers.emplace_back().axis = shoot.laser.axis();
  shoot.rig.plate = Plane{};
  ExpectMeasures(InspectWith(BlockRecipeText(), ScanShoot(shoot)), "height", kBlockHeightMm, 0.02);
}

TEST(Scanner, NoStripeIsInvalid) {
  Shoot shoot{.lines = 4};
  shoot.laser.beam.peak = 0.0;
  const Inspection inspection = InspectWith(BlockRecipeText(), ScanShoot(shoot));
  EXPECT_EQ(inspection.verdict, Verdict::kInvalid);
  EXPECT_THAT(inspection.reason, testing::HasSubstr("no camera saw a stripe"));
  EXPECT_FALSE(Named(inspection, "height").value);
}

TEST(Scanner, ASpotGivesOnePoint) {
  Shoot shoot{.from_us = 1650.0, .to_us = 1730.0, .lines = 6};
  shoot.laser.beam.half_fan_deg = 0.0;
  for (const Profile& profile : ScanShoot(shoot).profiles) {
    ASSERT_EQ(profile.points.size(), 1U);
    EXPECT_NEAR(profile.points[0].position_mm.z(), kBlockHeightMm, 0.08);
  }
}

}  // namespace
}  // namespace stria
