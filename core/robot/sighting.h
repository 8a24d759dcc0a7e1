#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/geometry/lens.h"
#include "core/markers/detector.h"
#include "core/robot/robot.h"

namespace stria {

// One of the robot's markers in one camera.
struct MarkerSighting {
  int camera = 0;
  int marker = 0;  // Among Robot::markers.
  Quad corners{};
  // Times the corners' errors, gives eight independent errors of unit variance. Lower triangular.
  QuadCovariance whitening = QuadCovariance::Identity();
  EdgeResponse response{};
  double variance_px2 = 1.0;  // The mean of the eight.
};

MarkerSighting MakeSighting(int camera, int marker, const PatternFit& fit);

// Of a turn about the camera's own axes in radians, then a shift along them in millimetres.
using PoseCovariance = Eigen::Matrix<double, 6, 6>;

// A camera as the estimators know it.
struct Viewpoint {
  Lens lens;
  std::optional<Pose> camera_from_world{};
  std::optional<PoseCovariance> covariance{};  // None if the pose is taken as exact.

  [[nodiscard]] PosedCamera posed() const { return {lens, *camera_from_world}; }
};

// What the cameras saw at about one time.
struct Shot {
  std::vector<MarkerSighting> sightings;
  std::vector<double> delays_s{};  // Of each camera's exposure after the shot's time. Empty if they are all 0.
};

// What to make room for, so that a change of view allocates nothing. Only copies of a marker can add to it.
inline std::size_t MostSightings(const Robot& robot, std::size_t cameras) { return robot.markers.size() * cameras; }

// Leaves in `moving` the sightings of markers on moving links by cameras that have a pose.
void MovingPart(const Robot& robot, std::span<const Viewpoint> views, const Shot& shot, Shot& moving);

// Where the model puts a marker's corners. None unless it is in front of the camera, and faces it.
std::optional<Quad> ExpectedQuad(const Viewpoint& view, const Mount& mount, const Pose& world_from_marker);

}  // namespace stria
