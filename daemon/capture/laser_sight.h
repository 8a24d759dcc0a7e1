#pragma once

#include <cstdint>
#include <span>

#include "core/base/image.h"

// Whether a laser that has been turned off has gone, from pictures alone.
namespace stria {

// What one camera says, in rising order of weight.
enum class LaserSight : std::uint8_t {
  kNoStripe,    // It sees no line, and saw none while the laser was lit.
  kCannotTell,  // It is covered or frozen, or has seen the same lines all along.
  kGone,        // It saw the stripe go, and nothing took its place.
  kPerhaps,     // It sees lines that may be the stripe, moved or partly hidden.
  kUnchanged,   // It sees what it saw while the laser was lit, and has no dark picture to say if that is the stripe.
  kStillThere,
};

struct LaserPictures {
  ImageView dark;        // From when it was believed to be off. May be empty.
  ImageView lit;         // From just before it was turned off. May be empty.
  ImageView after;       // From since.
  bool wary = false;     // The servo has turned since `lit`, or the laser has been seen to stay on.
  bool repeats = false;  // `after` is the camera's previous picture over again.
};

LaserSight LookForLaser(const LaserPictures& pictures);

enum class LaserFinding : std::uint8_t { kOff, kUnknown, kLit };

// What the cameras say together. No camera outvotes one that may be seeing the stripe.
LaserFinding Weigh(std::span<const LaserSight> sights);

}  // namespace stria
