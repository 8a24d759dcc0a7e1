#pragma once

#include <span>

#include "core/stripe/signal.h"
#include "core/stripe/stripe.h"

namespace stria {

struct FadedEnd {
  float inset = 0.0F;     // Where the light has fallen to half, in samples from the outermost. It may be negative.
  int blurred = 0;        // How many of the outermost samples the fall has dimmed, and so may have moved.
  float sigma_px = 1.0F;  // Of its place. This much is for an end that did not simply fade.
};

// Finds where a stripe really stops. Blur spreads an end evenly both ways, so it lies at half of the full brightness,
// which the flanks show where the sensor has clipped the core.
FadedEnd LocateEnd(const LaserSignal& signal, std::span<const StripeSample> samples, bool at_begin);

}  // namespace stria
