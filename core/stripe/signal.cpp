#include "core/stripe/signal.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "core/base/image_mat.h"

namespace stria {
namespace {

constexpr int kProbeSpots = 64;
constexpr int kProbeRun = 4;
constexpr int kProbes = kProbeSpots * kProbeRun;
using Probes = std::array<std::uint8_t, kProbes>;

// Short runs of pixels on a lattice that no line crosses often, in rows that the search reads anyway.
int ProbeRow(const ImageView& image, int spot) { return (spot * image.height / kProbeSpots) & ~7; }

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
    const auto gain = static_cast<std::uint16_t>(128.0F * match.gain + 0.5F);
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
  for (int i = 0; i < kProbes; i += kProbeRun) {
    for (int j = 0; j < kProbeRun; ++j) steps[i + j] = std::abs(image[i + j] - image[i + (j ^ 2)]);
  }
  return std::max(0.7F, (static_cast<float>(ByteQuantile(steps, 0.68F)) + 0.3F) / std::sqrt(2.0F));
}

// Removes whatever is bright and thin.
void OpenWide(const cv::Mat& image, const cv::Mat& opened) {
  const int side = std::max(17, std::max(image.cols, image.rows) / 48) | 1;
  cv::morphologyEx(image, opened, cv::MORPH_OPEN, cv::getStructuringElement(cv::MORPH_RECT, {side, side}));
}

struct LaserColour {
  int channel = 2;
  bool white_core = false;  // It clips its own channel and spills into the others, which then show its centre.
};

LaserColour ColourOfChange(const ImageView& image, const ImageView& laser_off) {
  constexpr int kClear = 24;
  std::array<std::int64_t, 3> sums{};
  int lit = 0;
  int white = 0;
  for (int y = 0; y < image.height; y += 3) {
    const std::uint8_t* on = image.row(y);
    const std::uint8_t* off = laser_off.row(y);
    for (int x = 0; x < 3 * image.width; x += 9) {
      const std::array rise = {on[x] - off[x], on[x + 1] - off[x + 1], on[x + 2] - off[x + 2]};
      if (std::max({rise[0], rise[1], rise[2]}) < kClear) continue;
      for (int channel = 0; channel < 3; ++channel) sums[channel] += rise[channel];
      ++lit;
      const bool clipped = std::max({on[x], on[x + 1], on[x + 2]}) >= 250;
      if (clipped && std::min({rise[0], rise[1], rise[2]}) >= kClear) ++white;
    }
  }
  return {static_cast<int>(std::ranges::max_element(sums) - sums.begin()), white * 20 > lit};
}

ImageView ToGrey(const ImageView& image, const LaserColour& colour, Image& grey) {
  grey.Reshape(image.width, image.height);
  if (colour.white_core) {
    cv::Matx13f weights(0.25F, 0.25F, 0.25F);
    weights(colour.channel) = 0.5F;
    cv::transform(AsMat(image), AsMat(grey.view()), weights);
  } else {
    cv::extractChannel(AsMat(image), AsMat(grey.view()), colour.channel);
  }
  return grey.view();
}

}  // namespace

LaserSignal SignalMaker::Make(const ImageView& image, const ImageView& laser_off) {
  const bool has_off = !laser_off.empty() && laser_off.channels == image.channels;
  if (image.channels == 1) return FromGrey(image, has_off ? laser_off : ImageView{});
  if (!has_off) return FromColourAlone(image);
  const LaserColour colour = ColourOfChange(image, laser_off);
  LaserSignal signal = FromGrey(ToGrey(image, colour, grey_), ToGrey(laser_off, colour, grey_off_));
  if (colour.white_core) signal.laser_channel = ToGrey(image, {colour.channel, false}, laser_channel_);
  return signal;
}

LaserSignal SignalMaker::FromGrey(const ImageView& image, const ImageView& laser_off) {
  for (int spot = 0; spot < kProbeSpots; ++spot) PrefetchRow(image, ProbeRow(image, spot));
  const Probes probes = Probe(image);
  const float pixel_noise = PixelNoise(probes);
  // A laser-off frame is of no use once the scene has moved.
  if (!laser_off.empty()) {
    const Match match = MatchBackground(probes, Probe(laser_off));
    if (match.unexplained < 0.2F && match.noise < 2.0F + 3.0F * pixel_noise) {
      return {image, laser_off, match.gain, match.noise};
    }
  }
  const int level = ByteQuantile(probes, 0.5F);
  if (level < 24 && static_cast<float>(ByteQuantile(probes, 0.96F) - level) < 1.0F + 3.0F * pixel_noise) {
    background_.Reshape(image.width, 1);
    std::fill_n(background_.row(0), image.width, level);
    return {image, {background_.row(0), image.width, image.height, 1, 0}, 1.0F, pixel_noise};
  }
  // An opening lies under the noise's troughs, so it is lifted to the noise's middle.
  background_.Reshape(image.width, image.height);
  cv::Mat background = AsMat(background_.view());
  OpenWide(AsMat(image), background);
  background += cv::Scalar(2.5 * pixel_noise);
  return {image, background_.view(), 1.0F, 1.5F * pixel_noise};
}

// The laser is what is both thin and of one strong colour.
LaserSignal SignalMaker::FromColourAlone(const ImageView& image) {
  constexpr int kClearColour = 20;
  std::array<cv::Mat, 3> channels;
  cv::split(AsMat(image), channels.data());
  LaserColour colour;
  cv::Mat best_ridge;
  double best_score = 0.0;
  for (int channel = 0; channel < 3; ++channel) {
    cv::Mat ridge;
    cv::addWeighted(channels[(channel + 1) % 3], 0.5, channels[(channel + 2) % 3], 0.5, 0.0, ridge);
    cv::blur(channels[channel] - ridge, ridge, {3, 3});
    const cv::Mat wide(ridge.size(), CV_8U);
    OpenWide(ridge, wide);
    ridge -= wide;
    // Only where the channel itself is a ridge, since a dark line on a coloured ground is no laser.
    OpenWide(channels[channel], wide);
    ridge.setTo(0, channels[channel] - wide < 0.5 * kClearColour);
    const double score = cv::norm(cv::Mat(ridge - kClearColour), cv::NORM_L2SQR);
    if (score > best_score) std::tie(best_score, best_ridge, colour.channel) = std::tuple(score, ridge, channel);
  }
  if (best_ridge.empty()) return FromGrey(ToGrey(image, {1, true}, grey_), {});

  const cv::Mat& own = channels[colour.channel];
  cv::Mat near_laser;
  cv::dilate(best_ridge > std::max<double>(kClearColour, 0.2 * cv::norm(best_ridge, cv::NORM_INF)), near_laser,
             cv::getStructuringElement(cv::MORPH_RECT, {9, 9}));
  colour.white_core = cv::countNonZero((own >= 250) & near_laser) * 50 > cv::countNonZero(near_laser);
  LaserSignal signal = FromGrey(ToGrey(image, colour, grey_), {});
  if (colour.white_core) signal.laser_channel = ToGrey(image, {colour.channel, false}, laser_channel_);
  if (signal.background.stride != 0) AsMat(grey_.view()).copyTo(AsMat(background_.view()), ~near_laser);
  return signal;
}

}  // namespace stria
