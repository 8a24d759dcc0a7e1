#pragma once

#include <cstdint>
#include <vector>

#include "drivers/device/pixel_format.h"

namespace stria {

// A box of `image` as a camera would send it. What lies outside the image is black. `gamma` takes the root of each
// level.
std::vector<std::uint8_t> EncodePixels(const Image& image, const PixelBox& box, PixelFormat format, bool big_endian,
                                       bool gamma = false);

}  // namespace stria
