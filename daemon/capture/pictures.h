#pragma once

#include "core/base/image.h"

// What pictures say about the devices that made them.
namespace stria {

// Whether neither is empty, and they have one size and one number of channels.
bool SameShape(const ImageView& a, const ImageView& b);

// The mean grey of a sparse grid of pixels.
double GreyLevel(const ImageView& image);

// Whether `image` is `previous` over again, which a live sensor's noise never allows. A picture that is all of one
// grey does not count, since clipping removes the noise.
bool Repeats(const ImageView& image, const ImageView& previous);

}  // namespace stria
