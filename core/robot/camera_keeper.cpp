#include "core/robot/camera_keeper.h"

namespace stria {

CameraKeeper::CameraKeeper(const Robot& robot, const RigCamera& camera)
    : poser_(robot, camera.lens),
      view_{camera.lens, camera.camera_from_world},
      from_rig_(camera.camera_from_world.has_value()) {}

CameraReport CameraKeeper::Update(std::span<const MarkerSighting> sightings) {
  constexpr double kMovedPx = 0.25;
  constexpr double kRigDisagreesPx = 1.5;  // A rig and a board are never made to each other's accuracy.
  poser_.See(sightings);
  const std::optional<CameraPose> fresh = poser_.Solve(view_.camera_from_world);
  CameraReport report;
  if (view_.camera_from_world) {
    const std::optional<double> shift_px = poser_.ShiftPx(settled_.value_or(*view_.camera_from_world));
    const double noise_px = 2 * std::max(settled_px_, fresh ? fresh->rms_px : 0.0);
    // Without a fresh pose to confirm it, one or two markers must be well out.
    if (shift_px > noise_px + (settled_ && fresh ? kMovedPx : kRigDisagreesPx)) {
      report.moved_px = shift_px;
      from_rig_ = false;
      settled_.reset();
      view_ = {view_.lens};
    }
  }
  if (fresh) {
    report.root_markers = fresh->markers;
    report.rms_px = fresh->rms_px;
    if (!settled_) settled_ = fresh->camera_from_world, settled_px_ = fresh->rms_px;
    if (!from_rig_) view_ = {view_.lens, fresh->camera_from_world, fresh->covariance};
  }
  using enum CameraReport::Source;
  report.source = from_rig_ ? kRig : fresh ? kMarkers : view_.camera_from_world ? kHeld : kNone;
  return report;
}

}  // namespace stria
