#include "core/scan/view.h"

#include <algorithm>

namespace stria {

RayTable::RayTable(const PosedCamera& camera)
    : world_from_camera_(camera.camera_from_world.linear().transpose().cast<float>()) {
  const double cell_px =
      std::max({2.0, FocalPx(camera) / 160.0, std::max(camera.lens.width, camera.lens.height) / 400.0});
  cells_per_px_ = static_cast<float>(1.0 / cell_px);
  columns_ = static_cast<int>(camera.lens.width / cell_px) + 2;
  rows_ = static_cast<int>(camera.lens.height / cell_px) + 2;
  for (int row = 0; row < rows_; ++row) {
    for (int column = 0; column < columns_; ++column) {
      nodes_.emplace_back(camera.lens.Undistort(Vec2(column, row) / cells_per_px_).cast<float>());
    }
  }
}

void RayTable::Cast(const Stripe& stripe, Rays& rays) const {
  rays.resize(stripe.samples.size());
  for (std::size_t i = 0; i < rays.size(); ++i) {
    const float x = stripe.samples[i].x * cells_per_px_;
    const float y = stripe.samples[i].y * cells_per_px_;
    const int column = std::clamp(static_cast<int>(x), 0, columns_ - 2);
    const int row = std::clamp(static_cast<int>(y), 0, rows_ - 2);
    const float right = x - static_cast<float>(column);
    const Eigen::Vector2f* node = &nodes_[row * columns_ + column];
    const Eigen::Vector2f above = node[0] + right * (node[1] - node[0]);
    const Eigen::Vector2f below = node[columns_] + right * (node[columns_ + 1] - node[columns_]);
    rays[i].head<2>() = above + (y - static_cast<float>(row)) * (below - above);
  }
  // A loop of its own, since two short chains of dependent steps overlap better than one long one.
  const Eigen::Matrix3f world_from_camera = world_from_camera_;
  for (Vec3f& ray : rays) {
    const Eigen::Vector2f ideal = ray.head<2>();
    ray = (world_from_camera.leftCols<2>() * ideal + world_from_camera.col(2)) *
          (1.0F / std::sqrt(1.0F + ideal.squaredNorm()));
  }
}

}  // namespace stria
