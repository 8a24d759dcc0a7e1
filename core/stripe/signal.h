#pragma once

#include "core/stripe/colour.h"

namespace stria {

// The laser's light in a grey image: image − gain × background.
struct LaserSignal {
  ImageView image;
  ImageView background;  // Its stride is 0 where one row stands for all.
  float gain = 1.0F;     // Follows the flicker of the room's light.
  float noise = 1.0F;    // The standard deviation of the difference where the laser is not.

  bool is_lit_room = false;

  ImageView laser_channel = {};  // Where `image` is a blend, the one of its channels that clips first.

  [[nodiscard]] float Light(int x, int y) const {
    if (x < 0 || y < 0 || x >= image.width || y >= image.height) return 0.0F;
    return static_cast<float>(image.row(y)[x]) - gain * static_cast<float>(background.row(y)[x]);
  }
  // A stripe is taken up where it stands this far out, and then followed down to the lower level.
  [[nodiscard]] float seed_level() const { return 2.0F + 4.5F * noise; }
  [[nodiscard]] float follow_level() const { return 1.5F + 3.0F * noise; }
};

// Chooses the channel and the background that show the laser best. The result lives until the next call.
class SignalMaker {
 public:
  LaserSignal Make(const ImageView& image, const ImageView& laser_off);

 private:
  LaserSignal FromGrey(const ImageView& image, const ImageView& laser_off);

  Image grey_;
  Image grey_off_;
  Image laser_channel_;
  Image background_;
  Morphology morphology_;
  ColourGuesser guesser_;
};

}  // namespace stria
