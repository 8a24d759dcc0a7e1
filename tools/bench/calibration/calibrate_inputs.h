#pragma once

#include <filesystem>

namespace stria {

// Writes what calibrate_benchmark's commands read. Each kind of input comes as KIND-usual, and again with ten times as
// much of one thing, as KIND-cameras has of cameras.
void MakeCalibrateInputs(const std::filesystem::path& folder);

}  // namespace stria
