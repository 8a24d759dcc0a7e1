#pragma once

#include <span>
#include <vector>

#include "core/robot/sighting.h"

namespace stria {

// Where a marker is in the world, by triangulation alone: it owes nothing to the robot's model.
struct MarkerPose {
  int marker = 0;
  Vec3 position_mm;
  Vec3 normal;
  int views = 0;
};

// Allocates only to grow.
class MarkerTriangulator {
 public:
  struct CornerRays {
    int marker = 0;
    double weight = 0.0;
    std::array<Line, 4> rays{};
  };

  // Leaves in `poses` each marker on which two or more posed cameras agree.
  void Run(const Robot& robot, std::span<const Viewpoint> views, std::span<const MarkerSighting> sightings,
           std::vector<MarkerPose>& poses);

 private:
  std::vector<CornerRays> rays_;
};

}  // namespace stria
