#include "core/stripe/ends.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/stripe/section_reader.h"

namespace stria {
namespace {

constexpr int kEndZone = 40;
constexpr int kPlateau = 8;

// Proportional to the inverse of the normal distribution, by Tukey's approximation.
float Probit(float fraction) {
  const float held = std::clamp(fraction, 0.02F, 0.95F);
  return std::pow(held, 0.14F) - std::pow(1.0F - held, 0.14F);
}

// The unclipped pixels nearest to a section's clipped core, the inner and the outer on each side.
struct Flanks {
  bool Read(const LaserSignal& signal, const StripeSample& sample, float least_offset_px) {
    const int line = LineOf(sample);
    const int middle = NearestPixel(Across(sample));
    const int half = HalfWindow(sample.width_px + 0.4F);
    const int first = std::max(0, middle - half);
    const int last = std::min(middle + half, (sample.along_row ? signal.image.width : signal.image.height) - 1);
    const auto light = [&](int at) { return sample.along_row ? signal.Light(at, line) : signal.Light(line, at); };
    const ImageView& clipping = signal.laser_channel.empty() ? signal.image : signal.laser_channel;
    const auto grey = [&](int at) { return sample.along_row ? clipping.row(line)[at] : clipping.row(at)[line]; };
    const float base = 0.5F * std::min(light(first) + light(first + 1), light(last - 1) + light(last));
    for (const int side : {0, 1}) {
      const int outward = 2 * side - 1;
      int at = middle;
      while (static_cast<float>(outward) * (static_cast<float>(at) - Across(sample)) < least_offset_px) at += outward;
      while (at > first && at < last && grey(at) >= kClipLevel) at += outward;
      if (at <= first || at >= last) return false;
      offset_px[side] = std::abs(static_cast<float>(at) - Across(sample));
      inner[side] = light(at) - base;
      outer[side] = light(at + outward) - base;
    }
    return std::min(inner[0], inner[1]) > signal.noise;
  }

