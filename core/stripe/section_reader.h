#pragma once

#include <bit>
#include <cmath>

#include "core/stripe/sections.h"
#include "core/stripe/stripe.h"

namespace stria {

// Of a coordinate that is not negative.
inline int NearestPixel(float coordinate) { return static_cast<int>(2.0F * coordinate + 1.0F) >> 1; }
inline float Across(const StripeSample& sample) { return sample.along_row ? sample.x : sample.y; }
inline int LineOf(const StripeSample& sample) { return static_cast<int>(sample.along_row ? sample.y : sample.x); }

// Where a trace expects its next section.
struct Heading {
  bool along_row = true;
  int line = 0;
  int direction = 1;  // In which the lines go on: 1 or -1.
  float across = 0.0F;
  float slope = 0.0F;  // For each line in that direction.
  float width_px = 1.0F;
  float energy = 0.0F;
};

// Gives a stripe's sections one at a time. It measures a batch of them ahead, on the guess that the stripe runs
// straight on, and measures again from wherever that guess fails.
class SectionReader {
 public:
  void Reset(const LaserSignal& signal);

  // `sample` is set only if the stripe is found.
  SectionStatus Read(const Heading& heading, StripeSample& sample) {
    const SectionStatus status = Holds(heading) ? SectionStatus::kFound : Measure(heading);
    if (status == SectionStatus::kFound) sample = At(heading.line);
    return status;
  }

  // How many of the lines after the one just read show the stripe going on just as it was.
  [[nodiscard]] int SteadyAfter(int line, int direction) const {
    const int lane = line - plan_.first_line;
    if ((sections_.steady >> lane & 1) == 0) return 0;
    return direction > 0 ? std::countr_one(sections_.steady >> lane) - 1
                         : std::countl_one(sections_.steady << (31 - lane)) - 1;
  }
  // One of those.
  [[nodiscard]] StripeSample At(int line) const {
    const int lane = line - plan_.first_line;
    return {plan_.along_row ? sections_.centre[lane] : static_cast<float>(line),
            plan_.along_row ? static_cast<float>(line) : sections_.centre[lane],
            sections_.energy[lane],
            sections_.width_px[lane],
            sections_.doubt_px[lane],
            sections_.peak[lane] >= kClipLevel,
            plan_.along_row};
  }

 private:
  // Whether the batch found the stripe on this line, through nearly the window that `heading` asks for.
  [[nodiscard]] bool Holds(const Heading& heading) const {
    const int lane = heading.line - plan_.first_line;
    return lane >= 0 && lane < kBatchLines && heading.along_row == plan_.along_row &&
           sections_.status[lane] == SectionStatus::kFound &&
           std::abs(heading.across - plan_.Across(heading.line)) < 0.5F + 0.3F * plan_.width_px &&
           std::abs(heading.width_px - plan_.width_px) < 0.3F * plan_.width_px;
  }
  SectionStatus Measure(Heading heading);
  SectionStatus MeasureOnce(const Heading& heading);

  LaserSignal signal_;
  SectionPlan plan_;
  Sections sections_;
};

}  // namespace stria
