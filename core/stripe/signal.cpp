#include "core/stripe/signal.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/stripe/seeds.h"

namespace stria {
namespace {

constexpr int kLitGrey = 7;
constexpr int kProbeSpots = 64;
constexpr int kProbeRun = 4;
constexpr int kProbes = kProbeSpots * kProbeRun;
using Probes = std::array<std::uint8_t, kProbes>;

// Short runs of pixels on a lattice that no line crosses often, in rows that the search mostly reads anyway.
int ProbeRow(const ImageView& image, int spot) {
  return spot * image.height / kProbeSpots / (kRowPeriod / 2) * (kRowPeriod / 2);
}

Probes Probe(const ImageView& image) {
  Probes values;
  const ImageView view = image;  // A copy, which stores of bytes cannot change.
  for (int spot = 0; spot < kProbeSpots; ++spot) {
    const int x = spot * 27 % kProbeSpots * (view.width - kProbeRun) / kProbeSpots;
    std::copy_n(view.row(ProbeRow(view, spot)) + x, kProbeRun, values.begin() + std::ptrdiff_t{spot} * kProbeRun);
  }
  return values;
}

// The least level that more than `fraction` of the values do not exceed. It tries small ones first.
int ByteQuantile(const Probes& values, float fraction) {
  const auto is_enough = [&](int level) {
    std::uint16_t count = 0;
    for (const std::uint8_t value : values) count += value <= static_cast<std::uint8_t>(level) ? 1 : 0;
    return static_cast<float>(count) > fraction * kProbes;
  };
  int level = 0;
  for (int step = is_enough(7) ? 4 : 128; step > 0; step /= 2) level += is_enough(level + step - 1) ? 0 : step;
  return level;
}

struct Match {
  float gain = 1.0F;
  float noise = 1.0F;
  float unexplained = 0.0F;  // The share of the image that the background does not account for.
};

// Fits image = gain × background, by ever tighter trimming.
Match MatchBackground(const Probes& image, const Probes& background) {
  Match match;
  int limit = 256;
  Probes gaps{};
  for (int round = 0; round < 3; ++round) {
    // The prior holds the gain at 1 in the dark, where there is nothing to scale.
    int above = 125;
    int below = 125;
    for (int i = 0; i < kProbes; ++i) {
      const int counts = static_cast<int>(gaps[i] < limit) & static_cast<int>(background[i] > 8);
      above += counts * image[i];
      below += counts * background[i];
    }
    match.gain = std::clamp(static_cast<float>(above) / static_cast<float>(below), 0.5F, 1.9F);
    const auto gain = static_cast<std::uint16_t>(std::lround(128.0F * match.gain));
    for (int i = 0; i < kProbes; ++i) {
      const auto scaled = static_cast<std::uint16_t>(background[i] * gain + 64);
      const auto gap = static_cast<std::int16_t>(image[i] - (scaled >> 7));
      gaps[i] = static_cast<std::uint8_t>(std::min<std::int16_t>(255, std::max<std::int16_t>(gap, -gap)));
    }
    limit = 3 + 3 * ByteQuantile(gaps, 0.75F);
    int squares = 0;
    int kept = 0;
    int black = 0;
    for (int i = 0; i < kProbes; ++i) {
      const std::uint8_t gap = gaps[i] < limit ? gaps[i] : 0;
      squares += gap * gap;
      kept += gaps[i] < limit ? 1 : 0;
      black += (image[i] | background[i]) == 0 ? 1 : 0;
    }
    // Pixels that are clipped to black show no noise.
    match.noise =
        std::max(0.5F, std::sqrt(static_cast<float>(squares) / static_cast<float>(std::max(8, kept - black))));
    match.unexplained = 1.0F - static_cast<float>(kept) / kProbes;
    if (std::abs(match.gain - 1.0F) < 0.004F) break;
  }
  return match;
}

// The sensor's noise, from neighbouring pixels.
float PixelNoise(const Probes& image) {
  Probes steps;
  Probes swapped;  // The halves of each run.
  for (int i = 0; i < kProbes; i += 2) std::copy_n(&image[i ^ 2], 2, &swapped[i]);
  for (int i = 0; i < kProbes; ++i) steps[i] = std::abs(image[i] - swapped[i]);
  return std::max(0.7F, (static_cast<float>(ByteQuantile(steps, 0.68F)) + 0.3F) / std::sqrt(2.0F));
}

}  // namespace

LaserSignal SignalMaker::Make(const ImageView& image, const ImageView& laser_off) {
  const bool has_off = !laser_off.empty() && laser_off.channels == image.channels;
  if (image.channels == 1) return FromGrey(image, has_off ? laser_off : ImageView{});
  const std::optional<StripeColour> colour = has_off ? ColourOfChange(image, laser_off) : guesser_.Guess(image);
  if (!colour) return FromGrey(ToGrey(image, 1, true, grey_), {});
  LaserSignal signal =
      FromGrey(ToGrey(image, colour->channel, colour->white_core, grey_),
               has_off ? ToGrey(laser_off, colour->channel, colour->white_core, grey_off_) : ImageView{});
  if (colour->white_core) signal.laser_channel = ToGrey(image, colour->channel, false, laser_channel_);
  if (has_off || signal.background.stride == 0) return signal;
  // Light of any other colour is background.
  const std::uint8_t* near_laser = guesser_.near_laser().data;
  const std::uint8_t* grey = grey_.row(0);
  std::uint8_t* background = background_.row(0);
  const int count = image.width * image.height;
#pragma omp simd
  for (int i = 0; i < count; ++i) background[i] += (near_laser[i] == 0 ? 1 : 0) * (grey[i] - background[i]);
  return signal;
}

LaserSignal SignalMaker::FromGrey(const ImageView& image, const ImageView& laser_off) {
  for (int spot = 0; spot < kProbeSpots; ++spot) {
    for (int x = 0; x < image.width; x += 64) __builtin_prefetch(image.row(ProbeRow(image, spot)) + x);
  }
  const Probes probes = Probe(image);
  const float pixel_noise = PixelNoise(probes);
  // A laser-off frame is of no use once the scene has moved.
  if (!laser_off.empty()) {
    const Match match = MatchBackground(probes, Probe(laser_off));
    if (match.unexplained < 0.2F && match.noise < 2.0F + 3.0F * pixel_noise) {
      return {image, laser_off, match.gain, match.noise, ByteQuantile(probes, 0.9F) > kLitGrey};
    }
  }
  const int level = ByteQuantile(probes, 0.5F);
  if (level < 24 && static_cast<float>(ByteQuantile(probes, 0.96F) - level) < 1.0F + 3.0F * pixel_noise) {
    background_.Reshape(image.width, 1);
    std::fill_n(background_.row(0), image.width, level);
    return {image, {background_.row(0), image.width, image.height, 1, 0}, 1.0F, pixel_noise};
  }
  // An opening lies under the noise's troughs, so it is lifted to the noise's middle.
  morphology_.OpenWide(image, background_, static_cast<int>(std::lround(2.5F * pixel_noise)));
  return {image, background_.view(), 1.0F, 1.5F * pixel_noise, true};
}

}  // namespace stria
