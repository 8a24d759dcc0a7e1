#include "daemon/calibration/draft.h"

#include <fmt/format.h>

#include "core/base/error.h"
#include "proto/calibration/calibration_messages.h"

namespace stria {

Draft::Draft(ProcedureOptions options, std::optional<Rig> in_force)
    : options_(std::move(options)), in_force_(std::move(in_force)), rig_(in_force_.value_or(Rig{})) {}

void Draft::Take(const Calibration& calibration, Json report) {
  if (!calibration.problems.empty()) throw Error("{}", fmt::join(calibration.problems, "; "));
  report["text"] = CalibrationText(report);
  reports_.push_back(std::move(report));
  rig_ = calibration.rig;
}

// Recipes name regions of the world. Even after a bump, the old rig places the board well enough for them.
void Draft::KeepWorld(const BoardView& on_plate, Calibration& calibration) {
  constexpr double kMaxBumpPx = 10.0;
  BoardView seen{on_plate.name, {}};
  for (const RigCamera& old : in_force_->cameras) {
    const RigCamera* now = calibration.rig.FindCamera(old.name);
    const bool same = now != nullptr && now->lens.width == old.lens.width && now->lens.height == old.lens.height;
    seen.found.push_back(same ? on_plate.found[now - calibration.rig.cameras.data()] : std::nullopt);
    if (same) calibration.rig.cameras[now - calibration.rig.cameras.data()].region = old.region;
  }
  if (options_.new_world) return;
  try {
    const Pose old_from_board = LocateBoard(*in_force_, options_.board, seen, kMaxBumpPx);
    const Pose new_from_board = LocateBoard(calibration.rig, options_.board, on_plate);
    calibration.rig = MovedRig(calibration.rig, old_from_board * new_from_board.inverse());
    plate_wanted_ = in_force_->plate;
  } catch (const Error&) {
    calibration.advice.emplace_back(
        "the cameras have moved too far to keep the old world frame; check the recipes' regions");
  }
}

void Draft::FitCameras(const BoardViews& views) {
  BoardCalibration calibration = CalibrateFromBoard(options_.board, views, {0, options_.thickness_mm});
  plate_wanted_ = Plane{};
  if (in_force_) KeepWorld(views.views[0], calibration);
  if (options_.gauge_mm)
    std::erase_if(calibration.advice, [](const std::string& line) { return line.ends_with("calibrate scale"); });
  Take(calibration, CalibrationMessage(views, calibration));
}

void Draft::FitConveyor(const std::vector<BoardView>& views, const std::vector<double>& positions_mm) {
  std::vector<ConveyorStop> stops;
  for (const BoardView& view : views) {
    const Pose pose = LocateBoard(rig_, options_.board, view);
    // A chessboard may be found half a turn round, which moves its origin but not its centre.
    const Vec3 centre(options_.board.centre_mm().x(), options_.board.centre_mm().y(), 0.0);
    const double seen_mm = stops.empty() ? 0.0 : (pose * centre - stops[0].world_from_board * centre).norm();
    stops.push_back({positions_mm.empty() ? seen_mm : positions_mm[stops.size()], pose});
  }
  const ConveyorCalibration calibration = CalibrateConveyor(rig_, options_.board, stops);
  Take(calibration, CalibrationMessage(calibration));
  conveyor_has_scale_ = !positions_mm.empty();
}

void Draft::FitPlane(const std::vector<std::vector<Vec3>>& lines) {
  const LaserCalibration calibration = CalibrateLaserPlane(rig_, options_.lasers[0], lines);
  Take(calibration, CalibrationMessage(calibration));
}

void Draft::FitLasers(const std::vector<ScanResultPtr>& scans) {
  std::optional<ScaleCheck> check;
  for (const int laser : options_.lasers) {
    std::vector<Observation> observations;
    for (const ScanResultPtr& scan : scans) {
      if (scan->options.laser != laser) continue;
      observations.insert(observations.end(), scan->observations.begin(), scan->observations.end());
    }
    const Scan scan = FinishScan(RigToLearnLaser(rig_, laser), observations, {.laser = laser});
    const LaserCalibration calibration = CalibrateLaser(rig_, laser, observations, scan);
    Take(calibration, CalibrationMessage(calibration));
    if (options_.gauge_mm && !check) check = MeasureGaugeBlock(rig_, scan, *options_.gauge_mm);
  }
  if (check) {
    const Calibration calibration = CorrectScale(rig_, *check);
    Take(calibration, CalibrationMessage(*check, calibration));
  }
  if (rig_.conveyor && !conveyor_has_scale_) rig_.conveyor->normalize();
  if (plate_wanted_) rig_ = LevelledRig(rig_, *plate_wanted_);
}

}  // namespace stria
