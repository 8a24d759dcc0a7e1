#include "daemon/capture/laser_sight.h"

#include <gmock/gmock.h>

#include <random>

#include "drivers/sim/renderer.h"
#include "drivers/sim/stock.h"

namespace stria {
namespace {

struct Room {
  const char* name;
  double light;
  double flicker;
};

void PrintTo(const Room& room, std::ostream* out) { *out << room.name; }

LaserFinding Alone(const LaserPictures& pictures) { return Weigh(std::array{LookForLaser(pictures)}); }

// One camera over the block, on a printed plate. It sees the middle of the stock camera's view, to save time.
class LaserInRoom : public testing::TestWithParam<Room> {
 protected:
  static Renderer RendererOf(const Vec3& shift_mm, double light = GetParam().light) {
    Scene scene = Shifted(StockScene("block"), shift_mm);
    scene.solids.back() = Plate(true);
    scene.room = {.level = light, .flicker = GetParam().flicker};
    RigCamera camera = StockRig().cameras[0];
    camera.lens.width = 240;
    camera.lens.height = 320;
    camera.lens.cx -= 200;
    camera.lens.cy -= 80;
    return {PosedCamera(camera.lens, *camera.camera_from_world), scene, {.edge_samples = 3}};
  }

  double SomePulse() { return std::uniform_real_distribution(1640.0, 1740.0)(random_); }
  Image Dark() { return renderer_.RenderLaserOff(random_()); }
  Image Lit(double pulse_us, double power = 1.0) {
    Beam beam = StockLaser().At(pulse_us);
    beam.peak *= power;
    return renderer_.Render(beam, random_());
  }
  // With a hand across the lower half of the picture.
  static Image Hidden(Image image) {
    std::fill(image.row(image.height() / 2), image.row(image.height()), static_cast<int>(GetParam().light / 2));
    return image;
  }

  std::mt19937 random_{1};
  Renderer renderer_ = RendererOf(Vec3::Zero());
};

TEST_P(LaserInRoom, OneThatStaysIsNeverOffAndOneThatGoesIsNeverLit) {
  const Image stale = RendererOf({9, 14, 0}).RenderLaserOff(1);
  for (int trial = 0; trial < 6; ++trial) {
    const double pulse_us = SomePulse();
    const Image lit = Lit(pulse_us);
    const Image off = Dark();
    const Image same = Lit(pulse_us);
    const Image jittered = Lit(pulse_us + 0.5 * (trial + 1));
    const Image turned = Lit(SomePulse());
    const Image dimmed = Lit(pulse_us, 0.3);
    const Image hidden = Hidden(same);
    const std::pair<std::string, Image> darks[] = {
        {"fresh", Dark()}, {"none", Image()}, {"stale", stale}, {"itself lit", Lit(pulse_us)}};
    for (const auto& [kind, dark] : darks) {
      SCOPED_TRACE(testing::Message() << "trial " << trial << ", dark picture " << kind);
      const auto finding = [&, &dark = dark](const Image& after, bool wary = false) {
        return Alone({dark.view(), lit.view(), after.view(), wary});
      };
      EXPECT_NE(finding(same), LaserFinding::kOff);
      EXPECT_NE(finding(jittered), LaserFinding::kOff);
      EXPECT_NE(finding(turned, true), LaserFinding::kOff);
      EXPECT_NE(finding(dimmed), LaserFinding::kOff);
      EXPECT_NE(finding(hidden), LaserFinding::kOff);
      EXPECT_NE(Alone({dark.view(), {}, same.view()}), LaserFinding::kOff);
      EXPECT_NE(finding(off), LaserFinding::kLit);
      if (kind != "fresh" && kind != "none") continue;
      EXPECT_EQ(finding(same), LaserFinding::kLit);
      EXPECT_EQ(finding(off), LaserFinding::kOff);
    }
  }
}

// The difference of two pictures of one stripe holds scraps of it, whose length varies widely with the seed.
TEST_P(LaserInRoom, SpeckleDoesNotPassForAStripeThatHasGone) {
  const Image dark = Dark();
  Image lit = Lit(1700);
  for (int trial = 0; trial < 40; ++trial) {
    Image after = Lit(1700);
    EXPECT_EQ(Alone({trial % 2 == 0 ? dark.view() : ImageView{}, lit.view(), after.view()}), LaserFinding::kLit)
        << trial;
    lit = std::move(after);
  }

  const Image black(lit.width(), lit.height());
  const auto sight = [&](const Image& before, const Image& after, bool repeats) {
    return LookForLaser({dark.view(), before.view(), after.view(), false, repeats});
  };
  EXPECT_EQ(sight(lit, lit, true), LaserSight::kCannotTell) << "frozen on the stripe";
  EXPECT_EQ(sight(dark, dark, true), LaserSight::kCannotTell) << "frozen before it";
  EXPECT_EQ(sight(lit, black, false), GetParam().light > 0 ? LaserSight::kCannotTell : LaserSight::kGone) << "covered";
}

TEST_P(LaserInRoom, ALampThatComesOnOverPrintIsNoStuckLaser) {
  const Image dark = Dark();
  const Image lit = Lit(1700);
  const Image after = RendererOf(Vec3::Zero(), 200).RenderLaserOff(1);
  EXPECT_NE(Alone({dark.view(), lit.view(), after.view()}), LaserFinding::kLit);
  EXPECT_NE(Alone({dark.view(), {}, after.view()}), LaserFinding::kLit);
}

INSTANTIATE_TEST_SUITE_P(, LaserInRoom,
                         testing::Values(Room{"Dark", 0, 0}, Room{"Lit", 100, 0}, Room{"Flickering", 100, 0.2}),
                         testing::PrintToStringParamName());

TEST(LaserSight, NoCameraOutvotesOneThatMayBeSeeingTheStripe) {
  using enum LaserSight;
  EXPECT_EQ(Weigh(std::array{kGone, kGone, kStillThere}), LaserFinding::kLit);
  EXPECT_EQ(Weigh(std::array{kGone, kPerhaps}), LaserFinding::kUnknown);
  EXPECT_EQ(Weigh(std::array{kGone, kUnchanged}), LaserFinding::kUnknown);
  EXPECT_EQ(Weigh(std::array{kNoStripe, kUnchanged}), LaserFinding::kLit);
  EXPECT_EQ(Weigh(std::array{kNoStripe, kCannotTell}), LaserFinding::kUnknown);
  EXPECT_EQ(Weigh(std::array{kGone, kCannotTell}), LaserFinding::kOff);
  EXPECT_EQ(Weigh({}), LaserFinding::kUnknown);
}

}  // namespace
}  // namespace stria
