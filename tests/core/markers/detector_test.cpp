#include "core/markers/detector.h"

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <opencv2/aruco.hpp>

#include "core/markers/quality.h"
#include "tests/core/markers/picture.h"
#include "tests/support/support.h"

namespace stria {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<int> IdsOf(std::span<const Marker> markers) {
  std::vector<int> ids;
  for (const Marker& marker : markers) ids.push_back(marker.id);
  return ids;
}

TEST(Detector, ReadsWhatOpenCvDrawsInEveryDictionaryAndTurn) {
  for (int index = 0; const std::string_view name : Dictionary::Names()) {
    MarkerDetector detector(Dictionary::Named(name));
    const int id = detector.dictionary().size() - 2;
    const int side_px = 6 * (detector.dictionary().bits() + 2);
    cv::Mat image;
    cv::aruco::drawMarker(cv::aruco::getPredefinedDictionary(index++), id, side_px, image);
    cv::copyMakeBorder(image, image, 15, 15, 15, 15, cv::BORDER_CONSTANT, 255);
    for (int turns = 0; turns < 4; ++turns, cv::rotate(image.clone(), image, cv::ROTATE_90_CLOCKWISE)) {
      const auto markers = detector.Detect(AsView(image));
      ASSERT_THAT(IdsOf(markers), ElementsAre(id)) << name;
      const Vec2 top_left = (kUnitSquare[turns].array() + 1) * side_px / 2 + 14.5;
      EXPECT_LT((markers[0].fit.corners[0] - top_left).norm(), 0.05) << name;
    }
  }
}

TEST(Detector, FindsTwinsAndInvertedMarkersOnEveryInstructionSet) {
  MarkerDetector detector(Dictionary::Named("4x4_50"));
  Picture picture(171, 61);
  const Quad inverted = SlantedQuad({140, 30}, 28, 4);
  picture.Draw(detector.dictionary().Pattern(7), SlantedQuad({30, 30}, 28, 1));
  picture.Draw(detector.dictionary().Pattern(7), SlantedQuad({85, 30}, 20, 2.5, 0.6));
  picture.Draw(detector.dictionary().Pattern(9, true), inverted);
  const Image image = picture.Expose();
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_THAT(IdsOf(detector.Detect(image.view())), ElementsAre(7, 7)) << hwy::TargetName(target);
    const auto both = detector.Detect(image.view(), {.inverted = true});
    ASSERT_THAT(IdsOf(both), ElementsAre(7, 7, 9)) << hwy::TargetName(target);
    EXPECT_TRUE(both[2].inverted);
    EXPECT_LT(CornerDistance(both[2].fit.corners, inverted), 0.06);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Detector, NeverMisreadsAHiddenOrCutMarker) {
  MarkerDetector detector(Dictionary::Named("DICT_4X4_1000"));
  for (int trial = 0; trial < 40; ++trial) {
    const int id = 23 * trial;
    const bool cut = trial % 4 == 0;
    const Quad truth = SlantedQuad({cut ? 4.0 + trial / 4.0 : 28, 24}, 26, 0.4 * trial);
    Picture picture(56, 48);
    picture.Draw(detector.dictionary().Pattern(id), truth);
    if (!cut) picture.Cover({0, 0, 15 + trial / 3, 48}, 0.02 + 0.4 * (trial % 3));
    const Image image = picture.Expose();
    for (const Marker& marker : detector.Detect(image.view())) {
      EXPECT_EQ(marker.id, id);
      EXPECT_LT(CornerDistance(marker.fit.corners, truth), 0.7) << trial;
    }
  }
}

TEST(Detector, FindsAMarkerWhoseCornerADarkLineTouches) {
  MarkerDetector detector(Dictionary::Named("DICT_4X4_50"));
  const Quad truth = {Vec2(20, 30), Vec2(50, 30), Vec2(50, 60), Vec2(20, 60)};
  Picture picture(70, 76, 0.9);
  picture.Draw(detector.dictionary().Pattern(11), truth);
  picture.Cover({20, 20, 2, 11}, 0.05);
  const Image image = picture.Expose();
  const auto markers = detector.Detect(image.view());
  ASSERT_THAT(IdsOf(markers), ElementsAre(11));
  EXPECT_LT(CornerDistance(markers[0].fit.corners, truth), 0.1);
}

TEST(Detector, FindsALargeMarkerOutOfFocus) {
  MarkerDetector detector(Dictionary::Named("APRILTAG_36h11"));
  cv::Mat image;
  cv::aruco::drawMarker(cv::aruco::getPredefinedDictionary(cv::aruco::DICT_APRILTAG_36h11), 5, 400, image);
  cv::copyMakeBorder(image, image, 80, 80, 80, 80, cv::BORDER_CONSTANT, 255);
  cv::GaussianBlur(image * 0.3 + 50, image, {}, 9);
  const auto markers = detector.Detect(AsView(image));
  ASSERT_THAT(IdsOf(markers), ElementsAre(5));
  EXPECT_LT((markers[0].fit.corners[0] - Vec2(79.5, 79.5)).norm(), 0.2);
}

TEST(Detector, FindsNothingInNoiseOfAnySize) {
  MarkerDetector detector(Dictionary::Named("DICT_4X4_1000"));
  for (const cv::Size size : {cv::Size(1, 1), cv::Size(13, 200), cv::Size(64, 12), cv::Size(321, 243)}) {
    cv::Mat1b image(size);
    cv::RNG(3).fill(image, cv::RNG::UNIFORM, 0, 256);
    EXPECT_THAT(IdsOf(detector.Detect(AsView(image), {.inverted = true})), IsEmpty());
    cv::GaussianBlur(image, image, {}, 1.5);
    EXPECT_THAT(IdsOf(detector.Detect(AsView(image), {.inverted = true})), IsEmpty());
  }
}

TEST(Quality, FallsWithBlurAndSlant) {
  MarkerDetector detector(Dictionary::Named("DICT_4X4_50"));
  const auto quality = [&](double squash, double blur_px) {
    Picture picture(60, 60);
    picture.Draw(detector.dictionary().Pattern(3), SlantedQuad({30, 30}, 36, 0, squash));
    const Image image = picture.Expose({.blur_px = blur_px});
    const auto markers = detector.Detect(image.view());
    return markers.empty() ? MarkerQuality() : QualityOf(image.view(), markers[0]);
  };
  const MarkerQuality good = quality(1, 0.6);
  EXPECT_NEAR(good.area_px2, 36 * 36, 10);
  EXPECT_NEAR(good.border_px, 11, 1);
  EXPECT_NEAR(good.contrast, 160, 8);
  EXPECT_GT(good.confidence, 0.9);
  EXPECT_LT(quality(1, 1.4).sharpness, good.sharpness / 3);
  EXPECT_NEAR(quality(0.4, 0.6).side_ratio, 0.39, 0.02);
  EXPECT_LT(quality(0.4, 0.6).confidence, 0.75);
}

TEST(Dictionary, NamesTheChoices) {
  EXPECT_THAT(ErrorOf([] { Dictionary::Named("DICT_4X4_51"); }), testing::HasSubstr("DICT_4X4_50, DICT_4X4_100"));
}

}  // namespace
}  // namespace stria
