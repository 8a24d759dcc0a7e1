#include "core/stripe/sections.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/stripe/sections.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stria::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kBatchLines>;
using Ints = hn::RebindToSigned<Floats>;
using Lanes = hn::Vec<Floats>;

constexpr int kMostPixels = 2 * HalfWindow(kMaxStripeWidthPx) + 1;

// The pixels that each line reads: `count` of them, from its own `first`.
struct Windows {
  alignas(64) std::array<std::int32_t, kBatchLines> first;
  std::array<float, kBatchLines> expected;  // The stripe's place, in pixels from the first.
  int count;
  int length;  // Of a whole line.
};

// Those pixels, by their place in the window and then by line. There is room for the windows to lie at a slope.
struct Strip {
  alignas(64) std::uint8_t at[kMostPixels + 2 * kBatchLines + 1][kBatchLines];
};

HWY_INLINE Lanes All(float value) { return hn::Set(Floats(), value); }

HWY_INLINE Lanes Planned(const SectionPlan& plan, std::size_t lane) {
  return hn::MulAdd(hn::Add(hn::Iota(Floats(), 0.0F), All(static_cast<float>(lane))), All(plan.slope),
                    All(plan.across));
}

HWY_INLINE void PlaceWindows(const ImageView& image, const SectionPlan& plan, Windows& windows) {
  const Floats floats;
  const Ints ints;
  const int half = HalfWindow(plan.width_px);
  windows.length = plan.along_row ? image.width : image.height;
  windows.count = std::min(windows.length, 2 * half + 1);
  for (std::size_t lane = 0; lane < kBatchLines; lane += hn::Lanes(floats)) {
    const Lanes across = hn::Add(Planned(plan, lane), All(0.5F));
    const auto middle = hn::Clamp(hn::ConvertTo(ints, across), hn::Zero(ints), hn::Set(ints, windows.length - 1));
    const auto first =
        hn::Clamp(hn::Sub(middle, hn::Set(ints, half)), hn::Zero(ints), hn::Set(ints, windows.length - windows.count));
    hn::Store(first, ints, &windows.first[lane]);
    hn::Store(hn::ConvertTo(floats, hn::Sub(middle, first)), floats, &windows.expected[lane]);
  }
}

#if HWY_TARGET != HWY_SCALAR
using Bytes = hn::FixedTag<std::uint8_t, kBatchLines>;

// Four perfect shuffles transpose a square of 16 bytes.
HWY_INLINE void CutRows(const ImageView& image, int first_line, const Windows& windows, Strip& strip) {
  const Bytes bytes;
  for (int done = 0; done < windows.count; done += kBatchLines) {
    alignas(64) std::uint8_t square[2][kBatchLines][kBatchLines];
#pragma GCC unroll 16
    for (int i = 0; i < kBatchLines; ++i) {
      hn::Store(hn::LoadU(bytes, image.row(first_line + i) + windows.first[i] + done), bytes, square[0][i]);
    }
#pragma GCC unroll 4
    for (int round = 0; round < 4; ++round) {
      const auto* from = square[round & 1];
      auto* to = round == 3 ? &strip.at[done] : square[~round & 1];
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kBatchLines / 2; ++i) {
        const auto upper = hn::Load(bytes, from[i]);
        const auto lower = hn::Load(bytes, from[i + kBatchLines / 2]);
        hn::Store(hn::InterleaveLower(bytes, upper, lower), bytes, to[2 * i]);
        hn::Store(hn::InterleaveUpper(bytes, upper, lower), bytes, to[2 * i + 1]);
      }
    }
  }
}

