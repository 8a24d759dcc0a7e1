#pragma once

#include <span>

#include "core/scan/scanner.h"

namespace stria {

// In a lit room, whatever a conveyor moves shows beside the laser, and a belt's print can outweigh it in any one frame.
// But only the laser's plane stays where it is. This weighs each frame again on the plane that has the
// most support through them all. It does nothing to a scan whose laser moved, or whose part did not.
// False if there is so much other light that some of it would pass for points.
[[nodiscard]] bool KeepToTheStillPlane(std::span<const Observation* const> observations,
                                       const std::vector<PosedCamera>& cameras, const std::optional<Plane>& calibrated,
                                       std::span<Evidence> evidence);

}  // namespace stria
