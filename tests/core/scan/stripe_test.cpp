#include "core/stripe/stripe.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <functional>
#include <opencv2/imgproc.hpp>
#include <random>

#include "core/base/image_mat.h"
#include "core/base/units.h"
#include "core/geometry/shapes.h"
#include "core/stripe/filters.h"

namespace stria {
namespace {

// A blurred segment of light, with noise.
struct Segment {
  Vec2 from;
  Vec2 to;
  double peak = 150.0;
  double sigma_px = 1.2;

  [[nodiscard]] double Offset(const Vec2& at) const { return (to - from).unitOrthogonal().dot(at - from); }
  [[nodiscard]] double Light(const Vec2& at) const {
    const double along = (to - from).normalized().dot(at - from);
    if (std::abs(Offset(at)) > 7.0 * sigma_px) return 0.0;
    return peak * std::exp(-0.5 * Square(Offset(at) / sigma_px)) * 0.5 *
           (std::erf(along) - std::erf(along - (to - from).norm()));
  }
};

Image Paint(const std::vector<Segment>& segments, int width = 203) {
  std::mt19937 random(3);
  Image image(width, 160);
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < width; ++x) {
      double level = 1.0 + static_cast<double>(random() % 3);
      for (const Segment& segment : segments) level += segment.Light(Vec2(x, y));
      image.row(y)[x] = static_cast<std::uint8_t>(std::min(255.0, std::round(level)));
    }
  }
  return image;
}

Stripe FindIn(const Image& image, const PixelBox& region = {}) {
  Stripe stripe;
  StripeFinder().Find(image.view(), {}, region, stripe);
  return stripe;
}

double MissOf(const Stripe& stripe, InflectionKind kind, const Vec2& place) {
  double least_px = 1e9;
  for (const StripeInflection& found : stripe.inflections) {
    if (found.kind == kind) least_px = std::min(least_px, (Vec2(found.x, found.y) - place).norm());
  }
  return least_px;
}

TEST(Stripe, FollowsALineAtAnyAngleAndFindsItsEnds) {
  for (int degrees = 0; degrees < 180; degrees += 9) {
    const Vec2 half = 60.3 * Vec2(std::cos(Radians(degrees)), std::sin(Radians(degrees)));
    const Segment segment{Vec2(100.2, 80.4) - half, Vec2(100.2, 80.4) + half};
    const Stripe stripe = FindIn(Paint({segment}));
    ASSERT_EQ(stripe.chains.size(), 1U) << degrees;
    for (const StripeSample& sample : stripe.samples)
      ASSERT_LT(std::abs(segment.Offset({sample.x, sample.y})), 0.06) << degrees;
    EXPECT_LT(MissOf(stripe, InflectionKind::kEnd, segment.from), 0.12) << degrees;
    EXPECT_LT(MissOf(stripe, InflectionKind::kEnd, segment.to), 0.12) << degrees;
  }
}

TEST(Stripe, SaturationMovesNeitherTheCentreNorTheEnds) {
  for (const double peak : {400.0, 1000.0, 2500.0}) {
    const Segment segment{{90.3, 20.25}, {96.1, 139.6}, peak};
    const Stripe stripe = FindIn(Paint({segment}));
    ASSERT_EQ(stripe.chains.size(), 1U);
    EXPECT_TRUE(stripe.samples[50].saturated);
    for (const StripeSample& sample : stripe.samples)
      ASSERT_LT(std::abs(segment.Offset({sample.x, sample.y})), 0.1) << peak;
    EXPECT_LT(MissOf(stripe, InflectionKind::kEnd, segment.from), 0.15) << peak;
    EXPECT_LT(MissOf(stripe, InflectionKind::kEnd, segment.to), 0.15) << peak;
  }
}

TEST(Stripe, TheEndsOfABroadOrClippedStripeAreRightAtAnyAngle) {
  for (const auto& [peak, sigma_px] : {std::pair(150.0, 2.5), {900.0, 1.2}, {900.0, 2.5}}) {
    for (int degrees = 2; degrees < 180; degrees += 11) {
      const Vec2 half = 55.3 * Vec2(std::cos(Radians(degrees)), std::sin(Radians(degrees)));
      const Segment segment{Vec2(100.2, 80.4) - half, Vec2(100.2, 80.4) + half, peak, sigma_px};
      const Stripe stripe = FindIn(Paint({segment}));
      for (const Vec2& end : {segment.from, segment.to}) {
        EXPECT_LT(MissOf(stripe, InflectionKind::kEnd, end), 0.25) << peak << " " << sigma_px << " " << degrees;
      }
    }
  }
}

TEST(Stripe, NamesBendsJumpsAndBranches) {
  EXPECT_LT(
      MissOf(FindIn(Paint({{{80, 10}, {80, 80.4}}, {{80, 80.4}, {105, 150}}})), InflectionKind::kBend, {80, 80.4}),
      0.3);
  const Stripe stepped = FindIn(Paint({{{80, 10}, {80, 80.4}}, {{81.5, 80.4}, {81.5, 150}}}));
  EXPECT_LT(MissOf(stepped, InflectionKind::kJump, {80, 80.4}), 0.6);
  EXPECT_LT(MissOf(stepped, InflectionKind::kJump, {81.5, 80.4}), 0.6);
  EXPECT_LT(MissOf(FindIn(Paint({{{80, 10}, {80, 150}}, {{81, 80}, {170, 90}}})), InflectionKind::kBranch, {80, 80}),
            5.0);
}

