#pragma once

#include <array>
#include <vector>

#include "drivers/sim/scene.h"

namespace stria {

// The reference piece of Minchala (2011): a wedge that narrows along y, and slopes down from y = 30.
std::array<std::vector<Vec3>, 2> ReferenceWedgeEdges();
// That piece, on the plate.
Scene ReferenceWedgeScene();

}  // namespace stria
