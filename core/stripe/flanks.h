#pragma once

#include <array>
#include <optional>
#include <span>

#include "core/stripe/signal.h"
#include "core/stripe/stripe.h"

namespace stria {

constexpr int kEndZone = 40;

// The light of a stripe on each line from beyond one end inwards, as the energy of a whole section.
struct Fade {
  std::array<float, kEndZone> energies;
  int count = 0;
  float first = 0.0F;     // The first line's place, in samples from the outermost.
  float pace = 1.0F;      // Samples for each line.
  float lead = 0.0F;      // How much further in along a slanted stripe a flank lies than the centre of its line.
  float restored = 1.0F;  // How many times brighter its plateau is than it shows.
};

struct Flanks {
  std::array<Fade, 2> sides;
  float restored = 1.0F;  // What the stripe's energy would have been unclipped, over what it is.
};

// Where the sensor has clipped a stripe's core, its two flanks still show how it fades. They are kept apart, since
// they end on different lines wherever the stripe or the part's edge is slanted. `zone` runs from the end inwards, and
// its centres are sound from `sound` on. None if the flanks do not show.
std::optional<Flanks> FadeOfFlanks(const LaserSignal& signal, std::span<const StripeSample> zone, int sound);

}  // namespace stria
