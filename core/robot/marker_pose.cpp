#include "core/robot/marker_pose.h"

#include <algorithm>

namespace stria {
namespace {

using CornerRays = MarkerTriangulator::CornerRays;

// The point nearest to one corner's rays, unless they are nearly parallel.
std::optional<Vec3> MeetAtCorner(std::span<const CornerRays> views, int corner) {
  Mat3 information = Mat3::Zero();
  Vec3 sum = Vec3::Zero();
  for (const CornerRays& view : views) {
    const Line& ray = view.rays[corner];
    const Mat3 across = view.weight * (Mat3::Identity() - ray.direction * ray.direction.transpose());
    information += across;
    sum += across * ray.origin;
  }
  if (!((information / information.trace()).determinant() > 1e-6)) return std::nullopt;
  return information.inverse() * sum;
}

// Drops the view that agrees least, until the rest meet. A twin of the marker elsewhere goes this way.
std::optional<MarkerPose> MeetRays(int marker, double size_mm, std::span<CornerRays> views) {
  while (views.size() >= 2) {
    std::array<Vec3, 4> corners;
    for (int k = 0; k < 4; ++k) {
      const std::optional<Vec3> corner = MeetAtCorner(views, k);
      if (!corner) return std::nullopt;
      corners[k] = *corner;
    }
    const auto miss_mm = [&](const CornerRays& view) {
      double worst = 0.0;
      for (int k = 0; k < 4; ++k) worst = std::max(worst, (view.rays[k].Nearest(corners[k]) - corners[k]).norm());
      return worst;
    };
    const auto worst = std::ranges::max_element(views, {}, miss_mm);
    if (miss_mm(*worst) > 0.1 * size_mm) {
      *worst = views.front();
      views = views.subspan(1);
      continue;
    }
    // For four points, the cross product of the diagonals is the best plane's normal, and has its sign.
    const Vec3 normal = (corners[3] - corners[1]).cross(corners[2] - corners[0]);
    if (std::abs(std::sqrt(normal.norm() / 2) / size_mm - 1) > 0.25) return std::nullopt;
    return MarkerPose{marker, 0.25 * (corners[0] + corners[1] + corners[2] + corners[3]), normal.normalized(),
                      static_cast<int>(views.size())};
  }
  return std::nullopt;
}

}  // namespace

void MarkerTriangulator::Run(const Robot& robot, std::span<const Viewpoint> views,
                             std::span<const MarkerSighting> sightings, std::vector<MarkerPose>& poses) {
  rays_.clear();
  rays_.reserve(MostSightings(robot, views.size()));
  for (const MarkerSighting& sighting : sightings) {
    if (!views[sighting.camera].camera_from_world) continue;
    const PosedCamera camera = views[sighting.camera].posed();
    rays_.push_back({sighting.marker, 1.0 / sighting.variance_px2});
    for (int k = 0; k < 4; ++k) rays_.back().rays[k] = camera.Ray(sighting.corners[k]);
  }
  std::ranges::sort(rays_, {}, &CornerRays::marker);
  poses.clear();
  for (int m = 0; m < std::ssize(robot.markers); ++m) {
    const auto pose =
        MeetRays(m, robot.markers[m].size_mm, std::ranges::equal_range(rays_, m, {}, &CornerRays::marker));
    if (pose) poses.push_back(*pose);
  }
}

}  // namespace stria
