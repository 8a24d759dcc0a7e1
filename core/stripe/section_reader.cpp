#include "core/stripe/section_reader.h"

#include <algorithm>

namespace stria {
namespace {

// The frame is in main memory, so the pixels of the lines from `first` are asked for before they are needed.
[[gnu::always_inline]] inline void Prefetch(const LaserSignal& signal, const SectionPlan& plan, int first) {
  const ImageView& image = signal.image;
  const int middle = static_cast<int>(plan.Across(first + kBatchLines / 2));
  const int half = HalfWindow(plan.width_px);
  const int top = plan.along_row ? first : middle - half;
  const int bottom = plan.along_row ? first + kBatchLines : middle + half + 1;
  const int left = std::clamp(plan.along_row ? middle - half - 1 : first, 0, image.width - 1);
  const int right = std::clamp(plan.along_row ? middle + half + 4 : first, 0, image.width - 1);
  for (int y = std::max(0, top); y < std::min(image.height, bottom); ++y) {
    for (const std::uint8_t* row : {image.row(y), signal.background.row(y)}) {
      __builtin_prefetch(row + left);
      __builtin_prefetch(row + right);
    }
  }
}

}  // namespace

void SectionReader::Reset(const LaserSignal& signal) {
  signal_ = signal;
  plan_ = {.first_line = -2 * kBatchLines};
}

SectionStatus SectionReader::Measure(Heading heading) {
  const auto [lines, length] = heading.along_row ? std::pair(signal_.image.height, signal_.image.width)
                                                 : std::pair(signal_.image.width, signal_.image.height);
  if (heading.line < 0 || heading.line >= lines) return SectionStatus::kBorder;
  if (heading.across < 0.0F || heading.across > static_cast<float>(length - 1)) return SectionStatus::kBorder;
  const SectionStatus status = MeasureOnce(heading);
  if (status != SectionStatus::kTooWide || heading.width_px >= kMaxStripeWidthPx) return status;
  // The stripe may have outgrown its window.
  heading.width_px = 2.0F * heading.width_px + 1.0F;
  return MeasureOnce(heading);
}

SectionStatus SectionReader::MeasureOnce(const Heading& heading) {
  const int lines = heading.along_row ? signal_.image.height : signal_.image.width;
  const int first_line =
      std::clamp(heading.line - (heading.direction > 0 ? 0 : kBatchLines - 1), 0, lines - kBatchLines);
  const float slope = std::clamp(heading.slope, -2.0F, 2.0F) * static_cast<float>(heading.direction);
  const bool goes_on = first_line == plan_.first_line + heading.direction * kBatchLines;
  plan_ = {
      heading.along_row, first_line,    heading.across + slope * static_cast<float>(first_line - heading.line), slope,
      heading.width_px,  heading.energy};
  const int stride = heading.direction * kBatchLines;
  if (!goes_on) Prefetch(signal_, plan_, first_line + stride);
  Prefetch(signal_, plan_, first_line + (heading.along_row ? 2 : 4) * stride);
  MeasureSections(signal_, plan_, sections_);
  return sections_.status[heading.line - first_line];
}

}  // namespace stria
