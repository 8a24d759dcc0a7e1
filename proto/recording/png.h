#pragma once

#include <opencv2/core/mat.hpp>
#include <string>
#include <string_view>

#include "core/base/image.h"

// The PNG that cameras' frames are kept in: grey or colour, 8 or 16 bits, with no palette, alpha or interlacing.
// Replaying a recording is mostly inflating, and ISA-L does that 2.5 times as fast as the zlib under libpng.
namespace stria {

// Colour comes in blue, green, red order. Empty for anything but a sound file of that kind. Throws Error if it is past
// the limit of size.
cv::Mat DecodePlainPng(std::string_view bytes);

std::string EncodePng(const ImageView& image);

}  // namespace stria
