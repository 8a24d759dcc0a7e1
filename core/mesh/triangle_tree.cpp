#include "core/mesh/triangle_tree.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace stria {
namespace {

Eigen::Vector3f NearestOnTriangle(const Triangle& triangle, const Eigen::Vector3f& point) {
  const Eigen::Vector3f area = AreaVector(triangle);
  const bool flat = area.squaredNorm() == 0.0F;
  std::optional<Eigen::Vector3f> nearest;
  for (int i = 0; i < 3; ++i) {
    const Eigen::Vector3f side = triangle[(i + 1) % 3] - triangle[i];
    const Eigen::Vector3f offset = point - triangle[i];
    if (!flat && side.cross(offset).dot(area) >= 0.0F) continue;
    const Eigen::Vector3f on_side =
        triangle[i] + side * std::clamp(side.dot(offset) / (side.squaredNorm() + 1e-20F), 0.0F, 1.0F);
    if (!nearest || (on_side - point).squaredNorm() < (*nearest - point).squaredNorm()) nearest = on_side;
  }
  return nearest ? *nearest : point - area * (area.dot(point - triangle[0]) / area.squaredNorm());
}

Eigen::Array4f Padded(const Eigen::Vector3f& point) { return {point.x(), point.y(), point.z(), 0.0F}; }

}  // namespace

// Each node is halved across the longest side of its triangles' centres. The boxes then come from the leaves up.
TriangleTree::TriangleTree(const std::vector<Triangle>& triangles) {
  constexpr std::uint32_t kLeafSize = 4;
  if (triangles.empty()) return;
  std::vector<Eigen::Array4f> centres;
  for (const Triangle& triangle : triangles) centres.push_back(Padded(triangle[0] + triangle[1] + triangle[2]));
  std::vector<std::pair<float, std::uint32_t>> order(triangles.size());  // A centre along some axis, and its triangle.
  for (std::uint32_t i = 0; i < order.size(); ++i) order[i].second = i;
  const Node none{Eigen::Array4f::Constant(INFINITY), Eigen::Array4f::Constant(-INFINITY), 0, 0};
  nodes_.reserve(triangles.size());
  nodes_.push_back({none.least, none.most, 0, static_cast<std::uint32_t>(triangles.size())});
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    auto [least, most, begin, end] = nodes_[index];
    if (end - begin <= kLeafSize) continue;
    const std::span own(&order[begin], end - begin);
    for (const auto& [along, i] : own) {
      least = least.min(centres[i]);
      most = most.max(centres[i]);
    }
    int axis = 0;
    (most - least).head<3>().maxCoeff(&axis);
    for (auto& [along, i] : own) along = centres[i][axis];
    const std::uint32_t middle = (begin + end) / 2;
    std::ranges::nth_element(own, own.begin() + (middle - begin), {}, [](const auto& entry) { return entry.first; });
    nodes_[index].begin = nodes_.size();
    nodes_[index].end = 0;
    nodes_.push_back({none.least, none.most, begin, middle});
    nodes_.push_back({none.least, none.most, middle, end});
  }
  triangles_.reserve(triangles.size());
  for (const auto& [along, i] : order) triangles_.push_back(triangles[i]);
  for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
    if (node->end == 0) {
      node->least = nodes_[node->begin].least.min(nodes_[node->begin + 1].least);
      node->most = nodes_[node->begin].most.max(nodes_[node->begin + 1].most);
    }
    for (std::uint32_t i = node->begin; i < node->end; ++i) {
      for (const Eigen::Vector3f& corner : triangles_[i]) {
        node->least = node->least.min(Padded(corner));
        node->most = node->most.max(Padded(corner));
      }
    }
  }
}

std::optional<TriangleTree::Nearest> TriangleTree::Find(const Vec3& point, double reach_mm) const {
  // Triangles that share the nearest edge tie. The one that faces the point most squarely knows its side.
  constexpr float kTie = 1.0005F;
  if (empty()) return std::nullopt;
  const Eigen::Vector3f target = point.cast<float>();
  auto least_mm2 = static_cast<float>(reach_mm * reach_mm);
  float best_height_mm = 0.0F;
  std::optional<Nearest> best;
  const Eigen::Array4f padded = Padded(target);
  const auto visit = [&](std::uint32_t index) {
    const Node& node = nodes_[index];
    return std::pair((node.least - padded).max(padded - node.most).max(0.0F).square().sum(), index);
  };
  std::array<std::pair<float, std::uint32_t>, 32> stack = {visit(0)};  // The squared distance of a box, and its node.
  for (int size = 1; size > 0;) {
    const auto [box_mm2, index] = stack[--size];
    if (box_mm2 > kTie * least_mm2) continue;
    const Node& node = nodes_[index];
    if (node.end == 0) {
      auto nearer = visit(node.begin);
      auto further = visit(node.begin + 1);
      if (further.first < nearer.first) std::swap(nearer, further);
      stack[size++] = further;
      stack[size++] = nearer;
    }
    for (std::uint32_t i = node.begin; i < node.end; ++i) {
      const Eigen::Vector3f nearest = NearestOnTriangle(triangles_[i], target);
      const float distance_mm2 = (nearest - target).squaredNorm();
      if (distance_mm2 > kTie * least_mm2) continue;
      const Eigen::Vector3f normal = AreaVector(triangles_[i]).normalized();
      const float height_mm = normal.dot(target - nearest);
      if (best && kTie * distance_mm2 > least_mm2 && std::abs(height_mm) <= std::abs(best_height_mm)) continue;
      least_mm2 = distance_mm2;
      best_height_mm = height_mm;
      best = {nearest.cast<double>(), normal.cast<double>(), std::copysign(std::sqrt(distance_mm2), height_mm)};
    }
  }
  return best;
}

}  // namespace stria
