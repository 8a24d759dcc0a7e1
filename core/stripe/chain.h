#pragma once

#include <algorithm>
#include <vector>

#include "core/stripe/corners.h"
#include "core/stripe/signal.h"
#include "core/stripe/tracer.h"

namespace stria {

// In samples. Anything shorter is a spot or a speck.
inline float ShortestChain(float width_px) { return std::max(4.0F, 3.2F * width_px + 1.0F); }

// Turns raw traces into a stripe's smooth chains and inflections.
class ChainBuilder {
 public:
  // Drops a trace that is no longer than it is wide, unless it is the brightest such, which becomes the spot.
  void Add(const LaserSignal& signal, const Trace& trace, std::span<StripeSample> samples, Stripe& stripe);

 private:
  std::vector<Corner> corners_;
};

}  // namespace stria
