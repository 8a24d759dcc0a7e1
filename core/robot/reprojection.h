#pragma once

#include <span>
#include <vector>

#include "core/robot/bundle.h"
#include "core/robot/joint_state.h"

namespace stria {

// The joints of one or more shots, fitted to every corner in every camera.
struct ReprojectionFit {
  const RobotBundle* bundle = nullptr;
  std::vector<PerJoint<JointEvidence>> evidence;  // For each shot.
  // How far the markers seem to be from where the model has them, if the residuals say that they are. Else 0.
  double misplacement_mm = 0.0;
  // How far they can be, if there are markers enough to tell.
  std::optional<double> checked_mm;
};

// Allocates only to grow.
class ReprojectionFitter {
 public:
  // Solves `problem`, whose shots are MovingParts, from each start, and keeps the best. A joint in which an equally
  // good one differs is ambiguous. `starts` has a posture for each shot, then the same for the next start, and so on.
  // `checked_mm` is that of an earlier fit. Null if no start could be solved. The result lasts until the next fit.
  const ReprojectionFit* Fit(const RobotBundle& problem, std::span<const JointVector> starts,
                             std::optional<double> checked_mm = {});

 private:
  std::span<const RobotBundle> SolveEach(const RobotBundle& problem, std::span<const JointVector> starts);
  double MedianMissMm();
  void AllowForMisplacement(const RobotBundle& problem, double miss_mm, std::optional<double> checked_mm);

  RobotBundleSolver solver_;
  std::vector<RobotBundle> solved_;
  RobotBundle loose_;
  std::vector<double> misses_mm_;
  ReprojectionFit fit_;
};

}  // namespace stria
