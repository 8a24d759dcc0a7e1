#pragma once

#include "core/base/image.h"

// What an engineer would write instead. Each subtracts `laser_off` unless it is empty, and returns how many stripe
// points it found.
namespace stria {

// The thesis's method, on OpenCV.
int ThresholdOpenThin(const ImageView& image, const ImageView& laser_off);

// The brightest pixel of each row or column, and the centre of gravity about it. Both read the image in row order, in
// loops that the compiler vectorises for this processor.
int RowCentresOfGravity(const ImageView& image, const ImageView& laser_off);
int ColumnCentresOfGravity(const ImageView& image, const ImageView& laser_off);

// Steger's ridge detector, on OpenCV's filters. It takes derivatives with his Gaussian kernels, or, as a shortcut,
// with Sobel's on a blurred image.
int StegerRidges(const ImageView& image, const ImageView& laser_off);
int StegerRidgesBySobel(const ImageView& image, const ImageView& laser_off);

}  // namespace stria
