#include "core/stripe/colour.h"

#include <algorithm>

namespace stria {
namespace {

constexpr int kClearColour = 20;
constexpr int kNearlyClipped = 250;

std::uint8_t Excess(std::uint8_t value, std::uint8_t over) { return (value > over ? value : over) - over; }

// The mean of 3 by 3 pixels. The outermost keep their own values.
void BlurInto(const Image& sharp, Image& blurred) {
  const ImageView view = sharp.view();
  blurred.Assign(view);
  const std::uint8_t* from = view.data;
  std::uint8_t* to = blurred.row(0);
  const std::ptrdiff_t down = view.stride;
  const std::ptrdiff_t end = (view.height - 1) * down - 1;
#pragma omp simd
  for (std::ptrdiff_t i = down + 1; i < end; ++i) {
    const auto three = [&](std::ptrdiff_t at) { return from[at - 1] + from[at] + from[at + 1]; };
    to[i] = static_cast<std::uint8_t>(static_cast<std::uint16_t>(three(i - down) + three(i) + three(i + down) + 4) / 9);
  }
}

}  // namespace

StripeColour ColourOfChange(const ImageView& image, const ImageView& laser_off) {
  constexpr int kClear = 24;
  constexpr int kChunk = 48;
  std::array<std::int64_t, 3> sums{};
  int lit = 0;
  int white = 0;
  for (int y = 0; y < image.height; y += 3) {
    for (int chunk = 0; chunk + kChunk <= 3 * image.width; chunk += kChunk) {
      const std::uint8_t* on = image.row(y) + chunk;
      const std::uint8_t* off = laser_off.row(y) + chunk;
      std::uint8_t clear = 0;
      for (int x = 0; x < kChunk; ++x) clear |= Excess(Excess(on[x], off[x]), kClear - 1);
      for (int x = 0; clear != 0 && x < kChunk; x += 6) {
        const std::array rise = {on[x] - off[x], on[x + 1] - off[x + 1], on[x + 2] - off[x + 2]};
        if (std::ranges::max(rise) < kClear) continue;
        for (int channel = 0; channel < 3; ++channel) sums[channel] += rise[channel];
        ++lit;
        if (std::max({on[x], on[x + 1], on[x + 2]}) >= kNearlyClipped && std::ranges::min(rise) >= kClear) ++white;
      }
    }
  }
  return {static_cast<int>(std::ranges::max_element(sums) - sums.begin()), white * 20 > lit};
}

// Fills `ridges_` with how far thin light of this colour stands out, and gives a score for all of it.
std::int64_t ColourGuesser::FindRidges(int channel) {
  const ImageView own = channels_[channel].view();
  const std::ptrdiff_t count = own.stride * own.height;
  const std::uint8_t* grey = own.data;
  const std::uint8_t* second = channels_[(channel + 1) % 3].row(0);
  const std::uint8_t* third = channels_[(channel + 2) % 3].row(0);
  tint_.Reshape(own.width, own.height);
  std::uint8_t* tint = tint_.row(0);
#pragma omp simd
  for (std::ptrdiff_t i = 0; i < count; ++i) tint[i] = Excess(grey[i], (second[i] + third[i] + 1) / 2);
  BlurInto(tint_, ridges_);
  morphology_.OpenWide(ridges_.view(), tint_);
  morphology_.OpenWide(own, wide_);
  std::int64_t score = 0;
  for (int y = 0; y < own.height; ++y) {
    std::uint8_t* ridges = ridges_.row(y);
    const std::uint8_t* wide_tint = tint_.row(y);
    const std::uint8_t* wide = wide_.row(y);
    grey = own.row(y);
    int squares = 0;
    // Only where the channel itself is a ridge, since a dark line on a coloured ground is no laser.
#pragma omp simd reduction(+ : squares)
    for (int x = 0; x < own.width; ++x) {
      const std::uint8_t ridge = Excess(ridges[x], wide_tint[x]);
      ridges[x] = Excess(grey[x], wide[x]) < kClearColour / 2 ? 0 : ridge;
      squares += Excess(ridges[x], kClearColour) * Excess(ridges[x], kClearColour);
    }
    score += squares;
  }
  return score;
}

std::optional<StripeColour> ColourGuesser::Guess(const ImageView& image) {
  for (int channel = 0; channel < 3; ++channel) ToGrey(image, channel, false, channels_[channel]);
  StripeColour colour;
  std::int64_t best_score = 0;
  for (int channel = 0; channel < 3; ++channel) {
    if (const std::int64_t score = FindRidges(channel); score > best_score) {
      best_score = score;
      best_ridges_.Assign(ridges_.view());
      colour.channel = channel;
    }
  }
  if (best_score == 0) return std::nullopt;

  const int count = image.width * image.height;
  std::uint8_t* ridges = best_ridges_.row(0);
  std::uint8_t most = 0;
#pragma omp simd reduction(max : most)
  for (int i = 0; i < count; ++i) most = ridges[i] > most ? ridges[i] : most;
  const auto least = static_cast<std::uint8_t>(std::max(kClearColour, most / 5));
#pragma omp simd
  for (int i = 0; i < count; ++i) ridges[i] = ridges[i] > least ? 1 : 0;
  morphology_.Dilate(best_ridges_.view(), 9, near_laser_);

  const std::uint8_t* near = near_laser_.row(0);
  const std::uint8_t* own = channels_[colour.channel].row(0);
  int near_count = 0;
  int clipped = 0;
#pragma omp simd reduction(+ : near_count, clipped)
  for (int i = 0; i < count; ++i) {
    near_count += near[i];
    clipped += near[i] & static_cast<int>(own[i] >= kNearlyClipped);
  }
  colour.white_core = clipped > near_count / 50;
  return colour;
}

}  // namespace stria
