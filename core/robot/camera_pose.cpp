#include "core/robot/camera_pose.h"

#include <algorithm>
#include <opencv2/calib3d.hpp>

#include "core/base/statistics.h"
#include "core/base/units.h"

namespace stria {
namespace {

// A flat marker looks nearly the same from two poses.
std::vector<Pose> PosesFromMarker(const Lens& lens, const Mount& mount, const Quad& corners) {
  std::vector<cv::Point3d> points;
  std::vector<cv::Point2d> rays;
  for (int k = 0; k < 4; ++k) {
    const Vec2 ray = lens.Undistort(corners[k]);
    points.emplace_back(mount.Corner(k).x(), mount.Corner(k).y(), 0.0);
    rays.emplace_back(ray.x(), ray.y());
  }
  std::vector<cv::Mat> turns;
  std::vector<cv::Mat> shifts;
  cv::solvePnPGeneric(points, rays, cv::Matx33d::eye(), cv::noArray(), turns, shifts, false, cv::SOLVEPNP_IPPE_SQUARE);
  std::vector<Pose> poses;
  for (std::size_t i = 0; i < turns.size(); ++i) {
    poses.push_back(MakePose(Vec3(turns[i].ptr<double>()), Vec3(shifts[i].ptr<double>())));
  }
  return poses;
}

}  // namespace

CameraPoser::CameraPoser(const Robot& robot, const Lens& lens)
    : lens_(lens), bundle_{.views = {{lens}}, .shots = {{}}, .with_covariances = true} {
  shot_.sightings.reserve(MostSightings(robot, 1));
  distances_px_.reserve(MostSightings(robot, 1));
  board_.links.resize(1);
  const Posture posture(robot, robot.Rest());
  for (int m = 0; const Mount& mount : robot.markers) {
    board_.markers.push_back({.size_mm = mount.size_mm, .link_from_marker = posture.WorldFromMarker(mount)});
    placements_mm_.push_back(robot.OnRoot(m++) ? mount.placement_mm : -1.0);
  }
}

void CameraPoser::See(std::span<const MarkerSighting> sightings) {
  shot_.sightings.clear();
  for (const MarkerSighting& sighting : sightings) {
    const double placement_mm = placements_mm_[sighting.marker];
    if (placement_mm < 0) continue;
    shot_.sightings.push_back({0, sighting.marker, sighting.corners, sighting.whitening});
    // A marker that may be misplaced counts for as little as that makes it worth.
    const double px_per_mm = std::sqrt(Area(sighting.corners)) / board_.markers[sighting.marker].size_mm;
    const double doubt_px = placement_mm / kCoverageFactor * px_per_mm;
    if (doubt_px > 0) shot_.sightings.back().whitening = QuadCovariance::Identity() / std::hypot(2 * doubt_px, 0.02);
  }
}

std::optional<double> CameraPoser::ShiftPx(const Pose& camera_from_world) {
  distances_px_.clear();
  for (const MarkerSighting& sighting : shot_.sightings) {
    const Mount& mount = board_.markers[sighting.marker];
    const std::optional<Quad> quad = ExpectedQuad({lens_, camera_from_world}, mount, mount.link_from_marker);
    distances_px_.push_back(quad ? (MeanCorner(*quad) - MeanCorner(sighting.corners)).norm() : lens_.width);
  }
  return distances_px_.empty() ? std::nullopt : std::optional(Median(distances_px_));
}

std::optional<CameraPose> CameraPoser::Solve(const std::optional<Pose>& guess) {
  if (shot_.sightings.size() < kMinRootMarkers) return std::nullopt;
  return guess && ShiftPx(*guess) < 5.0 ? Refine(*guess) : SolveFromNothing();
}

std::optional<CameraPose> CameraPoser::Refine(const Pose& start) {
  // Beyond this, the markers or the intrinsics are not those of the files.
  constexpr double kMaxRmsPx = 5.0;
  PoseCovariance vague = PoseCovariance::Zero();
  vague.diagonal() << Vec3::Constant(1.0), Vec3::Constant(1e8);
  Viewpoint& view = bundle_.views[0] = {lens_, start, vague};
  BundleShot& shot = bundle_.shots[0];
  bundle_.robot = &board_;
  shot.shot = &shot_;
  if (!solver_.Solve(bundle_)) return std::nullopt;
  distances_px_.clear();
  for (std::size_t i = 0; i < shot.errors.size(); ++i) {
    if (shot.errors[i] <= RobotBundle::kOutlier) distances_px_.push_back(shot.errors_px[i]);
  }
  const int agreeing = static_cast<int>(distances_px_.size());
  if (agreeing < kMinRootMarkers || Rms(distances_px_) > kMaxRmsPx) return std::nullopt;
  return CameraPose{*view.camera_from_world, *view.covariance, agreeing, Rms(distances_px_)};
}

std::optional<CameraPose> CameraPoser::SolveFromNothing() {
  constexpr std::size_t kTried = 8;
  std::vector<MarkerSighting>& sightings = shot_.sightings;
  std::ranges::sort(sightings, std::greater(), [](const MarkerSighting& sighting) { return Area(sighting.corners); });
  std::vector<std::pair<double, Pose>> starts;
  for (const MarkerSighting& sighting : std::span(sightings).first(std::min(kTried, sightings.size()))) {
    const Mount& mount = board_.markers[sighting.marker];
    for (const Pose& camera_from_marker : PosesFromMarker(lens_, mount, sighting.corners)) {
      const Pose start = camera_from_marker * mount.link_from_marker.inverse();
      if (start.matrix().allFinite()) starts.emplace_back(*ShiftPx(start), start);
    }
  }
  std::ranges::sort(starts, {}, &std::pair<double, Pose>::first);
  std::optional<CameraPose> best;
  for (std::size_t i = 0; i < std::min<std::size_t>(3, starts.size()); ++i) {
    const std::optional<CameraPose> pose = Refine(starts[i].second);
    if (pose && (!best || pose->rms_px < best->rms_px)) best = pose;
  }
  return best;
}

}  // namespace stria