TEST(Stripe, TheBorderOfTheImageOrOfTheRegionIsNoEnd) {
  const Image image = Paint({{{60, -20}, {64, 200}}, {{150, -20}, {150, 200}}});
  EXPECT_EQ(FindIn(image).chains.size(), 2U);
  const Stripe cropped = FindIn(image, {120, 30, 50, 90});
  EXPECT_TRUE(cropped.inflections.empty());
  ASSERT_EQ(cropped.samples.size(), 90U);
  EXPECT_NEAR(cropped.samples[40].x, 150.0, 0.05);
}

TEST(Stripe, IgnoresSpecksAndSurvivesAnyImage) {
  Image image = Paint({});
  for (int i = 0; i < 30; ++i) image.row(5 * i + 2)[i * 37 % 200] = 255;
  const Stripe specks = FindIn(image);
  EXPECT_TRUE(specks.samples.empty());
  EXPECT_FALSE(specks.spot);

  std::mt19937 random(5);
  for (int round = 0; round < 40; ++round) {
    Image wild(16 + static_cast<int>(random() % 90), 16 + static_cast<int>(random() % 90), round % 3 == 0 ? 3 : 1);
    for (int y = 0; y < wild.height(); ++y) {
      std::generate_n(wild.row(y), wild.stride(),
                      [&] { return random() % 40 < static_cast<unsigned>(round) ? random() % 300 : 0; });
    }
    for (const StripeSample& sample : FindIn(wild).samples)
      ASSERT_TRUE(std::isfinite(sample.x + sample.y + sample.width_px));
  }
}

// The search skips rows, so the piece is tried at every place between them.
TEST(Stripe, NoPieceSlipsBetweenTheSearchedRows) {
  const auto samples_near = [](const Stripe& stripe, const Segment& piece) {
    return std::ranges::count_if(stripe.samples, [&](const StripeSample& sample) {
      return std::abs(piece.Offset({sample.x, sample.y})) < 0.3;
    });
  };
  for (int step = 0; step < 40; ++step) {
    const double y = 70.0 + 0.5 * step;
    for (const double sigma_px : {0.8, 1.2, 2.2}) {
      // The top of a pin, in rows that the plate's stripe lights too.
      const Segment pin{{150, y}, {150, y + 3.6 * sigma_px + 2.0}, 150.0, sigma_px};
      EXPECT_GE(samples_near(FindIn(Paint({{{40, -9}, {44, 170}, 150.0, sigma_px}, pin})), pin), 4) << y << sigma_px;
    }
    const Segment dark_top{{90, y}, {110, y}, 45.0, 0.7};
    const Stripe level = FindIn(Paint({{{-9, 20}, {90, 20}}, dark_top, {{110, 20}, {210, 20}}}));
    EXPECT_GE(samples_near(level, dark_top), 18) << y;
  }
}

TEST(Stripe, AFinderKeepsNothingFromTheImageBefore) {
  const Image first = Paint({{{20, 10}, {180, 150}}, {{20, 150}, {190, 120}}});
  const Image second = Paint({{{22, 10}, {60, 150}}}, 90);
  StripeFinder finder;
  Stripe stripe;
  for (const Image* image : {&first, &second, &first, &first}) {
    finder.Find(image->view(), {}, {}, stripe);
    EXPECT_TRUE(std::ranges::equal(stripe.samples, FindIn(*image).samples, {}, &StripeSample::x, &StripeSample::x));
  }
}

TEST(Stripe, FiltersAgreeWithOpenCvOnEveryInstructionSet) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const auto& [width, height, side] : {std::tuple(16, 16, 17), {203, 61, 17}, {1100, 40, 23}}) {
      Image colour(width, height, 3);
      cv::RNG(width).fill(AsMat(colour.view()), cv::RNG::UNIFORM, 0, 256);
      Image grey;
      cv::Mat expected;
      cv::extractChannel(AsMat(colour.view()), expected, side % 3 - width % 2);
      EXPECT_EQ(cv::norm(AsMat(ToGrey(colour.view(), side % 3 - width % 2, false, grey)), expected), 0.0);
      cv::blur(AsMat(grey.view()), AsMat(grey.view()), {7, 7});
      Image opened;
      Morphology().OpenWide(grey.view(), opened, 150);
      cv::morphologyEx(AsMat(grey.view()), expected, cv::MORPH_OPEN, cv::Mat::ones(side, side, CV_8U));
      EXPECT_EQ(cv::norm(AsMat(opened.view()), cv::Mat(expected + 150)), 0.0) << width;
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Stripe, EveryInstructionSetGivesTheSameStripe) {
  for (const auto& [width, rise] : {std::pair(40, 140.0), {203, 140.0}, {203, 20.0}, {203, -3.0}}) {
    const Image image = Paint({{{width > 100 && rise < 99 ? 9.0 : width - 30.0, 10}, {width - 6.0, 10 + rise}}}, width);
    const Stripe expected = FindIn(image);
    ASSERT_GT(expected.samples.size(), 130U);
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      const Stripe stripe = FindIn(image);
      ASSERT_EQ(stripe.samples.size(), expected.samples.size());
      for (std::size_t i = 0; i < stripe.samples.size(); ++i) {
        ASSERT_NEAR(stripe.samples[i].x, expected.samples[i].x, 1e-3);
        ASSERT_NEAR(stripe.samples[i].y, expected.samples[i].y, 1e-3);
      }
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

}  // namespace
}  // namespace stria
