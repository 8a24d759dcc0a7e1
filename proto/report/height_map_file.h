#pragma once

#include <filesystem>

#include "core/scan/scan.h"

namespace stria {

// Heights above the plate on a square grid: millimetres in .csv or in 32-bit .tif, or else a picture. Throws Error.
void WriteHeightMap(const std::filesystem::path& path, const Scan& scan);

}  // namespace stria