// Reads the rows that any window needs, and slides each column up to its own, by one power of two at a time.
HWY_INLINE void CutColumns(const ImageView& image, int first_line, const Windows& windows, Strip& strip) {
  const Bytes bytes;
  const auto [top, lowest] = std::minmax(windows.first.front(), windows.first.back());
  const int rows = lowest - top + windows.count;
  for (int i = 0; i < rows; ++i) hn::Store(hn::LoadU(bytes, image.row(top + i) + first_line), bytes, strip.at[i]);
  if (top == lowest) return;
  alignas(16) std::uint8_t slides[kBatchLines];
  for (int i = 0; i < kBatchLines; ++i) slides[i] = static_cast<std::uint8_t>(windows.first[i] - top);
  for (int step = 1; step <= lowest - top; step *= 2) {
    const auto slides_now = hn::TestBit(hn::Load(bytes, slides), hn::Set(bytes, static_cast<std::uint8_t>(step)));
    for (int i = 0; i + step < rows; ++i) {
      hn::Store(hn::IfThenElse(slides_now, hn::Load(bytes, strip.at[i + step]), hn::Load(bytes, strip.at[i])), bytes,
                strip.at[i]);
    }
  }
}
#endif

HWY_NOINLINE void Cut(const ImageView& whole, const SectionPlan& plan, const Windows& windows, Strip& strip) {
  const ImageView image = whole;  // A copy, which stores of bytes cannot change.
#if HWY_TARGET != HWY_SCALAR
  if (!plan.along_row) return CutColumns(image, plan.first_line, windows, strip);
  const int read = (windows.count + kBatchLines - 1) / kBatchLines * kBatchLines;
  if (std::max(windows.first.front(), windows.first.back()) + read <= image.width) {
    return CutRows(image, plan.first_line, windows, strip);
  }
#endif
  for (int lane = 0; lane < kBatchLines; ++lane) {
    const int line = plan.first_line + lane;
    for (int i = 0, at = windows.first[lane]; i < windows.count; ++i, ++at) {
      strip.at[i][lane] = plan.along_row ? image.row(line)[at] : image.row(at)[line];
    }
  }
}

HWY_INLINE Lanes Grey(const Strip& strip, int index, std::size_t lane) {
  const hn::Rebind<std::uint8_t, Floats> bytes;
  return hn::ConvertTo(Floats(), hn::PromoteTo(Ints(), hn::LoadU(bytes, &strip.at[index][lane])));
}

// One vector's worth of the lines.
struct Lines {
  [[nodiscard]] Lanes Unlit(int index) const { return Grey(unlit, index, lane); }
  [[nodiscard]] Lanes Light(int index) const { return hn::NegMulAdd(All(gain), Unlit(index), Grey(lit, index, lane)); }

  const Strip& lit;
  const Strip& unlit;
  const Strip& clipping;
  float gain;
  std::size_t lane;
};

// The brightest pixel near where the stripe was expected. Over all lanes, it lies from `from` to `to`.
struct Peak {
  Lanes index;
  Lanes light;
  Lanes unlit;
  Lanes grey;
  int from;
  int to;
};

HWY_INLINE Peak FindPeak(const Lines& lines, const Windows& windows, float width_px) {
  const int reach = static_cast<int>(1.0F + 0.8F * width_px);
  const auto [least, most] = std::minmax(windows.expected.front(), windows.expected.back());
  const Lanes expected = hn::Load(Floats(), &windows.expected[lines.lane]);
  Peak peak{expected,
            All(-1e9F),
            All(0.0F),
            All(0.0F),
            std::max(0, static_cast<int>(least) - reach),
            std::min(windows.count - 1, static_cast<int>(most) + reach)};
  Lanes index = All(static_cast<float>(peak.from));
  for (int i = peak.from; i <= peak.to; ++i, index = hn::Add(index, All(1.0F))) {
    const Lanes light = lines.Light(i);
    const auto better =
        hn::And(hn::Gt(light, peak.light), hn::Le(hn::AbsDiff(index, expected), All(static_cast<float>(reach))));
    peak.index = hn::IfThenElse(better, index, peak.index);
    peak.light = hn::IfThenElse(better, light, peak.light);
    peak.unlit = hn::IfThenElse(better, lines.Unlit(i), peak.unlit);
    peak.grey = hn::IfThenElse(better, Grey(lines.clipping, i, lines.lane), peak.grey);
  }
  return peak;
}

// A stripe reaches out to the floor, or to a valley between it and a neighbour.
struct Bounds {
  Lanes floor;
  Lanes valley;
  Lanes rise;  // Out of a valley.
};

