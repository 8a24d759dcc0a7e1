#include "core/stripe/slices.h"

#include <algorithm>
#include <array>

#include "core/base/statistics.h"

namespace stria {
namespace {

constexpr int kSmoothing = 2;      // Samples to each side.
constexpr int kShortestSlice = 5;  // An ordinary end fades within fewer samples,
constexpr int kShortestRamp = 4;   // and so does a change of colour.
constexpr float kWholeShare = 0.85F;
constexpr float kNarrowed = 0.9F;

}  // namespace

bool IsNarrow(std::span<const StripeSample> samples, float usual_width_px) {
  float total = 0.0F;
  float sum_px = 0.0F;
  for (const StripeSample& sample : samples) {
    total += sample.energy;
    sum_px += sample.energy * sample.width_px;
  }
  return sum_px < kNarrowed * usual_width_px * total;
}

float UsualWidthOf(std::span<const StripeSample> samples) {
  std::array<double, 48> widths_px;
  std::size_t count = 0;
  for (std::size_t i = 0; i < samples.size(); i += samples.size() / widths_px.size() + 1) {
    if (!samples[i].saturated) widths_px[count++] = samples[i].width_px;
  }
  return static_cast<float>(Median(std::span(widths_px).first(count)));
}

std::span<const Trace> SliceCutter::Cut(const Trace& trace, std::span<StripeSample> all, float usual_width_px) {
  parts_.assign(1, trace);
  const std::span<StripeSample> samples = all.subspan(trace.first, trace.count);
  const int count = static_cast<int>(samples.size());
  if (count < 3 * kShortestSlice) return parts_;
  energies_.resize(count);
  float* const sums = energies_.data();
  float most = 0.0F;
  for (int i = kSmoothing; i < count - kSmoothing; ++i) {
    const StripeSample* window = &samples[i - kSmoothing];
    sums[i] = window[0].energy + window[1].energy + window[2].energy + window[3].energy + window[4].energy;
    most = std::max(most, sums[i]);
  }
  std::fill_n(sums, kSmoothing, sums[kSmoothing]);
  std::fill_n(sums + count - kSmoothing, kSmoothing, sums[count - 1 - kSmoothing]);
  // The greatest of so many noisy sums overshoots by about a tenth.
  const float whole = 0.9F * most;

  for (int begin = 0, end = 0; begin < count; begin = end + 1) {
    while (begin < count && sums[begin] >= 0.45F * whole) ++begin;
    for (end = begin; end < count && sums[end] < 0.55F * whole;) ++end;
    if (end - begin < kShortestSlice || !IsNarrow(samples.subspan(begin, end - begin), usual_width_px)) continue;
    const auto ramp = [&](int from, int step) {
      int length = 0;
      for (int i = from; i >= 0 && i < count && energies_[i] < kWholeShare * whole; i += step) ++length;
      return length;
    };
    const int before = ramp(begin - 1, -1);
    const int after = ramp(end, 1);
    const auto on_print = [&](int i) { return i >= 0 && i < count && samples[i].doubt_px > 0.2F * usual_width_px; };
    if (on_print(begin - 1) || on_print(begin - 2) || on_print(end) || on_print(end + 1)) continue;
    for (int i = begin - before; i < end + after; ++i) {
      samples[i].doubt_px = std::max(samples[i].doubt_px, 1.5F * usual_width_px * (kWholeShare - energies_[i] / whole));
    }
    if (std::max(before, after) < kShortestRamp) continue;
    // On a side where the light comes back at once, it is an ordinary end, and needs its dim samples.
    const int rest = after < kShortestRamp && end < count ? end - kShortestRamp : end;
    const int kept = before < kShortestRamp && begin > 0 ? begin + kShortestRamp : begin;
    Trace& last = parts_.back();
    last.count = std::max(trace.first + kept, last.first) - last.first;
    last.end = kept == begin ? TraceStop::kSliced : TraceStop::kFaded;
    parts_.push_back(
        {trace.first + rest, trace.count - rest, rest == end ? TraceStop::kSliced : TraceStop::kFaded, trace.end});
  }
  return parts_;
}

}  // namespace stria
