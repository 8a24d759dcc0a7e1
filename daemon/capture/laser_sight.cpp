#include "daemon/capture/laser_sight.h"

#include <algorithm>
#include <cmath>

#include "core/stripe/stripe.h"
#include "daemon/capture/pictures.h"

// The difference of two pictures is no proof that a line has gone: speckle changes from frame to frame, so a stripe
// that stays leaves scraps of itself in the difference, of any length. Each line is therefore looked up in the other
// picture, and counts as gone only where nothing of it stands there.
namespace stria {
namespace {

constexpr int kSpecksPx = 12;
constexpr int kLinePx = 48;
constexpr int kStretchPx = 8;  // Enough to average speckle.
constexpr double kDarkRoomLevel = 8.0;

double LevelAt(const ImageView& image, int x, int y) {
  const std::uint8_t* pixel = image.row(std::clamp(y, 0, image.height - 1)) +
                              std::ptrdiff_t{std::clamp(x, 0, image.width - 1)} * image.channels;
  return *std::max_element(pixel, pixel + image.channels);
}

// A picture's mean grey levels along a stretch of line.
struct Ridge {
  double height = 0.0;  // Above the ground.
  double ground = 0.0;  // The brighter side.
};

Ridge RidgeAlong(const ImageView& image, std::span<const StripeSample> stretch) {
  double centre = 0.0;
  double before = 0.0;
  double beyond = 0.0;
  for (const StripeSample& sample : stretch) {
    const auto across = [&](float px) {
      return LevelAt(image, static_cast<int>(std::lround(sample.x + (sample.along_row ? px : 0.0F))),
                     static_cast<int>(std::lround(sample.y + (sample.along_row ? 0.0F : px))));
    };
    const float reach_px = 3.0F * sample.width_px + 3.0F;
    centre += across(0.0F);
    before += across(-reach_px);
    beyond += across(reach_px);
  }
  const auto count = static_cast<double>(stretch.size());
  return {(centre - std::max(before, beyond)) / count, std::max(before, beyond) / count};
}

// How much of the lines of one picture another lacks.
struct Loss {
  int faded_px = 0;     // It has under half their height.
  int erased_px = 0;    // It has next to nothing of them, and the same ground: nothing has been put over them.
  bool partly = false;  // It has a good part of some line, and lacks another part.
};

Loss LossOf(const Stripe& lines, const ImageView& image, const ImageView& other) {
  const double flicker = (GreyLevel(other) + 1.0) / (GreyLevel(image) + 1.0);
  Loss loss;
  for (const StripeChain& chain : lines.chains) {
    int lost_px = 0;
    int kept_px = 0;
    for (std::uint32_t first = chain.begin; first + kStretchPx <= chain.end; first += kStretchPx) {
      const auto stretch = std::span(lines.samples).subspan(first, kStretchPx);
      const Ridge was = RidgeAlong(image, stretch);
      const Ridge is = RidgeAlong(other, stretch);
      if (was.height <= 0.0) continue;
      const double left = is.height / was.height;
      const bool same_ground = std::abs(is.ground - flicker * was.ground) < 4.0 + 0.15 * was.ground;
      lost_px += left < 0.2 ? kStretchPx : 0;
      kept_px += left < 0.5 ? 0 : kStretchPx;
      loss.faded_px += left < 0.5 ? kStretchPx : 0;
      loss.erased_px += left < 0.1 && same_ground ? kStretchPx : 0;
    }
    loss.partly = loss.partly || std::min(lost_px, kept_px) > 2 * kSpecksPx;
  }
  return loss;
}

LaserSight Compare(ImageView dark, const ImageView& lit, const ImageView& after, bool wary) {
  StripeFinder finder;
  Stripe stripe;
  const auto lines = [&](const ImageView& image, const ImageView& background) -> const Stripe& {
    finder.Find(image, background, {}, stripe);
    return stripe;
  };
  const auto length_px = [&](const ImageView& image, const ImageView& background) {
    return std::ssize(lines(image, background).samples);
  };

  // A line that was in the dark picture and has faded since may be the laser's.
  if (!dark.empty() && LossOf(lines(dark, after), dark, after).faded_px >= kSpecksPx) dark = {};
  const auto left_px = length_px(after, dark);
  if (left_px < kSpecksPx) {
    if (!lit.empty() && LossOf(lines(lit, dark), lit, after).faded_px >= kLinePx) return LaserSight::kGone;
    // The laser may have been lit in the dark picture too.
    return dark.empty() || length_px(after, {}) < kSpecksPx ? LaserSight::kNoStripe : LaserSight::kCannotTell;
  }

  // What is left is the stripe, or print, or a part that has come since the dark picture.
  const bool shines = left_px >= kLinePx && GreyLevel(after) < kDarkRoomLevel;
  if (shines && !dark.empty()) return LaserSight::kStillThere;
  if (lit.empty()) return LaserSight::kPerhaps;
  const Loss vanished = LossOf(lines(lit, after), lit, after);
  const int appeared_px = LossOf(lines(after, lit), after, lit).faded_px;
  // A lamp has come on, or a new part has come.
  if (appeared_px > vanished.faded_px + vanished.faded_px / 2 + kLinePx) return LaserSight::kPerhaps;
  // What merely moves, be it a part or the stripe, appears as much as it vanishes.
  if (vanished.faded_px - appeared_px < kLinePx) return dark.empty() ? LaserSight::kUnchanged : LaserSight::kStillThere;
  // A stripe that has turned onto a printed line only brightens it.
  const bool replaced =
      wary ? length_px(after, lit) >= kSpecksPx : appeared_px >= std::max(kSpecksPx, vanished.erased_px / 4);
  const bool gone = vanished.erased_px >= std::max(kLinePx, vanished.faded_px / 2) && !replaced && !shines &&
                    !LossOf(lines(lit, dark), lit, after).partly;
  return gone ? LaserSight::kGone : LaserSight::kPerhaps;
}

}  // namespace

LaserSight LookForLaser(const LaserPictures& pictures) {
  const ImageView& after = pictures.after;
  const ImageView dark = SameShape(pictures.dark, after) ? pictures.dark : ImageView{};
  const ImageView lit = SameShape(pictures.lit, after) ? pictures.lit : ImageView{};
  const LaserSight sight = Compare(dark, lit, after, pictures.wary);
  // A frozen camera shows the past. That counts only if the stripe had gone by then.
  if (pictures.repeats && sight != LaserSight::kGone) return LaserSight::kCannotTell;
  // One that has been covered since loses its background along with the stripe.
  const bool covered = !lit.empty() && GreyLevel(after) + 5.0 < 0.5 * GreyLevel(lit);
  return covered && sight <= LaserSight::kGone ? LaserSight::kCannotTell : sight;
}

LaserFinding Weigh(std::span<const LaserSight> sights) {
  const LaserSight most = sights.empty() ? LaserSight::kCannotTell : std::ranges::max(sights);
  if (most == LaserSight::kNoStripe || most == LaserSight::kGone) return LaserFinding::kOff;
  // If another saw the stripe go, the one that sees no change may have only print in view.
  const bool disputed = most == LaserSight::kUnchanged && std::ranges::count(sights, LaserSight::kGone) > 0;
  return most >= LaserSight::kUnchanged && !disputed ? LaserFinding::kLit : LaserFinding::kUnknown;
}

}  // namespace stria