// One side of the stripe. The sums are of its light above the floor, times powers of the distance from the peak.
struct Flank {
  Lanes pixels;
  Lanes sum;
  Lanes first_moment;
  Lanes second_moment;
  Lanes unlit;  // Under its last pixel.
};

template <int kStep>
HWY_INLINE Flank WalkFlank(const Lines& lines, const Peak& peak, const Bounds& bounds, int count) {
  Flank flank{All(0.0F), All(0.0F), All(0.0F), All(0.0F), peak.unlit};
  const int start = kStep > 0 ? peak.from : peak.to;
  Lanes offset = hn::Mul(hn::Sub(All(static_cast<float>(start)), peak.index), All(kStep));
  Lanes before = lines.Light(start);
  auto inside = hn::FirstN(Floats(), 0);
  for (int i = start + kStep; i >= 0 && i < count; i += kStep) {
    const Lanes light = lines.Light(i);
    const auto goes_on = hn::And(hn::Gt(light, bounds.floor),
                                 hn::Or(hn::Gt(before, bounds.valley), hn::Lt(light, hn::Add(before, bounds.rise))));
    inside = hn::And(hn::Or(inside, hn::Eq(offset, All(0.0F))), goes_on);
    offset = hn::Add(offset, All(1.0F));
    const Lanes weight = hn::IfThenElseZero(inside, hn::Sub(light, bounds.floor));
    const Lanes moment = hn::Mul(weight, offset);
    flank.pixels = hn::IfThenElse(inside, offset, flank.pixels);
    flank.sum = hn::Add(flank.sum, weight);
    flank.first_moment = hn::Add(flank.first_moment, moment);
    flank.second_moment = hn::MulAdd(moment, offset, flank.second_moment);
    flank.unlit = hn::IfThenElse(inside, lines.Unlit(i), flank.unlit);
    before = light;
  }
  return flank;
}

// Print that changes colour under the stripe pulls its centre towards the paler side. The unlit image shows that.
HWY_INLINE Lanes DoubtInWidths(Lanes near, Lanes under, Lanes far, float noise) {
  const Lanes contrast =
      hn::Sub(hn::Sub(hn::Max(under, hn::Max(near, far)), hn::Min(under, hn::Min(near, far))), All(3.0F * noise));
  return hn::IfThenElseZero(hn::Gt(under, All(15.0F)),
                            hn::Div(hn::ZeroIfNegative(contrast), hn::Add(under, hn::Add(near, far))));
}

