#include <gmock/gmock.h>

#include "core/base/units.h"
#include "core/inspection/verdict.h"
#include "tests/core/scan/inspect.h"

namespace stria {
namespace {

using testing::HasSubstr;

const std::string kFlatTop = "  flat: {flatness: top, tolerance: 0.1}\n";

TEST(Inspection, AStripeThatClipsOnALitPartDoesNotWidenIt) {
  Shoot shoot{.scene = {{Plate(), Block()}, {.level = 150.0}}, .from_us = 1635.0, .to_us = 1745.0, .lines = 12};
  shoot.laser.beam.peak *= 2.2;
  const Measurement width = Inspect(ParseRecipe(BlockRecipeText(), "r.yaml"), ScanShoot(shoot), {}).measurements[1];
  EXPECT_NEAR(width.value.value(), kBlockWidthMm, std::min(0.03, width.uncertainty));
}

TEST(Verdict, PassesOnlyWithinToleranceByTheUncertainty) {
  const Tolerance tolerance{10.0, 9.0, 11.0, false, true};
  EXPECT_EQ(JudgeValue(10.85, 0.1, tolerance), Verdict::kPass);
  EXPECT_EQ(JudgeValue(10.95, 0.1, tolerance), Verdict::kInvalid);
  EXPECT_EQ(JudgeValue(11.05, 0.1, tolerance), Verdict::kInvalid);
  EXPECT_EQ(JudgeValue(11.15, 0.1, tolerance), Verdict::kRework);
  EXPECT_EQ(JudgeValue(8.85, 0.1, tolerance), Verdict::kScrap);
  EXPECT_EQ(JudgeValue(NAN, 0.1, tolerance), Verdict::kInvalid);
  EXPECT_EQ(Worse(Verdict::kInvalid, Verdict::kRework), Verdict::kInvalid);
  EXPECT_EQ(Worse(Verdict::kInvalid, Verdict::kScrap), Verdict::kScrap);
}

TEST(Inspection, EveryToolMeasuresTheBracket) {
  Shoot shoot{.scene = StockScene("bracket"), .from_us = 1595.0, .lines = 80};
  shoot.scene.solids.push_back({Cylinder({-20, 4, 6}, {-20, 52, 6}, 6.0)});
  const Inspection inspection = InspectWith(R"(
format: stria-recipe/1
features:
  deck: {fit: plane, region: {min: [10, 6, 7], max: [34, 50, 9]}}
  step: {fit: plane, region: {min: [-6, 6, 14], max: [6, 50, 16]}}
  ramp: {fit: plane, region: {min: [38, 17, 8.5], max: [46, 41, 20]}}
  left: {fit: edge, region: {min: [-10, 6, 14], max: [-6, 50, 16]}}
  right: {fit: edge, region: {min: [6, 6, 14], max: [10, 50, 16]}}
  bore: {fit: circle, region: {min: [14, 8, 7], max: [30, 24, 9]}}
  pocket: {fit: circle, region: {min: [15, 33, 7], max: [29, 47, 9]}}
  ball: {fit: sphere, region: {min: [54, 19, 9], max: [72, 37, 17]}}
  rod: {fit: cylinder, region: {min: [-28, 8, 6], max: [-12, 48, 13]}}
  peak: {fit: point, pick: highest, region: {min: [54, 19, 9], max: [72, 37, 17]}}
  floor: {fit: point, pick: lowest, region: {min: [20, 38, 2], max: [24, 42, 9]}}
  mouth: {fit: point, meet: [bore, deck]}
measurements:
  step: {distance: [step, deck], nominal: 7, tolerance: 0.1}
  ramp: {angle: [ramp, deck], nominal: 19, tolerance: 0.2}
  bore: {diameter: bore, nominal: 12, tolerance: 0.2}
  pitch: {distance: [mouth, pocket], nominal: 24, tolerance: 0.2}
  ball: {diameter: ball, nominal: 16, tolerance: 0.2}
  rod: {diameter: rod, nominal: 12, tolerance: 0.2}
  peak: {distance: [peak, deck], nominal: 8, tolerance: 0.3}
  depth: {flush: [floor, deck], nominal: -4, tolerance: 0.3}
  level: {parallelism: [step, deck], tolerance: 0.1}
  askew: {parallelism: [ramp, deck], tolerance: 0.1}
  square: {perpendicularity: [bore, deck], tolerance: 0.5}
  placed: {position: pocket, at: [14.3, 24, 0], datums: [deck, right, bore], tolerance: 1}
  gap: {gap: [left, right, deck], nominal: 16, tolerance: 0.1}
  flush: {flush: [right, deck], nominal: 7, tolerance: 0.1}
  volume: {volume: deck, region: {min: [-6, 10, 8], max: [6, 40, 16]}, nominal: 2520, tolerance: 100}
)",
                                            ScanShoot(shoot));
  ExpectMeasures(inspection, "step", kBracketStepMm, 0.005);
  ExpectMeasures(inspection, "ramp", kBracketRampDeg, 0.05);
  ExpectMeasures(inspection, "bore", kBracketBoreMm, 0.05);
  ExpectMeasures(inspection, "pitch", kBracketPitchMm, 0.05);
  ExpectMeasures(inspection, "ball", kBracketBallMm, 0.04);
  ExpectMeasures(inspection, "rod", 12.0, 0.04);
  ExpectMeasures(inspection, "peak", 8.0, 0.06);
  ExpectMeasures(inspection, "depth", -4.0, 0.1);
  ExpectMeasures(inspection, "level", 0.0, 0.02);
  ExpectMeasures(inspection, "square", 0.0, 0.15);
  ExpectMeasures(inspection, "placed", 0.6, 0.08);
  ExpectMeasures(inspection, "gap", 16.0, 0.025);
  ExpectMeasures(inspection, "flush", kBracketStepMm, 0.02);
  ExpectMeasures(inspection, "volume", 12.0 * 30.0 * 7.0, 25.0);
  EXPECT_NEAR(Named(inspection, "askew").value.value(), 24.0 * std::tan(Radians(kBracketRampDeg)), 0.6);
  for (const Measurement& measurement : inspection.measurements) {
    EXPECT_EQ(measurement.verdict, measurement.name == "askew" ? Verdict::kScrap : Verdict::kPass) << measurement.name;
  }
}

TEST(Inspection, AnEdgeAlongTheStripeHasTheUncertaintyOfTheLineSpacing) {
  const Inspection inspection =
      InspectWith(BlockRecipeText("  length: {distance: [front, back], nominal: 56, tolerance: 1}\n"), BlockScan());
  ExpectMeasures(inspection, "length", kBlockLengthMm, 2.8);
  EXPECT_GT(Named(inspection, "length").uncertainty, 1.5);
  EXPECT_EQ(inspection.verdict, Verdict::kInvalid);
}

TEST(Inspection, AGoodPartIsFlatAndShowsNoDefects) {
  const Inspection inspection = InspectWith(BlockRecipeText(kFlatTop), BlockScan());
  EXPECT_LT(Named(inspection, "flat").value.value(), 0.01);
  EXPECT_EQ(inspection.verdict, Verdict::kPass);
  for (const FeatureResult& feature : inspection.features) EXPECT_TRUE(feature.defects.empty()) << feature.name;
}

TEST(Inspection, RepeatedLinesAreNoNewEvidence) {
  Scan repeated = BlockScan();
  repeated.profiles.clear();
  for (const Profile& profile : BlockScan().profiles) repeated.profiles.insert(repeated.profiles.end(), 4, profile);
  EXPECT_NEAR(LineSpacing(repeated), LineSpacing(BlockScan()), 0.01);
  EXPECT_NEAR(Named(InspectWith(BlockRecipeText(), repeated), "width").uncertainty,
              Named(InspectWith(BlockRecipeText(), BlockScan()), "width").uncertainty, 1e-3);
}

TEST(Inspection, LoneStraysAreIgnored) {
  Scan scan = BlockScan();
  for (Profile& profile : scan.profiles) profile.points[profile.points.size() / 2].position_mm.z() += 0.9F;
  const Inspection inspection = InspectWith(BlockRecipeText(kFlatTop), scan);
  ExpectMeasures(inspection, "height", kBlockHeightMm, 0.005);
  EXPECT_LT(Named(inspection, "flat").value.value(), 0.01);
}

TEST(Inspection, FindsAShallowDentAndABurr) {
  Shoot shoot{.lines = 70};
  Solid block = Block();
  block.cuts.push_back(Ball({30.0, 24.0, kBlockHeightMm + 5.525}, 5.725));  // 0.2 mm deep and 3 mm wide.
  shoot.scene = {{Plate(), block, {Cuboid({12, 38, 19}, {14.5, 41, kBlockHeightMm + 0.3})}}};
  const Inspection inspection = InspectWith(BlockRecipeText(kFlatTop), ScanShoot(shoot));
  EXPECT_EQ(inspection.verdict, Verdict::kScrap);
  EXPECT_NEAR(Named(inspection, "flat").value.value(), 0.5, 0.12);
  ExpectMeasures(inspection, "height", kBlockHeightMm, 0.005);
  const auto& defects = inspection.features[1].defects;
  ASSERT_EQ(defects.size(), 2U);
  EXPECT_LT((defects[0].position_mm - Vec3(13.25, 39.5, 20.3)).norm(), 1.0);
  EXPECT_LT((defects[1].position_mm - Vec3(30.0, 24.0, 19.8)).norm(), 1.0);
  EXPECT_NEAR(defects[1].height_mm, -0.2, 0.05);
}

TEST(Inspection, ATaperedWidthFailsThoughItsMiddleIsRight) {
  Solid block = Block(52.0);
  const Vec3 normal = Vec3(1.0, 0.016, 0.0).normalized();
  block.body.faces.push_back({normal, normal.dot(Vec3(kBlockWidthMm, 28.0, 0.0))});
  const Scan scan = ScanShoot({.scene = {{Plate(), block}}});
  const Inspection inspection = InspectWith(BlockRecipeText(), scan);
  const Measurement& width = Named(inspection, "width");
  EXPECT_NEAR(width.value.value(), kBlockWidthMm, 0.05);
  EXPECT_NEAR(width.lines.front().value - width.lines.back().value, 0.016 * 43.0, 0.15);
  EXPECT_EQ(inspection.verdict, Verdict::kScrap);
  const auto judged = [&](const std::string& how, double tolerance_mm) {
    const std::string line = "  it: {distance: [left, right], nominal: 49.6, judge: " + how +
                             ", tolerance: " + std::to_string(tolerance_mm) + "}\n";
    return Named(InspectWith(BlockRecipeText(line), scan), "it").verdict;
  };
  EXPECT_EQ(judged("centre", 0.2), Verdict::kPass);
  EXPECT_EQ(judged("lines", 0.37), Verdict::kPass);
  EXPECT_EQ(judged("extremes", 0.37), Verdict::kInvalid);
}

TEST(Inspection, WhatTheScanDoesNotCoverIsInvalid) {
  Scan part = BlockScan();
  part.profiles.resize(13);
  EXPECT_THAT(Named(InspectWith(BlockRecipeText(kFlatTop), part), "flat").reason,
              HasSubstr("past the end of the scan"));
  Scan holed = BlockScan();
  for (std::size_t i = 7; i < 16; ++i) holed.profiles[i] = {};
  EXPECT_THAT(InspectWith(BlockRecipeText(), holed).reason, HasSubstr("of the lines across it gave points"));
  const Inspection elsewhere = InspectWith(BlockRecipeText("", kBlockWidthMm, 30.0), BlockScan());
  EXPECT_EQ(elsewhere.verdict, Verdict::kInvalid);
  EXPECT_THAT(elsewhere.reason, HasSubstr("holds no points"));
}

TEST(Inspection, ARecipeWithNoMeasurementsPassesNothing) {
  EXPECT_EQ(InspectWith("format: stria-recipe/1\n", BlockScan()).verdict, Verdict::kInvalid);
}

TEST(Inspection, TheCalibrationsUncertaintyIsAddedAndGrowsOutsideItsVolume) {
  Rig rig;
  rig.accuracy = {0.002, 0.01, Box(Vec3(-10, -10, -1), Vec3(60, 60, 30))};
  EXPECT_NEAR(Named(InspectWith(BlockRecipeText(), BlockScan(), rig), "width").uncertainty, 0.102, 0.004);
  rig.accuracy.scale = 0.0;
  const double inside = Named(InspectWith(BlockRecipeText(), BlockScan(), rig), "height").uncertainty;
  rig.accuracy.volume->max().z() = 1.0;
  EXPECT_GT(Named(InspectWith(BlockRecipeText(), BlockScan(), rig), "height").uncertainty, 2.0 * inside);
}

}  // namespace
}  // namespace stria
