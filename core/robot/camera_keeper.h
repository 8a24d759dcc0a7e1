#pragma once

#include <span>

#include "core/geometry/rig.h"
#include "core/robot/camera_pose.h"

namespace stria {

struct CameraReport {
  enum class Source {
    kNone,     // It has no pose, and its sightings are not used.
    kRig,      // As the rig gives it.
    kMarkers,  // From the root's markers in this image.
    kHeld,     // From the root's markers in an earlier image.
  };

  Source source = Source::kNone;
  std::optional<double> moved_px{};  // Set for the one image in which a move is noticed.
  int root_markers = 0;
  std::optional<double> rms_px{};
};

// Keeps one camera's pose true from image to image.
class CameraKeeper {
 public:
  CameraKeeper(const Robot& robot, const RigCamera& camera);

  CameraReport Update(std::span<const MarkerSighting> sightings);
  [[nodiscard]] const Viewpoint& view() const { return view_; }

 private:
  CameraPoser poser_;
  Viewpoint view_;
  bool from_rig_;
  // What the root's markers first said since the last move, and how closely. Slow drift shows against it too.
  std::optional<Pose> settled_;
  double settled_px_ = 0.0;
};

}  // namespace stria
