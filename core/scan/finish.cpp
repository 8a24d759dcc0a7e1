#include <algorithm>
#include <cmath>

#include "core/base/statistics.h"
#include "core/base/units.h"
#include "core/scan/conveyor.h"
#include "core/scan/health.h"
#include "core/scan/plate.h"
#include "core/scan/profile_builder.h"
#include "core/scan/scanner.h"
#include "core/scan/sweep_model.h"

namespace stria {
namespace {

// What is left of a centre's error however many are averaged, as from shading across the stripe.
// That moves a centre by the square of the stripe's width.
constexpr double kUsualWidthPx = 1.3;
constexpr double kCentreBiasPx = 0.0025;
// One camera's errors are not cancelled by another's, and it leans on the axis and the plate.
constexpr double kOneCameraBiasPx = 0.02;

std::string WhyEmpty(const Scan& scan) {
  if (scan.profiles.empty()) return "there is no frame with the laser on";
  const auto seeing =
      std::ranges::count_if(scan.cameras, [](const CameraHealth& camera) { return camera.frames_with_stripe > 0; });
  if (seeing == 0) return "no camera saw a stripe; check the laser, the exposure and the cameras' regions";
  if (seeing == 1) return "only one camera saw the stripe, and the rig does not say where the laser and the plate are";
  return "the cameras' stripes do not meet; check that this is their rig";
}

}  // namespace

Scan FinishScan(const Rig& rig, std::span<const Observation> all_observations, const ScanOptions& options) {
  const std::vector<PosedCamera> cameras = rig.PosedCameras();
  std::vector<const Observation*> observations;
  std::vector<Evidence> evidence;
  for (const Observation& observation : all_observations) {
    if (!observation.profile.info.laser) continue;
    observations.push_back(&observation);
    evidence.push_back(observation.evidence);
  }
  const SweepModel known = KnownSweep(rig, options.laser);
  const bool laser_stands_out = KeepToTheStillPlane(observations, cameras, known.fixed, evidence);
  const SweepModel model = LearnSweep(evidence, known);

  Scan scan;
  scan.axis = model.axis;
  scan.accuracy = rig.accuracy;
  scan.profiles.resize(observations.size());
  ProfileBuilder builder(cameras);
  std::vector<double> pixels_mm;
  std::vector<double> gains;
  const auto build = [&](std::size_t i, const std::optional<Line>& only_near) {
    builder.Build(observations[i]->stripes, observations[i]->rays, model.axis, only_near, scan.profiles[i]);
    if (scan.profiles[i].points.empty()) return;
    pixels_mm.push_back(builder.pixel_mm());
    gains.push_back(builder.gain());
  };
  double information = 0.0;  // About the planes, in 1/mm².
  std::vector<std::size_t> unplaced;
  for (std::size_t i = 0; i < observations.size(); ++i) {
    Profile& profile = scan.profiles[i];
    profile.info = observations[i]->profile.info;
    const PlaneChoice choice = ChoosePlane(observations[i]->matches, evidence[i], model, cameras);
    profile.plane = choice.plane;
    if (profile.plane) {
      build(i, choice.free_about);
      if (evidence[i].count > 0) information += evidence[i].count / Square(evidence[i].Sigma(*profile.plane));
    } else {
      builder.BuildSpot(observations[i]->stripes, profile);
      if (profile.points.empty()) unplaced.push_back(i);
    }
  }

  Vec3 above = Vec3::Zero();
  for (const PosedCamera& camera : cameras) above += camera.centre / static_cast<double>(cameras.size());
  scan.plate = FindPlate(scan.profiles, above, Median(pixels_mm));
  // A few lines fix the plate's tilt less well than a calibration did.
  const bool mostly_stereo = 3 * unplaced.size() < 2 * observations.size();
  const std::optional<Plane>& plate = scan.plate && (mostly_stereo || !rig.plate) ? scan.plate : rig.plate;
  if (!unplaced.empty() && model.axis && plate) {
    PlanesFromPlate(observations, cameras, *model.axis, *plate, scan.profiles);
    for (const std::size_t i : unplaced) {
      if (scan.profiles[i].plane) build(i, std::nullopt);
    }
  }

  JudgeCameras(rig, cameras, observations, scan);
  scan.pixel_mm = Median(pixels_mm);
  double widest_px = kUsualWidthPx;
  for (const CameraHealth& camera : scan.cameras) widest_px = std::max(widest_px, camera.stripe_width_px);
  const double bias_px = std::max(kCentreBiasPx * Square(widest_px / kUsualWidthPx),
                                  scan.degraded || cameras.size() == 1 ? kOneCameraBiasPx : 0.0);
  scan.bias_mm =
      Median(gains) * std::hypot(bias_px * scan.pixel_mm, information > 0.0 ? 1.0 / std::sqrt(information) : 0.0);
  if (std::ranges::all_of(scan.profiles, [](const Profile& profile) { return profile.points.empty(); })) {
    scan.problem = WhyEmpty(scan);
  } else if (!laser_stands_out) {
    scan.problem =
        "moving print shows more lines than the laser; shade the station, fit band-pass filters or use a plain belt";
  }
  return scan;
}

}  // namespace stria