  std::array<float, 2> offset_px;
  std::array<float, 2> inner;
  std::array<float, 2> outer;
};

// Replaces the energy of each clipped section by that of the Gaussian through its flanks. The logarithm of a Gaussian
// falls by u/σ² a pixel at offset u, which gives σ.
void RestoreClipped(const LaserSignal& signal, std::span<StripeSample> zone) {
  std::array<Flanks, kEndZone> flanks;
  std::array<bool, kEndZone> known{};
  // Flanks are chosen by place. The first unclipped pixels would be those that speckle has darkened.
  float clipped_energy = 0.0F;
  float clipped_count = 0.0F;
  for (const StripeSample& sample : zone) {
    clipped_energy += sample.saturated ? sample.energy : 0.0F;
    clipped_count += sample.saturated ? 1.0F : 0.0F;
  }
  if (clipped_count == 0.0F) return;
  const float least_offset_px = 0.42F * clipped_energy / (clipped_count * kClipLevel);
  float offsets_px = 0.0F;
  float falls = 0.0F;
  for (std::size_t i = 0; i < zone.size(); ++i) {
    known[i] = zone[i].saturated && flanks[i].Read(signal, zone[i], least_offset_px);
    for (int side = 0; known[i] && side < 2; ++side) {
      const float outer = flanks[i].outer[side];
      if (outer < 2.0F * signal.noise) continue;
      const float weight = std::min(1.0F, outer / (20.0F * signal.noise));
      offsets_px += weight * (flanks[i].offset_px[side] + 0.5F);
      falls += weight * std::log(flanks[i].inner[side] / outer);
    }
  }
  if (falls <= 0.0F) return;
  const float variance_px2 = offsets_px / falls;
  for (std::size_t i = 0; i < zone.size(); ++i) {
    if (!known[i]) continue;
    const Flanks& flank = flanks[i];
    const float squares_px2 = flank.offset_px[0] * flank.offset_px[0] + flank.offset_px[1] * flank.offset_px[1];
    const float peak =
        std::sqrt(flank.inner[0] * flank.inner[1]) * std::exp(std::min(5.0F, 0.25F * squares_px2 / variance_px2));
    zone[i].energy = std::max(zone[i].energy, peak * std::sqrt(6.2832F * variance_px2));
  }
}

// Replaces the energy of every section, clipped or not, by that of a band on each side of the clipped cores. All parts
// of a section fade in step, so the bands fade where the whole would have.
void WeighFlanks(const LaserSignal& signal, std::span<StripeSample> zone) {
  const ImageView& clipping = signal.laser_channel.empty() ? signal.image : signal.laser_channel;
  float clipped_px = 0.0F;
  for (const StripeSample& sample : zone) {
    const int line = LineOf(sample);
    const int middle = NearestPixel(Across(sample));
    const int half = HalfWindow(sample.width_px);
    const int last = std::min(middle + half, (sample.along_row ? clipping.width : clipping.height) - 1);
    for (int at = std::max(0, middle - half); sample.saturated && at <= last; ++at)
      clipped_px += (sample.along_row ? clipping.row(line)[at] : clipping.row(at)[line]) >= kClipLevel ? 1.0F : 0.0F;
  }
  const auto cores = static_cast<float>(std::ranges::count(zone, true, &StripeSample::saturated));
  const float band_px = 0.5F * clipped_px / cores + 0.6F;  // To the middle of a band that is one pixel wide.
  for (StripeSample& sample : zone) {
    const int line = LineOf(sample);
    const auto light = [&](int at) { return sample.along_row ? signal.Light(at, line) : signal.Light(line, at); };
    const auto between = [&](float at) {
      const float before = std::floor(at);
      return std::lerp(light(static_cast<int>(before)), light(static_cast<int>(before) + 1), at - before);
    };
    sample.energy = std::max(0.01F, between(Across(sample) - band_px) + between(Across(sample) + band_px));
  }
}

// A clipped core fades late, which would put the end too far out. RestoreClipped is the less noisy cure, but needs the
// faint outer flanks, which a lit surface drowns.
void UndoClipping(const LaserSignal& signal, std::span<StripeSample> zone) {
  constexpr int kLitSurface = kClipLevel / 8;
  const auto clipped_on_lit = std::ranges::count_if(zone, [&](const StripeSample& sample) {
    const int x = std::clamp(NearestPixel(sample.x), 0, signal.image.width - 1);
    const int y = std::clamp(NearestPixel(sample.y), 0, signal.image.height - 1);
    return sample.saturated && signal.background.row(y)[x] > kLitSurface;
  });
  4 * clipped_on_lit >= std::ssize(zone) ? WeighFlanks(signal, zone) : RestoreClipped(signal, zone);
}

}  // namespace

FadedEnd LocateEnd(const LaserSignal& signal, std::span<const StripeSample> samples, bool at_begin) {
  std::array<StripeSample, kEndZone> zone;  // From the outside in.
  const int count = std::min<int>(kEndZone, static_cast<int>(samples.size()));
  for (int i = 0; i < count; ++i) zone[i] = samples[at_begin ? i : samples.size() - 1 - i];
  UndoClipping(signal, std::span(zone).first(count));
  const auto energy = [&](int i) { return zone[std::min(i, count - 1)].energy; };

  // Glare can lead the trace on past the end, so the fall is looked for inside whatever is faint by comparison.
  const int blur = std::clamp(static_cast<int>(1.2F * zone[std::min(4, count - 1)].width_px + 1.0F), 2, 6);
  int half = 0;
  for (int i = 0; i < std::min(count / 2, 4 * blur); ++i) {
    if (energy(i) < 0.1F * std::min(energy(i + blur + 1), energy(i + blur + 2))) half = i + 1;
  }
  const int faint = half;
  float plateau = 0.0F;
  int fall = blur;
  for (;; ++half) {
    // An edge that crosses at a slant fades slowly, and takes as long inside the half-way point as outside it.
    int outside = 0;
    while (half - outside > faint && energy(half - outside - 1) > 0.2F * energy(half)) ++outside;
    fall = std::max(blur, 3 * outside / 2);
    const int from = std::min(half + fall + 1, count / 2 + (count > 2 * kPlateau ? count / 4 : 0));
    const int to = std::clamp(count == kEndZone ? count : count - blur - 1, from + 1, from + kPlateau);
    plateau = 0.0F;
    for (int i = from; i < to; ++i) plateau += energy(i) / static_cast<float>(to - from);
    // A change of colour further in must not count as the plateau.
    const float near = 0.5F * (energy(from) + energy(from + 1));
    if (plateau > 1.4F * near || plateau < 0.7F * near) plateau = near;
    if (energy(half) >= 0.5F * plateau || half >= count / 2) break;
  }
  const float outside = half > 0 ? energy(half - 1) : std::min(0.25F * plateau, signal.follow_level());
  const float inside_z = std::max(0.0F, Probit(energy(half) / plateau));
  const float outside_z = std::min(-1e-3F, Probit(outside / plateau));
  const int blurred = std::min(half + fall, std::max(half + 1, count / 2 - 1));
  return {static_cast<float>(half) - inside_z / (inside_z - outside_z), blurred};
}

}  // namespace stria
