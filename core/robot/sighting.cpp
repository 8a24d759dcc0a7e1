#include "core/robot/sighting.h"

#include "core/base/units.h"

namespace stria {

MarkerSighting MakeSighting(int camera, int marker, const PatternFit& fit) {
  // No lens or print is truer than this, however many pixels a marker covers.
  constexpr double kFloorPx = 0.003;
  QuadCovariance covariance = fit.covariance_px2;
  covariance.diagonal().array() += Square(kFloorPx);
  // Each elimination takes out of the later errors what one error explains of them.
  QuadCovariance whitening = QuadCovariance::Identity();
  for (int k = 0; k < 8; ++k) {
    for (int row = k + 1; row < 8; ++row) {
      const double share = covariance(row, k) / covariance(k, k);
      covariance.row(row) -= share * covariance.row(k);
      whitening.row(row) -= share * whitening.row(k);
    }
    whitening.row(k) /= std::sqrt(std::max(covariance(k, k), Square(kFloorPx)));
  }
  return {camera, marker, fit.corners, whitening, fit.response, fit.covariance_px2.trace() / 8 + Square(kFloorPx)};
}

void MovingPart(const Robot& robot, std::span<const Viewpoint> views, const Shot& shot, Shot& moving) {
  moving.delays_s = shot.delays_s;
  moving.sightings.clear();
  for (const MarkerSighting& sighting : shot.sightings) {
    if (views[sighting.camera].camera_from_world && !robot.OnRoot(sighting.marker))
      moving.sightings.push_back(sighting);
  }
}

std::optional<Quad> ExpectedQuad(const Viewpoint& view, const Mount& mount, const Pose& world_from_marker) {
  const Pose camera_from_marker = *view.camera_from_world * world_from_marker;
  Quad quad;
  for (int k = 0; k < 4; ++k) {
    const Vec3 corner = camera_from_marker * mount.Corner(k);
    if (corner.z() < 1.0) return std::nullopt;
    quad[k] = view.lens.Project(corner);
  }
  return IsConvex(quad) ? std::optional(quad) : std::nullopt;
}

}  // namespace stria
