#pragma once

#include <cstdint>
#include <vector>

#include "core/base/image.h"

// Whole-image filters. OpenCV has them too, but its own allocate on every call.
namespace stria {

// One channel of a colour image. With `blended`, it makes up half of the grey and the others a quarter each.
ImageView ToGrey(const ImageView& colour, int channel, bool blended, Image& grey);

// The least or greatest grey in a square of odd `side` about each pixel, at a cost that hardly grows with it.
class Morphology {
 public:
  void Dilate(const ImageView& image, int side, Image& dilated);
  // Removes whatever is bright and thin beside the size of the image, and then adds `lift`.
  void OpenWide(const ImageView& image, Image& opened, int lift = 0);

 private:
  std::vector<std::uint8_t> rows_;
  Image eroded_;
};

}  // namespace stria
