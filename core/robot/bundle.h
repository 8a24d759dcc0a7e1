#pragma once

#include <memory>
#include <vector>

#include "core/robot/sighting.h"

namespace stria {

// What is believed of each joint before the images are looked at. An infinite sigma says nothing.
struct JointBelief {
  JointVector mean;
  JointVector sigma;
};

struct BundleShot {
  const Shot* shot = nullptr;
  JointVector positions{};
  std::optional<JointBelief> known_positions{};
  // Per second. Given, each camera sees the joints as they were at its own delay, and the speeds are fitted too.
  // It is given for every shot of a bundle, or for none.
  std::optional<JointBelief> known_speeds{};

  // Results.
  JointVector speeds{};
  JointVector sigmas{};
  std::vector<double> errors{};  // Of each sighting: its RMS residual in standard deviations. Large for an outlier.
  std::vector<double> errors_px{};
};

// Sightings, and all that is to be fitted to them: cameras' poses, joints, and the places of markers.
struct RobotBundle {
  // A sighting is an outlier beyond this error.
  static constexpr double kOutlier = 7.0;

  const Robot* robot = nullptr;  // A marker moves if it has a placement_mm, which says how far it may.
  // A camera with a covariance moves, as far as that allows. Sightings by one with no pose must not be given.
  std::vector<Viewpoint> views{};
  std::vector<BundleShot> shots{};
  std::uint64_t shared_joints = 0;  // These have the same position in all shots.
  double misplacement_mm = 0.0;   // Every marker may be this much farther from its place, and half of it from its size.
  bool with_covariances = false;  // Replaces the cameras' covariances, and gives marker_sigmas_mm.

  // Results.
  std::vector<Pose> link_from_marker{};
  double noise = 1.0;  // The residuals' size on moving links, over what the sightings' covariances say. At least 1.
  std::vector<double> marker_sigmas_mm{};

  // What the solver lessens, for comparing solutions at the same `scale` of noise: 1 is a residual of one sigma.
  [[nodiscard]] double Cost(double scale) const;
};

// Robust Gauss-Newton on the reprojections of every sighting's corners. It runs for every frame set, so unlike
// the lenses' adjustment it does without Ceres, and allocates only to grow.
class RobotBundleSolver {
 public:
  RobotBundleSolver();
  RobotBundleSolver(RobotBundleSolver&&) noexcept;
  ~RobotBundleSolver();

  // The starting values must be near enough. False if the numbers broke down.
  bool Solve(RobotBundle& bundle);

  struct Workspace;

 private:
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace stria
