#include "core/stripe/ends.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/base/units.h"
#include "core/stripe/flanks.h"

namespace stria {
namespace {

constexpr int kPlateau = 8;
constexpr float kMostRestored = 1.6F;  // Beyond this, a section clips even at half of its light.
constexpr float kEndSigmaPx = 0.12F;
constexpr float kClippedEndSigmaPx = 0.26F;

// Proportional to the inverse of the normal distribution, by Tukey's approximation.
float Probit(float fraction) {
  const float held = std::clamp(fraction, 0.02F, 0.95F);
  return std::pow(held, 0.14F) - std::pow(1.0F - held, 0.14F);
}

// Where the light has fallen to half. Up to `glare` lines may be faint before it. `faintest` is the most that the line
// beyond the first can hold.
FadedEnd FindHalf(const Fade& fade, int blur, int glare, float faintest) {
  const int count = fade.count;
  const auto energy = [&](int i) { return fade.energies[std::min(i, count - 1)]; };
  // Glare can lead the trace on past the end, so the fall is looked for inside whatever is faint by comparison.

  int half = 0;
  for (int i = 0; i < std::min(count / 2, glare); ++i) {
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
    plateau *= fade.restored;
    if (energy(half) >= 0.5F * plateau || half >= count / 2) break;
  }
  const float outside = half > 0 ? energy(half - 1) : std::min(0.25F * plateau, faintest);
  const float inside_z = std::max(0.0F, Probit(energy(half) / plateau));
  const float outside_z = std::min(-1e-3F, Probit(outside / plateau));
  const int blurred = std::min(half + fall, std::max(half + 1, count / 2 - 1));
  return {fade.first + fade.pace * (static_cast<float>(half) - inside_z / (inside_z - outside_z)),
          static_cast<int>(std::lround(fade.first + fade.pace * static_cast<float>(blurred)))};
}

// A flank may be dark for a long way in, and is noisy enough to dip after it has risen. None if other light lies along
// it beyond the end, as from the floor of a shallow pocket.
std::optional<FadedEnd> FindHalfOfFlank(const Fade& flank, int blur) {
  const std::span energies = std::span(flank.energies).first(flank.count);
  const float lit = 0.4F * std::reduce(energies.begin(), energies.end()) / static_cast<float>(flank.count);
  if (energies[0] + energies[1] > 1.5F * lit) return std::nullopt;
  const auto risen = std::ranges::adjacent_find(energies, [&](float a, float b) { return std::min(a, b) > lit; });
  FadedEnd end = FindHalf(flank, std::min(blur, 3), static_cast<int>(risen - energies.begin()), 0.0F);
  end.inset += flank.lead;
  return end;
}

// A clipped core fades late, which put `end` too far out.
FadedEnd RefineClipped(const LaserSignal& signal, std::span<const StripeSample> zone, Fade whole, int blur,
                       FadedEnd end) {
  // The centres of a broad stripe are dragged aside from far before a slanted edge, where its flanks' fall is then
  // found again from centres further in.
  const int most_blurred = std::max(end.blurred, whole.count / 2 - 1);
  for (int sound = std::min(end.blurred + blur, most_blurred);; sound = std::min(end.blurred + blur, most_blurred)) {
    const auto flanks = FadeOfFlanks(signal, zone, sound);
    if (!flanks) return {end.inset, end.blurred, std::max(end.sigma_px, kClippedEndSigmaPx)};
    const std::array sides = {FindHalfOfFlank(flanks->sides[0], blur), FindHalfOfFlank(flanks->sides[1], blur)};
    whole.restored = std::min(flanks->restored, kMostRestored);
    const FadedEnd core = FindHalf(whole, blur, 4 * blur, signal.follow_level());
    // One flank alone would be misled by a slanted edge.
    const bool both_show = sides[0] && sides[1];
    const FadedEnd left = both_show ? *sides[0] : core;
    const FadedEnd right = both_show ? *sides[1] : core;
    // Whole sections average more speckle, and follow a curved edge better. They count while half light is unclipped,
    // and the stripe is not so slanted that its end cuts them short instead of dimming them.
    const float share = 0.75F * std::clamp((kMostRestored - flanks->restored) / 0.3F, 0.0F, 1.0F) *
                        std::clamp(1.3F - std::abs(flanks->sides[0].lead), 0.0F, 1.0F);
    end.sigma_px = std::max(end.sigma_px, std::lerp(kClippedEndSigmaPx, kEndSigmaPx, share));
    end.inset = std::lerp(0.5F * (left.inset + right.inset), core.inset, share);
    end.blurred = std::min(std::max({end.blurred, left.blurred, right.blurred}), most_blurred);
    if (end.blurred <= sound) break;
  }
  return end;
}

}  // namespace

FadedEnd LocateEnd(const LaserSignal& signal, std::span<const StripeSample> samples, bool at_begin) {
  Fade whole;
  whole.count = std::min<int>(kEndZone, static_cast<int>(samples.size()));
  const auto sample = [&](int i) -> const StripeSample& { return samples[at_begin ? i : samples.size() - 1 - i]; };
  for (int i = 0; i < whole.count; ++i) whole.energies[i] = sample(i).energy;
  const int blur = std::clamp(static_cast<int>(1.2F * sample(std::min(4, whole.count - 1)).width_px + 1.0F), 2, 6);
  FadedEnd end = FindHalf(whole, blur, 4 * blur, signal.follow_level());
  // A faint stripe is lost in the noise before it has fallen to half.
  const StripeSample& inside = sample(std::min(end.blurred, whole.count - 1));
  const float faintness = std::min(1.0F, 2.5F * inside.width_px * signal.follow_level() / inside.energy);
  end.sigma_px = std::sqrt(Square(kEndSigmaPx) + Square(0.6F * faintness));

  int clipped = 0;
  const int plateau_end = std::min(whole.count, end.blurred + kPlateau);
  for (int i = 0; i < plateau_end; ++i) clipped += sample(i).saturated ? 1 : 0;
  if (clipped < 2) return end;
  std::array<StripeSample, kEndZone> zone;
  for (int i = 0; i < whole.count; ++i) zone[i] = sample(i);
  return RefineClipped(signal, std::span(zone).first(whole.count), whole, blur, end);
}

}  // namespace stria
