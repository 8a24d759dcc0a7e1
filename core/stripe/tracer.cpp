#include "core/stripe/tracer.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>

namespace stria {
namespace {

// Beyond this many pixels sideways for each line, the other axis cuts the stripe better.
constexpr float kSwitchSlope = 1.3F;
constexpr int kMostExtent = 48;

// How many pixels through (x, y), in steps of (dx, dy) both ways, stay above `level`.
int Extent(const LaserSignal& signal, int x, int y, int dx, int dy, float level, int most = kMostExtent) {
  int extent = 1;
  for (const int sign : {-1, 1}) {
    for (int i = 1; i < most && signal.Light(x + sign * i * dx, y + sign * i * dy) > level; ++i) ++extent;
  }
  return extent;
}

Heading AlongOtherAxis(const Heading& heading) {
  const int direction = heading.slope > 0.0F ? 1 : -1;
  const int line = NearestPixel(heading.across);
  const float slope = static_cast<float>(heading.direction) / std::abs(heading.slope);
  const float across = static_cast<float>(heading.line) +
                       slope * (static_cast<float>(line) - heading.across) * static_cast<float>(direction);
  return {
      !heading.along_row, line, direction, across, slope, std::max(0.8F, heading.width_px / std::abs(heading.slope)),
      heading.energy};
}

}  // namespace

void StripeTracer::Reset(const LaserSignal& signal) {
  signal_ = signal;
  reader_.Reset(signal);
  traced_.Reset(signal.image.width, signal.image.height);
}

bool StripeTracer::Start(int x, int y, StripeSample& sample) {
  // The search has not read the rows about the seed, and each would otherwise be waited for in turn.
  for (int row = std::max(0, y - 8); row < std::min(signal_.image.height, y + kBatchLines); ++row) {
    __builtin_prefetch(signal_.image.row(row) + x);
  }
  // A seed is often on a flank or a tip, where the stripe's direction does not show.
  for (int climbed = 0; climbed < 4; ++climbed) {
    const int from_x = x;
    const int from_y = y;
    for (const auto& [dx, dy] : {std::pair(0, 1), {1, 0}, {-1, 0}, {0, -1}}) {
      if (signal_.Light(x + dx, y + dy) > signal_.Light(x, y)) std::tie(x, y) = std::pair(x + dx, y + dy);
    }
    if (x == from_x && y == from_y) break;
  }
  if (traced_.Has(x, y)) return false;
  const float level = 0.35F * signal_.Light(x, y);
  // Only the lesser of the two matters, so a near look is usually enough.
  int wide = 0;
  int tall = 0;
  for (const int most : {7, kMostExtent}) {
    wide = Extent(signal_, x, y, 1, 0, level, most);
    tall = Extent(signal_, x, y, 0, 1, level, most);
    if (std::min(wide, tall) < most) break;
  }
  if (wide + tall < 4) return false;  // A speck of noise.
  if (std::min(wide, tall) > 3 * Extent(signal_, x, y, 1, 1, level) &&
      std::min(wide, tall) > 3 * Extent(signal_, x, y, 1, -1, level)) {
    return false;  // A junction.
  }
  const bool along_row = wide <= tall;
  const float width_px = std::max(1.0F, 0.36F * static_cast<float>(std::min(wide, tall)));
  const Heading heading{along_row, along_row ? y : x, 1, static_cast<float>(along_row ? x : y), 0.0F, width_px};
  return reader_.Read(heading, sample) == SectionStatus::kFound && sample.width_px < 2.0F * width_px + 0.5F &&
         !traced_.Has(NearestPixel(sample.x), NearestPixel(sample.y));
}

// A tip does not show which axis cuts a slanted stripe better, and a change of axis so near an end would misplace it.
// So the start is moved a little way in, and onto that axis.
void StripeTracer::ChooseAxis(StripeSample& first) {
  const int half = 3 + static_cast<int>(first.width_px);
  for (const int direction : {1, -1}) {
    Heading heading{first.along_row, LineOf(first), direction, Across(first), 0.0F, std::max(0.8F, first.width_px)};
    StripeSample sample;
    float halfway = 0.0F;
    int steps = 1;
    for (; steps <= 2 * half; ++steps) {
      heading.line += direction;
      heading.across += heading.slope;
      if (reader_.Read(heading, sample) != SectionStatus::kFound) break;
      const float surprise = Across(sample) - heading.across;
      if (std::abs(surprise) > 1.5F + 0.7F * heading.width_px) break;
      heading.slope += 0.5F * surprise;
      heading.across = Across(sample);
      heading.width_px = std::max(0.8F, 0.5F * (heading.width_px + sample.width_px));
      if (steps == half) halfway = heading.across;
      if (steps == half && std::abs(heading.slope) < 0.4F) return;
    }
    if (steps <= 2 * half) continue;
    heading.slope = (heading.across - halfway) / static_cast<float>(half);
    if (std::abs(heading.slope) > 1.0F && reader_.Read(AlongOtherAxis(heading), sample) == SectionStatus::kFound &&
        !traced_.Has(NearestPixel(sample.x), NearestPixel(sample.y))) {
      first = sample;
    }
    return;
  }
}

// Most of a stripe goes on just as it was, and needs none of the care that Follow takes over each section.
int StripeTracer::TakeSteady(Heading& heading, std::vector<StripeSample>& samples) {
  constexpr int kFewest = 5;
  const int most = reader_.SteadyAfter(heading.line, heading.direction);
  if (most < kFewest) return 0;
  const std::size_t before = samples.size();
  samples.resize(before + most);
  StripeSample* const taken = &samples[before];
  const TracedMap::Pen pen = traced_.PenFor(heading.along_row, heading.width_px);
  int count = 0;
  for (int line = heading.line + heading.direction; count < most; ++count, line += heading.direction) {
    taken[count] = reader_.At(line);
    const int middle = NearestPixel(Across(taken[count]));
    if (!pen.IsClear(line, middle)) break;
    pen.Draw(line, middle);
  }
  samples.resize(before + count);
  if (count == 0) return 0;
  const StripeSample& last = taken[count - 1];
  const StripeSample& previous = taken[count - 2];
  if (count >= kFewest) heading.slope = (Across(last) - heading.across) / static_cast<float>(count);
  heading.line += count * heading.direction;
  heading.across = Across(last);
  heading.width_px = std::max(0.8F, 0.4F * heading.width_px + 0.3F * (last.width_px + previous.width_px));
  heading.energy = 0.4F * heading.energy + 0.3F * (last.energy + previous.energy);
  return count;
}

TraceStop StripeTracer::Follow(const StripeSample& from, int direction, float slope,
                               std::vector<StripeSample>& samples) {
  Heading heading{from.along_row, LineOf(from), direction, Across(from), slope, std::max(0.8F, from.width_px),
                  from.energy};
  const float& width_px = heading.width_px;
  int since_switch = 0;
  int missed = 0;
  bool crossing = false;
  for (int steps = 1;; ++steps, ++since_switch) {
    heading.line += heading.direction;
    heading.across += heading.slope;
    StripeSample sample;
    const SectionStatus status = reader_.Read(heading, sample);
    if (status == SectionStatus::kBorder) return TraceStop::kBorder;
    // Where other light crosses, the stripe may go on beyond it.
    if (status == SectionStatus::kTooWide || (status == SectionStatus::kFound && sample.energy > heading.energy &&
                                              sample.width_px > (crossing ? 1.3F : 1.8F) * width_px + 0.3F)) {
      if (static_cast<float>(++missed) > 5.0F * width_px + 2.0F) return TraceStop::kJoined;
      crossing = true;
      continue;
    }
    if (crossing && status == SectionStatus::kDark) return TraceStop::kJoined;
    const float surprise = Across(sample) - heading.across;
    if (status == SectionStatus::kDark || std::abs(surprise) > (steps < 3 ? 1.5F : 0.8F) + 0.7F * width_px) {
      // Speckle can put out a faint stripe for one line.
      const bool faint = heading.energy < 8.0F * signal_.follow_level() * width_px;
      if (!faint || ++missed > 1) return TraceStop::kFaded;
      continue;
    }
    missed = 0;
    crossing = false;
    // Just after a switch of axis, the sections overlap this stripe's own.
    if ((steps == since_switch + 1 || static_cast<float>(since_switch) > 4.0F * width_px + 2.0F) &&
        traced_.Has(NearestPixel(sample.x), NearestPixel(sample.y))) {
      return TraceStop::kJoined;
    }
    traced_.Add(sample);
    samples.push_back(sample);

    // A fading section says little about where the stripe is heading.
    const float trust = std::min(1.0F, sample.energy / heading.energy);
    heading.slope += (steps < 4 ? 0.5F : 0.25F) * trust * surprise;
    heading.width_px += 0.25F * trust * (std::clamp(sample.width_px, 0.8F, 1.3F * width_px) - width_px);
    heading.energy += 0.25F * (sample.energy - heading.energy);
    heading.across = Across(sample);
    if (std::abs(heading.slope) <= kSwitchSlope) {
      const int taken = TakeSteady(heading, samples);
      steps += taken;
      since_switch += taken;
    } else if (trust > 0.7F && since_switch > 2) {
      heading = AlongOtherAxis(heading);
      since_switch = 0;
    }
    if (steps > 8 * (signal_.image.width + signal_.image.height)) return TraceStop::kJoined;
  }
}

std::optional<Trace> StripeTracer::Next(Seed& seed, std::vector<StripeSample>& samples) {
  constexpr int kMostTried = 16;
  while (seed.begin < seed.end) {
    const int from = seed.begin;
    seed.begin = static_cast<std::uint16_t>(std::min<int>(seed.end, from + kMostTried));
    if (traced_.Has((from + seed.begin) / 2, seed.y)) continue;
    int x = from;
    for (int i = from + 1; i < seed.begin; ++i) x = signal_.Light(i, seed.y) > signal_.Light(x, seed.y) ? i : x;
    StripeSample first;
    if (traced_.Has(x, seed.y) || !Start(x, seed.y, first)) continue;

    ChooseAxis(first);
    traced_.Add(first);
    Trace trace{samples.size()};
    // Seeds come from the top left, so this way is the shorter one to reverse.
    trace.begin = Follow(first, -1, 0.0F, samples);
    const std::size_t known = std::min<std::size_t>(samples.size() - trace.first, 4);
    const StripeSample& ahead = known > 0 ? samples[trace.first + known - 1] : first;
    const float slope = known > 0 && ahead.along_row == first.along_row
                            ? (Across(first) - Across(ahead)) / static_cast<float>(known)
                            : 0.0F;
    std::ranges::reverse(std::span(samples).subspan(trace.first));
    samples.push_back(first);
    trace.end = Follow(first, 1, slope, samples);
    trace.count = samples.size() - trace.first;
    return trace;
  }
  return std::nullopt;
}

}  // namespace stria
