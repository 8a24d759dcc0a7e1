#include "core/stripe/flanks.h"

#include <algorithm>
#include <cmath>

#include "core/stripe/section_reader.h"
#include "core/stripe/track.h"

namespace stria {
namespace {

constexpr int kTrackSamples = 12;

// The rows or columns that cut a straight track, counted inwards from beyond its end.
class Ladder {
 public:
  Ladder(const LaserSignal& signal, const Track& track, int beyond)
      : signal_(signal), track_(track), along_row_(std::abs(track.dy) >= std::abs(track.dx)) {
    const float step = along_row_ ? track.dy : track.dx;
    const float tip = along_row_ ? track.Y(0.0F) : track.X(0.0F);
    inward_ = step > 0.0F ? 1 : -1;
    first_line_ = static_cast<int>(std::lround(tip)) - inward_ * beyond;
    first = (static_cast<float>(first_line_) - tip) / step;
    pace = 1.0F / std::abs(step);
  }

  [[nodiscard]] float Centre(int rung) const {
    const float index = first + pace * static_cast<float>(rung);
    return along_row_ ? track_.X(index) : track_.Y(index);
  }
  [[nodiscard]] float Light(int rung, int at) const {
    const int line = first_line_ + inward_ * rung;
    return along_row_ ? signal_.Light(at, line) : signal_.Light(line, at);
  }

  float first;
  float pace;

 private:
  const LaserSignal& signal_;
  const Track& track_;
  bool along_row_;
  int first_line_;
  int inward_;
};

// The pixels of some sections that the sensor has clipped.
struct ClippedCore {
  ClippedCore(const LaserSignal& signal, std::span<const StripeSample> samples) {
    const ImageView& clipping = signal.laser_channel.empty() ? signal.image : signal.laser_channel;
    for (const StripeSample& sample : samples) {
      const int middle = NearestPixel(Across(sample));
      const int half = static_cast<int>(2.0F * sample.width_px);
      const int last = std::min(middle + half, (sample.along_row ? clipping.width : clipping.height) - 1);
      for (int at = std::max(0, middle - half); sample.saturated && at <= last; ++at) {
        const auto [x, y] = sample.along_row ? std::pair(at, LineOf(sample)) : std::pair(LineOf(sample), at);
        const float clipped = clipping.row(y)[x] >= kClipLevel ? 1.0F : 0.0F;
        pixels += clipped;
        energy += clipped * signal.Light(x, y);
      }
    }
  }

  float pixels = 0.0F;
  float energy = 0.0F;
};

// The first two pixels of one flank that lie far enough from the centre.
struct FlankPixels {
  float offset_px;  // Of the inner.
  float inner;
  float outer;
};

}  // namespace

std::optional<Flanks> FadeOfFlanks(const LaserSignal& signal, std::span<const StripeSample> zone, int sound) {
  const int end = std::min<int>(sound + kTrackSamples, static_cast<int>(zone.size()));
  if (end - sound < 3) return std::nullopt;
  const Track track(zone, sound, end);
  if (track.Pace() < 0.5F) return std::nullopt;
  // Flanks are chosen by place, where the light is about half of what clips. The first unclipped pixels would be those
  // that speckle has darkened.
  const std::span plateau = zone.subspan(sound, end - sound);
  const auto sections = static_cast<float>(plateau.size());
  float full_px = 0.0F;  // How wide a band at the clipping level would hold the light.
  float width_px = 0.0F;
  float energy = 0.0F;
  for (const StripeSample& sample : plateau) {
    const float unlit =
        signal.gain * static_cast<float>(signal.background.row(NearestPixel(sample.y))[NearestPixel(sample.x)]);
    full_px += sample.energy / std::max(20.0F, kClipLevel - unlit) / sections;
    width_px += sample.width_px / sections;
    energy += sample.energy;
  }
  const ClippedCore core(signal, plateau);
  // The pixel that is taken lies up to one further out.
  const float reach_px = std::max(0.48F * full_px, 0.6F * core.pixels / sections) - 0.25F;
  const Ladder ladder(signal, track, std::min(6, 2 + static_cast<int>(0.5F * reach_px)));
  const int count =
      std::min(kEndZone, static_cast<int>((static_cast<float>(zone.size()) - ladder.first) / ladder.pace));

  std::array<std::array<FlankPixels, kEndZone>, 2> flanks;
  float offsets_px = 0.0F;
  float inners = 0.0F;
  float outers = 0.0F;
  float base = 0.0F;
  const int half = HalfWindow(width_px + 0.4F);
  for (int rung = 0; rung < count; ++rung) {
    const float centre = ladder.Centre(rung);
    const int middle = NearestPixel(std::max(0.0F, centre));
    base += std::min(ladder.Light(rung, middle - half), ladder.Light(rung, middle + half)) + 0.56F * signal.noise;
    for (const int side : {0, 1}) {
      const int at = static_cast<int>(side == 0 ? std::floor(centre - reach_px) : std::ceil(centre + reach_px));
      flanks[side][rung] = {std::abs(static_cast<float>(at) - centre), ladder.Light(rung, at),
                            ladder.Light(rung, at + 2 * side - 1)};
    }
  }
  base /= static_cast<float>(count);
  for (auto& flank : flanks) {
    for (FlankPixels& pixels : std::span(flank).first(count)) {
      pixels.inner -= base;
      pixels.outer -= base;
      offsets_px += pixels.outer * (pixels.offset_px + 0.5F);
      inners += pixels.inner;
      outers += pixels.outer;
    }
  }
  if (count < 4 || outers < 2.0F * signal.noise || inners < 1.05F * outers || offsets_px <= 0.0F) return std::nullopt;
  // The logarithm of a Gaussian falls by u/σ² a pixel at offset u, which gives σ.
  const float per_px2 = 0.5F * std::log(inners / outers) * outers / offsets_px;
  const float step = outers / inners;
  const float slope = ladder.Centre(1) - ladder.Centre(0);
  const float lead = ladder.pace * offsets_px / outers * slope / (1.0F + slope * slope);
  std::array<Fade, 2> fades;
  for (const int side : {0, 1}) {
    fades[side] = {{}, count, ladder.first, ladder.pace, side == 0 ? -lead : lead};
    for (int rung = 0; rung < count; ++rung) {
      const FlankPixels& pixels = flanks[side][rung];
      const float excess_px2 = pixels.offset_px * pixels.offset_px - reach_px * reach_px;
      fades[side].energies[rung] =
          (pixels.inner + pixels.outer) / (1.0F + step) * std::exp(std::min(5.0F, per_px2 * excess_px2));
    }
  }
  // For a Gaussian of up to four times the clipping level, this is right to a twentieth of what it restores.
  const float odds = core.energy / std::max(0.05F * energy, energy - core.energy);
  return Flanks{fades, 1.0F + 0.105F * odds * odds};
}

}  // namespace stria
