#pragma once

#include <span>

#include "core/base/image.h"
#include "core/scan/scan.h"

namespace stria {

// The scan from above, with a scale: coloured by deviation if `deviations_mm` is not empty, and else by height.
Image DrawTopView(const Scan& scan, std::span<const float> deviations_mm = {});

}  // namespace stria
