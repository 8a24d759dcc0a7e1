#pragma once

#include <span>
#include <vector>

#include "core/geometry/rig.h"
#include "core/robot/camera_keeper.h"
#include "core/robot/joint_state.h"
#include "core/robot/marker_follower.h"
#include "core/robot/posture_search.h"
#include "core/robot/published_methods.h"
#include "core/robot/reprojection.h"

namespace stria {

struct TrackerOptions {
  PoseMethod method = PoseMethod::kReprojection;
  double normal_weight_mm = kDefaultNormalWeightMm;
  bool follow = true;  // False searches every image whole, and makes each result independent of the one before.
  // How hard the joints may accelerate, in Joint::unit a second squared. It bounds what earlier speeds say of the
  // present ones, which matters only when cameras expose at different times.
  double acceleration = 10.0;
};

// One image for each of the rig's cameras, or an empty view.
struct RobotImages {
  double time_s = 0.0;
  std::vector<ImageView> images;
  std::vector<double> delays_s{};  // Of the middle of each exposure after `time_s`. Empty if they are all 0.
  double timing_sigma_s = 0.0;     // How well those times are known.
};

struct RobotState {
  std::vector<JointEstimate> joints;  // At the images' `time_s`.
  std::vector<MarkerPose> markers;
  std::vector<CameraReport> cameras;
  std::vector<Viewpoint> views;
  Shot shot;
  std::vector<int> rejected_markers;  // Seen, but never where the model has them.
  std::optional<double> rms_px;
  double misplacement_mm = 0.0;  // See ReprojectionFit.
  bool followed = false;         // False if the images had to be searched whole.
};

// Throws Error if a camera has no pose, and the robot too few markers on its root to give it one.
void RequirePosable(const Robot& robot, const Rig& rig);

// Turns images into joint states: the pipeline of both `stria pose` and the daemon. One thread at a time.
// It allocates only to grow, and to pose a camera that has no pose.
class RobotTracker {
 public:
  // Throws as RequirePosable does.
  RobotTracker(Robot robot, const Rig& rig, const TrackerOptions& options = {});
  RobotTracker(const RobotTracker&) = delete;
  RobotTracker& operator=(const RobotTracker&) = delete;

  [[nodiscard]] const Robot& robot() const { return robot_; }
  // The result lasts until the next update.
  const RobotState& Update(const RobotImages& input);

 private:
  // What the last update left for the next.
  struct Memory {
    double time_s = 0.0;
    JointVector positions;
    JointVector speeds;
    PerJoint<JointEstimate> joints;
    int moving_sightings = 0;
  };

  [[nodiscard]] JointVector Predicted(double time_s) const;
  bool Follow(const RobotImages& input);
  void Gather(const RobotImages& input);
  [[nodiscard]] std::optional<JointBelief> ExpectedSpeeds(const RobotImages& input) const;
  PerJoint<JointEvidence> FitCorners(const RobotImages& input);
  [[nodiscard]] bool Continues(const ReprojectionFit& fit) const;
  void Conclude(const RobotImages& input, PerJoint<JointEvidence> evidence);

  const Robot robot_;
  TrackerOptions options_;
  std::vector<MarkerFollower> followers_;
  std::vector<CameraKeeper> keepers_;
  std::vector<int> root_sightings_;  // Each camera's, in its last image.
  std::optional<Memory> memory_;
  std::optional<double> checked_mm_;  // See ReprojectionFit.
  std::size_t updates_ = 0;
  MarkerTriangulator triangulator_;
  MarkerPoseFitter pose_fitter_;
  PostureSearch search_;
  ReprojectionFitter corner_fitter_;
  Shot moving_;
  RobotBundle problem_;
  RobotState state_;
};

}  // namespace stria
