#pragma once

#include <optional>
#include <span>

#include "core/robot/bundle.h"

namespace stria {

// With fewer markers, one that is wrong or seen flipped cannot be told.
constexpr int kMinRootMarkers = 3;

struct CameraPose {
  Pose camera_from_world;
  PoseCovariance covariance;
  int markers = 0;  // That agree with it.
  double rms_px = 0.0;
};

// Poses a camera from the markers on the root link. Given a good guess, it allocates only to grow.
class CameraPoser {
 public:
  CameraPoser(const Robot& robot, const Lens& lens);

  // The other methods use these sightings, less those of markers that move.
  void See(std::span<const MarkerSighting> sightings);
  // `guess` is tried first. None unless kMinRootMarkers, and most of them, agree.
  std::optional<CameraPose> Solve(const std::optional<Pose>& guess);
  // The median distance between where the markers were seen and where a pose puts them. None if none was seen.
  std::optional<double> ShiftPx(const Pose& camera_from_world);

 private:
  std::optional<CameraPose> Refine(const Pose& start);
  std::optional<CameraPose> SolveFromNothing();

  Lens lens_;
  Robot board_;                        // The root alone, with every marker in its frame.
  std::vector<double> placements_mm_;  // Of each marker. Negative for one that moves.
  Shot shot_;
  RobotBundle bundle_;
  RobotBundleSolver solver_;
  std::vector<double> distances_px_;
};

}  // namespace stria
