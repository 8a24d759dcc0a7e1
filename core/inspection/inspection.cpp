#include "core/inspection/inspection.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/units.h"
#include "core/inspection/deviation.h"
#include "core/inspection/locate.h"
#include "core/inspection/measure.h"
#include "core/inspection/verdict.h"

namespace stria {
namespace {

// The standard uncertainty of a conveyor's positions, along its travel.
Vec3 TravelSigma(const Scan& scan) {
  const FrameInfo& first = scan.profiles.front().info;
  const FrameInfo& last = scan.profiles.back().info;
  if (!first.shift_mm || !last.shift_mm) return Vec3::Zero();
  const auto sigma = [](const Profile& profile) { return profile.info.shift_sigma_mm; };
  return (*last.shift_mm - *first.shift_mm).normalized() * sigma(*std::ranges::max_element(scan.profiles, {}, sigma));
}

// Adds what the calibration and the conveyor leave in doubt. Errors grow with the square of the distance outside what
// was calibrated, in units of its size.
void AddRigUncertainty(const Rig& rig, const Scan& scan, const MeasurementSpec& spec,
                       const std::vector<FeatureResult>& features, Measurement& measurement) {
  // A stored cloud may be inspected with no rig.
  const RigAccuracy& accuracy = rig.accuracy.length_mm > 0.0 || rig.accuracy.scale > 0.0 ? rig.accuracy : scan.accuracy;
  const Vec3 travel_mm = kCoverageFactor * std::sqrt(2.0) * TravelSigma(scan);
  double outside = 0.0;
  double shortest_mm = 1e9;
  double travel_share = spec.features.empty() ? 1.0 : 0.0;
  for (const std::size_t index : spec.features) {
    const Geometry& geometry = *features[index].geometry;
    if (accuracy.volume) {
      outside = std::max(outside,
                         accuracy.volume->exteriorDistance(geometry.centre) / (0.25 * accuracy.volume->sizes().norm()));
    }
    if (features[index].length_mm > 0.0) shortest_mm = std::min(shortest_mm, features[index].length_mm);
    // A shape that slides in itself along the travel is none the worse for it.
    const double along = std::abs(geometry.direction.dot(travel_mm.normalized()));
    travel_share =
        std::max(travel_share, geometry.shape == Shape::kPlane  ? along
                               : geometry.shape == Shape::kEdge ? std::sqrt(1.0 - std::min(1.0, along * along))
                                                                : 1.0);
  }
  const double growth = Square(1.0 + outside);
  const double length_mm = std::hypot(growth * accuracy.length_mm, travel_share * travel_mm.norm());
  const double value = std::abs(*measurement.value);
  double added = std::hypot(length_mm, accuracy.scale * value);
  if (spec.tool == Tool::kAngle) added = Degrees(length_mm / shortest_mm);
  if (spec.tool == Tool::kPosition) added = 2.0 * std::hypot(length_mm, accuracy.scale * spec.at_mm.norm());
  if (spec.tool == Tool::kVolume)
    added = 3.0 * std::hypot(accuracy.scale * value, length_mm * std::cbrt(value * value));
  measurement.uncertainty = std::hypot(measurement.uncertainty, added);
  if (!measurement.lines.empty()) measurement.line_uncertainty = std::hypot(measurement.line_uncertainty, added);
}

void SetVerdict(const Recipe& recipe, Inspection& inspection) {
  inspection.verdict = Verdict::kPass;
  for (const Measurement& measurement : inspection.measurements)
    inspection.verdict = Worse(inspection.verdict, measurement.verdict);
  const auto withhold = [&](std::string reason) {
    inspection.verdict = Verdict::kInvalid;
    inspection.reason = std::move(reason);
  };
  if (recipe.measurements.empty()) {
    withhold("the recipe has no measurements");
  } else if (!recipe.confirmed) {
    withhold("the recipe is a draft: check its limits, then set 'confirmed: true'");
  } else if (inspection.verdict == Verdict::kInvalid) {
    const Measurement& first = *std::ranges::find(inspection.measurements, Verdict::kInvalid, &Measurement::verdict);
    withhold(fmt::format("{}: {}", first.name, first.reason));
  } else if (inspection.verdict == Verdict::kPass && inspection.degraded && !recipe.allow_degraded) {
    withhold("a camera has failed, and the recipe does not allow a part to pass on one");
  }
}

}  // namespace

Inspection InvalidInspection(const Recipe& recipe, std::string_view reason) {
  Inspection inspection;
  inspection.recipe = recipe.name;
  inspection.reason = reason;
  for (const MeasurementSpec& spec : recipe.measurements) {
    Measurement& measurement = inspection.measurements.emplace_back();
    measurement.name = spec.name;
    measurement.unit = spec.tool == Tool::kAngle ? "deg" : spec.tool == Tool::kVolume ? "mm3" : "mm";
    measurement.tolerance = spec.tolerance;
    measurement.reason = reason;
    measurement.tool = spec.tool;
    for (const std::size_t index : spec.features) measurement.features.push_back(recipe.features[index].name);
  }
  return inspection;
}

Inspection Inspect(const Recipe& recipe, const Scan& scan, const Rig& rig) {
  Location location;
  location.problem = scan.problem.empty() && scan.profiles.empty() ? "the scan is empty" : scan.problem;
  if (recipe.reference && location.problem.empty()) location = Locate(*recipe.reference, scan);
  Inspection inspection = InvalidInspection(recipe, location.problem);
  inspection.degraded = scan.degraded;
  const auto lit = std::ranges::count_if(scan.profiles, [](const Profile& profile) { return !profile.points.empty(); });
  inspection.coverage = static_cast<double>(lit) / std::max(1.0, static_cast<double>(scan.profiles.size()));
  if (!location.problem.empty()) return inspection;

  const PlacedScan placed(scan, location.part_from_world);
  if (recipe.reference) {
    inspection.world_from_part = location.part_from_world.inverse();
    inspection.deviations_mm = Deviations(placed, *recipe.reference);
  }
  std::vector<Feature> features;
  for (const FeatureSpec& spec : recipe.features) {
    features.push_back(FindFeature(placed, spec, features));
    inspection.features.push_back(ResultOf(placed, features.back()));
  }
  for (std::size_t i = 0; i < recipe.measurements.size(); ++i) {
    const MeasurementSpec& spec = recipe.measurements[i];
    Measurement& measurement = inspection.measurements[i];
    if (spec.tool == Tool::kDeviation) {
      MeasureDeviation(placed, *recipe.reference, inspection.deviations_mm, spec, measurement);
    } else {
      Measure(placed, spec, features, measurement);
    }
    if (!measurement.value) continue;
    AddRigUncertainty(rig, scan, spec, inspection.features, measurement);
    JudgeMeasurement(spec, measurement);
  }
  SetVerdict(recipe, inspection);
  return inspection;
}

}  // namespace stria
