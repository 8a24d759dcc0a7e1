#include "proto/report/capability.h"

#include <algorithm>

#include "core/base/statistics.h"
#include "core/inspection/recipe.h"

namespace stria {

Json CapabilityFigures(const Json& measurement, std::span<const double> values) {
  constexpr double kMeanRangeOfTwo = 1.128;  // Of a unit Gaussian: d2 in the tables of control charts.
  const auto tool = std::ranges::find(kToolNames, measurement.value("tool", "")) - kToolNames.begin();
  const bool one_sided = IsZone(static_cast<Tool>(tool));
  const double lower = measurement.at("lower");
  const double upper = measurement.at("upper");
  Json figures = {{"unit", measurement.at("unit")}, {"count", values.size()}, {"lower", lower}, {"upper", upper}};
  for (const char* key : {"least", "mean", "greatest", "sigma", "cpk", "ppk", "short_sigma"}) figures[key] = nullptr;
  figures["one_sided"] = one_sided;
  if (values.empty()) return figures;
  const double mean = Mean(values);
  figures["least"] = std::ranges::min(values);
  figures["mean"] = Rounded(mean);
  figures["greatest"] = std::ranges::max(values);
  if (values.size() < 2) return figures;

  std::vector<double> steps;
  for (std::size_t i = 1; i < values.size(); ++i) steps.push_back(std::abs(values[i] - values[i - 1]));
  const double sigma = StandardDeviation(values);
  const double short_sigma = Mean(steps) / kMeanRangeOfTwo;
  figures["sigma"] = Rounded(sigma);
  figures["short_sigma"] = Rounded(short_sigma);
  if (short_sigma == 0.0) return figures;
  const double room = one_sided ? upper - mean : std::min(upper - mean, mean - lower);
  figures["cpk"] = Rounded(room / (3.0 * short_sigma), 2);
  figures["ppk"] = Rounded(room / (3.0 * sigma), 2);
  return figures;
}

}  // namespace stria
