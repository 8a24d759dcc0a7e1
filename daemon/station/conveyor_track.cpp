#include "daemon/station/conveyor_track.h"

#include <algorithm>
#include <cmath>

#include "core/base/units.h"

namespace stria {

void ConveyorTrack::Report(Instant time, double position_mm) { samples_.push_back({time, position_mm}); }

std::optional<Instant> ConveyorTrack::last_report() const {
  return samples_.empty() ? std::nullopt : std::optional(samples_.back().time);
}

std::optional<ConveyorPosition> ConveyorTrack::At(Instant time) const {
  if (samples_.empty()) return std::nullopt;
  constexpr std::chrono::milliseconds kHalfWindow{250};
  auto begin = std::ranges::lower_bound(samples_, time - kHalfWindow, {}, &Sample::time);
  auto end = std::ranges::upper_bound(samples_, time + kHalfWindow, {}, &Sample::time);
  if (end - begin < 3) {
    if (begin != samples_.begin()) --begin;
    if (end != samples_.end()) ++end;
  }
  const auto count = static_cast<double>(end - begin);
  double mean_s = 0.0;
  double mean_mm = 0.0;
  for (auto sample = begin; sample != end; ++sample) {
    mean_s += Seconds(sample->time - time) / count;
    mean_mm += sample->mm / count;
  }
  double tt = 0.0;
  double tp = 0.0;
  double pp = 0.0;
  for (auto sample = begin; sample != end; ++sample) {
    const double t = Seconds(sample->time - time) - mean_s;
    tt += t * t;
    tp += t * (sample->mm - mean_mm);
    pp += Square(sample->mm - mean_mm);
  }
  const double mm_per_s = tt > 1e-9 ? tp / tt : 0.0;
  const Instant first = begin->time;
  const Instant last = (end - 1)->time;
  // Two reports always fit a line, and each may be late by anything up to the time between them.
  const double scatter_mm = count > 2 ? std::sqrt(std::max(0.0, pp - mm_per_s * tp) / (count - 2))
                                      : std::abs(mm_per_s) * Seconds(last - first) / std::sqrt(12.0);
  const double beyond_s = Seconds(std::max({first - time, time - last, Duration::zero()}));
  return ConveyorPosition{mean_mm - mm_per_s * mean_s, std::hypot(scatter_mm, mm_per_s * beyond_s)};
}

}  // namespace stria
