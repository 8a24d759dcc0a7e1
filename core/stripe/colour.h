#pragma once

#include <array>
#include <optional>

#include "core/stripe/filters.h"

namespace stria {

struct StripeColour {
  int channel = 2;
  bool white_core = false;  // It clips its own channel and spills into the others, which then show its centre.
};

// From what the laser added to a colour image.
StripeColour ColourOfChange(const ImageView& image, const ImageView& laser_off);

// With no laser-off frame, the laser is what is both thin and of one strong colour.
class ColourGuesser {
 public:
  std::optional<StripeColour> Guess(const ImageView& image);
  // After a guess: not 0 at the pixels that are near such light.
  [[nodiscard]] ImageView near_laser() const { return near_laser_.view(); }

 private:
  std::int64_t FindRidges(int channel);

  std::array<Image, 3> channels_;
  Image ridges_;
  Image best_ridges_;
  Image tint_;
  Image wide_;
  Image near_laser_;
  Morphology morphology_;
};

}  // namespace stria