HWY_INLINE void MeasureLines(const LaserSignal& signal, const Lines& lines, const Windows& windows,
                             const SectionPlan& plan, Sections& sections) {
  const Floats floats;
  const int last = windows.count - 1;
  const Peak peak = FindPeak(lines, windows, plan.width_px);
  // What is left of the background, from the darker end of the window.
  const Lanes base = hn::Mul(
      All(0.5F), hn::Min(hn::Add(lines.Light(0), lines.Light(1)), hn::Add(lines.Light(last - 1), lines.Light(last))));
  const Lanes height = hn::Sub(peak.light, base);
  const Lanes lift = hn::Max(All(0.5F * signal.noise), hn::Mul(All(0.03F), height));
  const Bounds bounds{hn::Add(base, lift), hn::MulAdd(All(0.4F), height, base),
                      hn::MulAdd(All(0.05F), height, All(2.0F * signal.noise))};
  const Flank left = WalkFlank<-1>(lines, peak, bounds, windows.count);
  const Flank right = WalkFlank<1>(lines, peak, bounds, windows.count);

  const Lanes sum = hn::Max(All(1e-3F), hn::Add(hn::Sub(height, lift), hn::Add(left.sum, right.sum)));
  const Lanes per_sum = hn::Div(All(1.0F), sum);
  const Lanes shift = hn::Mul(hn::Sub(right.first_moment, left.first_moment), per_sum);
  const Lanes width_px = hn::Sqrt(hn::ZeroIfNegative(
      hn::NegMulAdd(shift, shift, hn::Mul(hn::Add(left.second_moment, right.second_moment), per_sum))));
  const Lanes first = hn::ConvertTo(floats, hn::Load(Ints(), &windows.first[lines.lane]));
  const Lanes centre = hn::Add(hn::Add(first, peak.index), shift);
  hn::Store(centre, floats, &sections.centre[lines.lane]);
  // The darker of two ends lies under the background by about 0.4 of the noise.
  const Lanes pixels = hn::Add(hn::Add(left.pixels, right.pixels), All(1.0F));
  const Lanes energy = hn::MulAdd(hn::Sub(lift, All(0.4F * signal.noise)), pixels, sum);
  hn::Store(energy, floats, &sections.energy[lines.lane]);
  hn::Store(width_px, floats, &sections.width_px[lines.lane]);
  hn::Store(hn::Mul(width_px, DoubtInWidths(left.unlit, peak.unlit, right.unlit, signal.noise)), floats,
            &sections.doubt_px[lines.lane]);
  hn::Store(peak.grey, floats, &sections.peak[lines.lane]);

  const Lanes bright = hn::MulAdd(All(0.25F), height, base);
  const auto spills_left = hn::And(hn::Eq(left.pixels, peak.index), hn::Gt(lines.Light(0), bright));
  const auto spills_right = hn::And(hn::Eq(hn::Add(peak.index, right.pixels), All(static_cast<float>(last))),
                                    hn::Gt(lines.Light(last), bright));
  const auto cut = hn::Or(hn::And(spills_left, hn::Eq(first, All(0.0F))),
                          hn::And(spills_right, hn::Eq(first, All(static_cast<float>(windows.length - 1 - last)))));
  const auto code = [](SectionStatus status) { return static_cast<float>(status); };
  const Lanes unseen = hn::IfThenElse(hn::Gt(base, All(signal.seed_level())), All(code(SectionStatus::kTooWide)),
                                      All(code(SectionStatus::kDark)));
  const Lanes seen =
      hn::IfThenElse(cut, All(code(SectionStatus::kBorder)),
                     hn::IfThenElse(hn::Or(spills_left, spills_right), All(code(SectionStatus::kTooWide)),
                                    All(code(SectionStatus::kFound))));
  const Lanes status = hn::IfThenElse(hn::Lt(height, All(signal.follow_level())), unseen, seen);
  hn::Store(hn::ConvertTo(Ints(), status), Ints(), reinterpret_cast<std::int32_t*>(&sections.status[lines.lane]));

  const auto in_place = hn::Lt(hn::AbsDiff(centre, Planned(plan, lines.lane)), All(0.4F + 0.3F * plan.width_px));
  const auto alike = hn::And(hn::Lt(hn::AbsDiff(width_px, All(1.1F * plan.width_px)), All(0.55F * plan.width_px)),
                             hn::Gt(energy, All(0.5F * plan.energy)));
  std::uint64_t bits = 0;
  hn::StoreMaskBits(floats, hn::And(hn::Eq(status, All(code(SectionStatus::kFound))), hn::And(in_place, alike)),
                    reinterpret_cast<std::uint8_t*>(&bits));
  sections.steady |= static_cast<std::uint32_t>(bits << lines.lane);
}

void MeasureInLanes(const LaserSignal& signal, const SectionPlan& plan, Sections& sections) {
  Windows windows;
  PlaceWindows(signal.image, plan, windows);
  Strip lit;
  Strip unlit;
  Strip clipping;
  Cut(signal.image, plan, windows, lit);
  Cut(signal.background, plan, windows, unlit);
  sections.steady = 0;
  const bool blended = !signal.laser_channel.empty();
  if (blended) Cut(signal.laser_channel, plan, windows, clipping);
  for (std::size_t lane = 0; lane < kBatchLines; lane += hn::Lanes(Floats())) {
    MeasureLines(signal, {lit, unlit, blended ? clipping : lit, signal.gain, lane}, windows, plan, sections);
  }
}

}  // namespace stria::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stria {

HWY_EXPORT(MeasureInLanes);

void MeasureSections(const LaserSignal& signal, const SectionPlan& plan, Sections& sections) {
  HWY_DYNAMIC_DISPATCH(MeasureInLanes)(signal, plan, sections);
}

}  // namespace stria
#endif
