#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/stripe/seeds.h"
#include "core/stripe/traced_map.h"

namespace stria {

enum class TraceStop : std::uint8_t {
  kFaded,
  kBorder,
  kSliced,  // An edge along the stripe has taken half of its light.
  kJoined,  // It ran into a stripe that was already traced, or into a patch of light.
};

// One connected stripe, as a range of raw sections.
struct Trace {
  std::size_t first = 0;
  std::size_t count = 0;
  TraceStop begin = TraceStop::kFaded;
  TraceStop end = TraceStop::kFaded;
};

// Follows stripes from their seeds, cutting each by rows or by columns, whichever is squarer to it there.
class StripeTracer {
 public:
  void Reset(const LaserSignal& signal);
  // Adds the next stripe of `seed` that has not been traced to `samples`, and uses up that much of the seed.
  std::optional<Trace> Next(Seed& seed, std::vector<StripeSample>& samples);

 private:
  bool Start(int x, int y, StripeSample& sample);
  void ChooseAxis(StripeSample& first);
  int TakeSteady(Heading& heading, std::vector<StripeSample>& samples);
  TraceStop Follow(const StripeSample& from, int direction, float slope, std::vector<StripeSample>& samples);

  LaserSignal signal_;
  SectionReader reader_;
  TracedMap traced_;
};

}  // namespace stria
