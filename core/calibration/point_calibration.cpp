#include "core/calibration/point_calibration.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "core/base/error.h"
#include "core/base/statistics.h"
#include "core/base/units.h"
#include "core/calibration/linear_camera.h"

namespace stria {
namespace {

constexpr std::size_t kMinKnownPoints = 6;
// A longer table leaves out every nth point together, to bound the time.
constexpr std::size_t kMaxPointFolds = 50;

// From the stiffest lens to the freest. Few noisy points predict best with a stiff one.
constexpr unsigned kPointLensModels[] = {
    kLensFocal,
    kLensFocal | kLensK1,
    kLensFocal | kLensCentre,
    kLensFocal | kLensCentre | kLensAspect | kLensSkew,
    kLensFocal | kLensCentre | kLensAspect | kLensK1,
    kLensFocal | kLensCentre | kLensAspect | kLensK1 | kLensK2 | kLensTangential,
};

std::pair<int, int> ImageSize(const PointTable& table, const PointOptions& options) {
  constexpr std::pair<int, int> kCommon[] = {{640, 480},   {800, 600},   {1024, 768},  {1280, 1024}, {1600, 1200},
                                             {1920, 1200}, {2448, 2048}, {4096, 3000}, {5472, 3648}};
  const std::pair<int, int> given[] = {{options.width, options.height}};
  std::string outside;
  for (const auto& [width, height] : options.width > 0 ? std::span<const std::pair<int, int>>(given) : kCommon) {
    const Lens frame{width, height};
    outside.clear();
    for (const KnownPoint& point : table.points) {
      for (const auto& pixel : point.pixels) {
        if (!pixel || frame.Contains(*pixel, -1.0)) continue;
        outside = fmt::format("point {} is at pixel ({}, {}), outside a {}x{} image", point.name, pixel->x(),
                              pixel->y(), width, height);
      }
    }
    if (outside.empty()) return {width, height};
  }
  throw Error("{}", outside);
}

// The thickness of some points as a share of their length.
double Thickness(std::span<const Vec3> points) {
  const Vec3 variances = SpreadOf(points).variances_mm2;
  return variances[2] > 0.0 ? std::sqrt(std::max(variances[0], 0.0) / variances[2]) : 0.0;
}

// With one point off the plane, the matrix still has a free parameter.
void RequireDepth(const std::string& camera, const Sighting& sighting) {
  constexpr double kMinThickness = 0.01;
  if (sighting.points.size() < kMinKnownPoints) {
    throw Error("camera '{}' sees {} points, and needs at least {}", camera, sighting.points.size(), kMinKnownPoints);
  }
  std::vector<Vec3> points;
  for (const SeenPoint& seen : sighting.points) points.push_back(seen.point_mm);
  for (std::size_t i = 0; i < points.size(); ++i) {
    std::swap(points[0], points[i]);
    if (Thickness(std::span(points).subspan(1)) > kMinThickness) continue;
    throw Error("the points that camera '{}' sees are coplanar; at least two must lie well off the plane of the rest",
                camera);
  }
}

// Leaves out the points whose index is `fold`, modulo `folds`.
std::vector<Sighting> SightingsOf(const PointTable& table, std::size_t folds = 1, std::size_t fold = 1) {
  std::vector<Sighting> sightings;
  for (int c = 0; c < std::ssize(table.cameras); ++c) {
    Sighting& sighting = sightings.emplace_back(Sighting{c, 0, {}});
    for (std::size_t i = 0; i < table.points.size(); ++i) {
      const KnownPoint& point = table.points[i];
      if (point.pixels[c] && i % folds != fold) sighting.points.push_back({point.position_mm, *point.pixels[c]});
    }
  }
  return sightings;
}

Bundle FitLinear(std::vector<Sighting> sightings, int width, int height) {
  Bundle bundle{{}, {}, {Pose::Identity()}, {}, std::move(sightings)};
  for (const Sighting& sighting : bundle.sightings) {
    const PosedCamera camera = SplitCameraMatrix(FitCameraMatrix(sighting.points), width, height);
    bundle.lenses.push_back(camera.lens);
    bundle.camera_from_world.push_back(camera.camera_from_world);
  }
  return bundle;
}

// Gives the terms that the model holds their textbook values, turning each camera to keep its aim.
Bundle StartFrom(Bundle bundle, unsigned terms) {
  for (std::size_t c = 0; c < bundle.lenses.size(); ++c) {
    Lens& lens = bundle.lenses[c];
    if ((terms & kLensSkew) == 0) lens.skew = 0.0;
    if ((terms & kLensAspect) == 0) lens.fx = lens.fy = std::sqrt(lens.fx * lens.fy);
    if ((terms & kLensCentre) != 0) continue;
    const Vec2 middle((lens.width - 1) / 2.0, (lens.height - 1) / 2.0);
    const Vec3 aim = lens.Undistort(middle).homogeneous().normalized();
    const Vec3 axis = aim.cross(Vec3::UnitZ());
    bundle.camera_from_world[c].prerotate(RotationFromRodrigues(axis.normalized() * std::acos(aim.z())));
    lens.cx = middle.x();
    lens.cy = middle.y();
  }
  return bundle;
}

std::optional<Vec3> Locate(const Bundle& bundle, const KnownPoint& point, bool linear) {
  std::vector<CameraMatrix> matrices;
  std::vector<Vec2> pixels;
  std::vector<Line> rays;
  for (std::size_t c = 0; c < point.pixels.size(); ++c) {
    if (!point.pixels[c]) continue;
    matrices.push_back(MatrixOf(bundle.lenses[c], bundle.camera_from_world[c]));
    pixels.push_back(*point.pixels[c]);
    rays.push_back(PosedCamera(bundle.lenses[c], bundle.camera_from_world[c]).Ray(pixels.back()));
  }
  if (rays.size() < 2) return std::nullopt;
  return linear ? TriangulateLinear(matrices, pixels) : Triangulate(rays);
}

// The points are held, so no camera bears on another. False if one cannot be fitted.
bool AdjustEachCamera(Bundle& bundle, unsigned terms) {
  for (const Sighting& sighting : bundle.sightings) {
    Lens& lens = bundle.lenses[sighting.camera];
    Pose& pose = bundle.camera_from_world[sighting.camera];
    Bundle alone{{lens}, {pose}, bundle.world_from_target, {}, {{0, 0, sighting.points}}};
    if (!std::isfinite(Adjust(alone, {terms, BundleOptions::Anchor::kViews}))) return false;
    lens = alone.lenses[0];
    pose = alone.camera_from_world[0];
  }
  return true;
}

// A fit of all the points, and of all but each fold.
struct CrossValidated {
  Bundle whole;
  std::vector<Bundle> refits;
  double left_out_px = std::numeric_limits<double>::infinity();
};

// `terms` of kLensFixed asks for the linear fit.
CrossValidated CrossValidate(const PointTable& table, const Bundle& linear, unsigned terms) {
  CrossValidated result{terms == kLensFixed ? linear : StartFrom(linear, terms), {}};
  if (terms != kLensFixed && !AdjustEachCamera(result.whole, terms)) return result;
  const std::size_t folds = std::min(table.points.size(), kMaxPointFolds);
  for (std::size_t fold = 0; fold < folds; ++fold) {
    Bundle& refit = result.refits.emplace_back(result.whole);
    refit.sightings = SightingsOf(table, folds, fold);
    if (terms == kLensFixed) {
      refit = FitLinear(refit.sightings, linear.lenses[0].width, linear.lenses[0].height);
    } else {
      AdjustEachCamera(refit, terms);
    }
  }
  std::vector<double> errors_px;
  for (std::size_t i = 0; i < table.points.size(); ++i) {
    const KnownPoint& point = table.points[i];
    for (int c = 0; c < std::ssize(point.pixels); ++c) {
      if (!point.pixels[c]) continue;
      errors_px.push_back(result.refits[i % folds].Residual({c, 0, {}}, {point.position_mm, *point.pixels[c]}).norm());
    }
  }
  result.left_out_px = Rms(errors_px);
  return result;
}

CrossValidated BestModel(const PointTable& table, const Bundle& linear) {
  std::optional<CrossValidated> best;
  for (const unsigned terms : kPointLensModels) {
    // A left-out fit needs more equations than unknowns.
    const auto enough = [&](const Sighting& s) { return 2 * std::ssize(s.points) - 2 > 6 + std::popcount(terms); };
    if (!std::ranges::all_of(linear.sightings, enough)) continue;
    CrossValidated fit = CrossValidate(table, linear, terms);
    if (!best || fit.left_out_px < 0.97 * best->left_out_px) best = std::move(fit);
  }
  if (!best || !std::isfinite(best->left_out_px)) throw Error("no camera fits these points; check the table");
  return *best;
}

void EstimatePoints(const PointTable& table, const CrossValidated& fit, bool linear, PointCalibration& result) {
  std::vector<double> own_mm;
  std::vector<double> left_out_mm;
  Box volume;
  for (std::size_t i = 0; i < table.points.size(); ++i) {
    const KnownPoint& point = table.points[i];
    volume.extend(point.position_mm);
    PointEstimate& estimate = result.points.emplace_back(PointEstimate{Locate(fit.whole, point, linear), {}});
    const auto left_out = Locate(fit.refits[i % fit.refits.size()], point, linear);
    if (!estimate.estimated_mm || !left_out) continue;
    own_mm.push_back((*estimate.estimated_mm - point.position_mm).norm());
    estimate.left_out_error_mm = left_out_mm.emplace_back((*left_out - point.position_mm).norm());
  }
  result.rig.accuracy.volume = volume;
  if (own_mm.empty()) {
    // With one camera, the error across its line of sight is all that can be known.
    const double distance_mm = (fit.whole.PosedCameras()[0].centre - volume.center()).norm();
    left_out_mm.push_back(fit.left_out_px * distance_mm / fit.whole.lenses[0].fx);
  } else {
    result.rms_mm = Rms(own_mm);
  }
  result.expected_error_mm = Rms(left_out_mm);
  result.rig.accuracy.length_mm = kCoverageFactor * *result.expected_error_mm;
}

// What about the layout of cameras and points lets errors grow.
std::vector<std::string> Weaknesses(const PointTable& table, const Bundle& bundle, const PointCalibration& result) {
  std::vector<std::string> causes;
  const Vec3 middle = result.rig.accuracy.volume->center();
  const auto cameras = bundle.PosedCameras();
  double widest_deg = 0.0;
  for (std::size_t c = 0; c < cameras.size(); ++c) {
    const CameraFit& fit = result.cameras[c];
    if (fit.coverage < 0.15) {
      causes.push_back(fmt::format(
          "the points cover {:.0f}% of the image of '{}', too little to fix its focal length ({:.0f} ± {:.0f} px); "
          "use a larger piece or move closer",
          100 * fit.coverage, table.cameras[c], cameras[c].lens.fx, fit.focal_uncertainty_px.value_or(0.0)));
    }
    for (const PosedCamera& other : cameras) {
      const double cosine = (cameras[c].centre - middle).normalized().dot((other.centre - middle).normalized());
      widest_deg = std::max(widest_deg, Degrees(std::acos(std::min(cosine, 1.0))));
    }
  }
  if (cameras.size() > 1 && widest_deg < 15.0) {
    causes.push_back(fmt::format(
        "the cameras look from only {:.1f}° apart, so an error across the view grows {:.0f} times in depth; set them "
        "30° or more apart",
        widest_deg, 1 / std::sin(Radians(std::max(widest_deg, 0.01)))));
  }
  return causes;
}

void CheckPoints(const PointTable& table, const Bundle& bundle, const PointOptions& options, PointCalibration& result) {
  const Box& volume = *result.rig.accuracy.volume;
  for (int c = 0; c < std::ssize(table.cameras); ++c) {
    if ((bundle.camera_from_world[c] * volume.center()).z() < 0.0) {
      result.problems.push_back(fmt::format(
          "camera '{}' sees a mirror image of the points: x, y and z are left-handed, or u and v are swapped",
          table.cameras[c]));
    }
    if (result.cameras[c].rms_px <= options.max_rms_px) continue;
    const auto miss_px = [&](const KnownPoint& point) {
      return point.pixels[c] ? bundle.Residual({c, 0, {}}, {point.position_mm, *point.pixels[c]}).norm() : 0.0;
    };
    const KnownPoint& worst = *std::ranges::max_element(table.points, {}, miss_px);
    result.problems.push_back(fmt::format(
        "the pixels of '{}' miss any one camera by {:.1f} px RMS (limit {}); point {} misses most, by {:.1f} px",
        table.cameras[c], result.cameras[c].rms_px, options.max_rms_px, worst.name, miss_px(worst)));
  }
  const double limit_mm = options.max_relative_error * volume.diagonal().norm();
  if (!(*result.expected_error_mm <= limit_mm)) {
    result.problems.push_back(fmt::format("a point left out of the fit is placed {:.2f} mm wrong, RMS (limit {:.2f})",
                                          *result.expected_error_mm, limit_mm));
  }
  auto& list = result.problems.empty() ? result.advice : result.problems;
  for (std::string& cause : Weaknesses(table, bundle, result)) list.push_back(std::move(cause));
}

}  // namespace

PointCalibration CalibrateFromPoints(const PointTable& table, const PointOptions& options) {
  const std::vector<Sighting> sightings = SightingsOf(table);
  for (const Sighting& sighting : sightings) RequireDepth(table.cameras[sighting.camera], sighting);
  const auto [width, height] = ImageSize(table, options);
  const Bundle linear = FitLinear(sightings, width, height);
  for (std::size_t c = 0; c < table.cameras.size(); ++c) {
    const bool usable =
        std::isfinite(linear.RmsPx(static_cast<int>(c))) && linear.lenses[c].fx >= 1.0 && linear.lenses[c].fy >= 1.0;
    if (!usable) throw Error("no camera could give the pixels of '{}'; check its two columns", table.cameras[c]);
  }
  const CrossValidated fit = options.linear ? CrossValidate(table, linear, kLensFixed) : BestModel(table, linear);

  PointCalibration result;
  TakeCameras(fit.whole, fit.refits, table.cameras, result);
  EstimatePoints(table, fit, options.linear, result);
  CheckPoints(table, fit.whole, options, result);
  if (options.width == 0) {
    result.advice.push_back(
        fmt::format("the images were taken to be {}x{}; if they are not, give --size", width, height));
  }
  return result;
}

}  // namespace stria
