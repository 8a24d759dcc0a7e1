#pragma once

#include <array>
#include <cstdint>

#include "core/stripe/signal.h"

namespace stria {

// Wider light than this, as a standard deviation, is a lit patch and not a stripe.
constexpr float kMaxStripeWidthPx = 14.0F;
constexpr int kClipLevel = 254;
constexpr int kBatchLines = 16;

// How far to each side of its centre a stripe of this width is read.
constexpr int HalfWindow(float width_px) {
  return static_cast<int>(3.0F * (width_px < kMaxStripeWidthPx ? width_px : kMaxStripeWidthPx) + 3.0F);
}

// Where a stripe is expected to cross some consecutive rows or columns, all of which lie in the image.
struct SectionPlan {
  [[nodiscard]] float Across(int line) const { return across + slope * static_cast<float>(line - first_line); }

  bool along_row = true;
  int first_line = 0;
  float across = 0.0F;  // On the first line.
  float slope = 0.0F;   // For each line, from -2 to 2.
  float width_px = 1.0F;
  float energy = 0.0F;
};

enum class SectionStatus : std::int32_t { kFound, kDark, kTooWide, kBorder };

// What those lines hold, as in StripeSample. Only the status of a section that was not found means anything.
struct Sections {
  template <typename T>
  using Each = std::array<T, kBatchLines>;

  alignas(64) Each<float> centre;
  Each<float> energy;
  Each<float> width_px;
  Each<float> doubt_px;
  Each<float> peak;  // The grey level of the channel that clips first.
  Each<SectionStatus> status;
  std::uint32_t steady = 0;  // A bit for each line on which the stripe is just as planned.
};

// Measures the lines side by side, one in each lane of a vector.
void MeasureSections(const LaserSignal& signal, const SectionPlan& plan, Sections& sections);

}  // namespace stria
