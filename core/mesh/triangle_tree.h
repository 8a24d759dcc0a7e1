#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/mesh/mesh.h"

namespace stria {

// Finds the nearest place on a set of triangles, through a hierarchy of boxes.
class TriangleTree {
 public:
  struct Nearest {
    Vec3 point;
    Vec3 normal;         // Of its triangle. Zero for one with no area.
    double distance_mm;  // Negative behind the triangle.
  };

  explicit TriangleTree(const std::vector<Triangle>& triangles = {});

  [[nodiscard]] bool empty() const { return triangles_.empty(); }
  // None if nothing lies within `reach_mm`.
  [[nodiscard]] std::optional<Nearest> Find(const Vec3& point, double reach_mm) const;

 private:
  // A leaf holds triangles [begin, end). Any other node has end 0, and its children at begin and begin + 1.
  struct Node {
    Eigen::Array4f least;  // The corners of its box. The fourth number is 0.
    Eigen::Array4f most;
    std::uint32_t begin;
    std::uint32_t end;
  };

  std::vector<Triangle> triangles_;
  std::vector<Node> nodes_;
};

}  // namespace stria
