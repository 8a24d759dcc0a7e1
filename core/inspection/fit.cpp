#include "core/inspection/fit.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <random>

#include "core/base/statistics.h"
#include "core/base/thinned.h"
#include "core/base/units.h"

namespace stria {
namespace {

// Every shape moves by the same six numbers: a shift, two tilts and a change of radius. Those that leave it as it is
// get no information, and stay at zero.
using Step = Eigen::Matrix<double, 6, 1>;

struct NormalEquations {
  Eigen::Matrix<double, 6, 6> matrix = Eigen::Matrix<double, 6, 6>::Zero();
  Step right = Step::Zero();

  [[nodiscard]] Step Solve() const {
    auto damped = matrix;
    damped.diagonal().array() += 1e-10 * matrix.trace();
    return damped.ldlt().solve(right);
  }
};

Geometry Moved(Geometry geometry, const Step& step) {
  const Vec3 first = geometry.direction.unitOrthogonal();
  const Vec3 turn = step[3] * first + step[4] * geometry.direction.cross(first);
  geometry.centre += step.head<3>();
  geometry.direction = (geometry.direction + turn.cross(geometry.direction)).normalized();
  geometry.radius_mm += step[5];
  return geometry;
}

void AddSample(const Geometry& geometry, const Vec3& first, const Vec3& second, const Vec3& point, double weight,
               NormalEquations& equations) {
  const Vec3 offset = point - geometry.centre;
  // The residual is the offset along `outward`, less the radius if the shape is `round` that way.
  const auto add = [&](const Vec3& outward, bool round) {
    const Vec3 moment = offset.cross(outward);
    Step row;
    row << outward, moment.dot(first), moment.dot(second), round ? 1.0 : 0.0;
    equations.matrix.noalias() += (weight * row) * row.transpose();
    equations.right += weight * (outward.dot(offset) - (round ? geometry.radius_mm : 0.0)) * row;
  };
  const Shape shape = geometry.shape;
  if (shape == Shape::kPlane || shape == Shape::kCircle) add(geometry.direction, false);
  if (shape == Shape::kSphere) add(offset.normalized(), true);
  if (shape == Shape::kCircle || shape == Shape::kCylinder) {
    add((offset - geometry.direction * geometry.direction.dot(offset)).normalized(), true);
  }
  if (shape == Shape::kEdge) {
    add(first, false);
    add(second, false);
  }
}

std::optional<Geometry> CircleThrough(const Vec3& a, const Vec3& b, const Vec3& c) {
  const Vec3 normal = (b - a).cross(c - a);
  if (normal.squaredNorm() < 1e-12) return std::nullopt;
  const Vec3 to_centre =
      ((b - a).squaredNorm() * (c - a) - (c - a).squaredNorm() * (b - a)).cross(normal) / (2.0 * normal.squaredNorm());
  return Geometry{Shape::kCircle, a + to_centre, normal.normalized(), to_centre.norm()};
}

// A shape through as few random samples as determine it. A cylinder's axis is guessed at random too.
template <typename Pick>
std::optional<Geometry> Propose(Shape shape, Pick pick, int attempt) {
  const Vec3 a = pick();
  const Vec3 b = pick();
  if (shape == Shape::kEdge) return a == b ? std::nullopt : std::optional(Geometry{shape, a, (b - a).normalized()});
  const Vec3 c = pick();
  if (shape == Shape::kCylinder) {
    const double rise = std::fmod(attempt * 0.7548776662, 1.0);
    const double turn_rad = 2.0 * kPi * attempt * 0.5698402910;
    const double level = std::sqrt(1.0 - rise * rise);
    // Two samples far apart often lie along the axis.
    const Vec3 axis = attempt % 2 == 0 ? Vec3(level * std::cos(turn_rad), level * std::sin(turn_rad), rise)
                                       : (pick() - a).normalized();
    auto circle = CircleThrough(a, b - axis * axis.dot(b - a), c - axis * axis.dot(c - a));
    if (circle) circle->shape = shape;
    return circle;
  }
  std::optional<Geometry> geometry = CircleThrough(a, b, c);
  if (!geometry || shape == Shape::kCircle) return geometry;
  if (shape == Shape::kPlane) return Geometry{shape, a, geometry->direction};
  const Vec3 offset = pick() - geometry->centre;
  const double rise_mm = (offset.squaredNorm() - Square(geometry->radius_mm)) / (2.0 * geometry->direction.dot(offset));
  if (!std::isfinite(rise_mm)) return std::nullopt;
  return Geometry{shape, geometry->centre + rise_mm * geometry->direction, Vec3::UnitZ(),
                  std::hypot(rise_mm, geometry->radius_mm)};
}

// The distance within which `share` of the samples lie, in their own sigmas.
double Scatter(const Geometry& geometry, const std::vector<Sample>& samples, double share,
               std::vector<double>& scratch) {
  scratch.clear();
  for (const Sample& sample : samples)
    scratch.push_back(std::abs(DistanceTo(geometry, sample.position)) / sample.sigma_mm);
  return Quantile(scratch, share);
}

// Adds the samples within `reach` of their sigmas to their groups, and gives the sum.
NormalEquations Accumulate(const Geometry& geometry, const std::vector<Sample>& samples, double reach,
                           std::array<NormalEquations, kGroups>& groups, std::vector<Sample>* inliers = nullptr) {
  const Vec3 first = geometry.direction.unitOrthogonal();
  const Vec3 second = geometry.direction.cross(first);
  groups.fill({});
  for (const Sample& sample : samples) {
    if (std::abs(DistanceTo(geometry, sample.position)) > reach * sample.sigma_mm) continue;
    AddSample(geometry, first, second, sample.position, 1.0 / Square(sample.sigma_mm), groups[sample.place % kGroups]);
    if (inliers != nullptr) inliers->push_back(sample);
  }
  NormalEquations all;
  for (const NormalEquations& group : groups) {
    all.matrix += group.matrix;
    all.right += group.right;
  }
  return all;
}

}  // namespace

double DistanceTo(const Geometry& geometry, const Vec3& point) {
  const Vec3 offset = point - geometry.centre;
  const double along_mm = geometry.direction.dot(offset);
  if (geometry.shape == Shape::kPlane) return along_mm;
  if (geometry.shape == Shape::kSphere || geometry.shape == Shape::kPoint) return offset.norm() - geometry.radius_mm;
  const double across_mm = (offset - along_mm * geometry.direction).norm() - geometry.radius_mm;
  return geometry.shape == Shape::kCircle ? std::sqrt(Square(across_mm) + Square(along_mm)) : across_mm;
}

std::optional<Fit> FitShape(Shape shape, const std::vector<Sample>& samples, double share) {
  constexpr double kLeastReach = 4.5;  // In sigmas. A surface that is not true widens it.
  constexpr std::size_t kFewest[] = {12, 3, 6, 20, 30};
  if (samples.size() < kFewest[static_cast<int>(shape)]) return std::nullopt;

  std::minstd_rand random(1);
  const auto pick = [&] { return samples[random() % samples.size()].position; };
  const std::vector<Sample> jury = Thinned(samples, 101);
  std::vector<double> scratch;
  std::optional<Geometry> geometry;
  double least_scatter = 1e300;
  const int attempts = shape == Shape::kCylinder ? 1500 : share < 0.5 ? 1000 : 100;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const std::optional<Geometry> proposed = Propose(shape, pick, attempt);
    const double scatter = proposed ? Scatter(*proposed, jury, share, scratch) : least_scatter;
    if (scatter < least_scatter) std::tie(geometry, least_scatter) = std::pair(proposed, scatter);
  }
  if (!geometry) return std::nullopt;

  // Settles on a part of the samples, and then takes one step with all.
  const std::vector<Sample> part = Thinned(samples, 1500);
  std::array<NormalEquations, kGroups> groups;
  double reach = 0.0;
  for (int round = 0; round < 25; ++round) {
    reach = std::max(kLeastReach, 10.0 * share * Scatter(*geometry, part, share, scratch));
    const Step step = Accumulate(*geometry, part, reach, groups).Solve();
    if (!step.allFinite()) return std::nullopt;
    geometry = Moved(*geometry, step);
    if (step.norm() < 0.02 * part[0].sigma_mm) break;
  }
  Fit fit;
  const NormalEquations all = Accumulate(*geometry, samples, reach, groups, &fit.inliers);
  if (fit.inliers.size() < kFewest[static_cast<int>(shape)]) return std::nullopt;
  fit.geometry = Moved(*geometry, all.Solve());
  for (int group = 0; group < kGroups; ++group) {
    fit.without[group] =
        Moved(*geometry, NormalEquations{all.matrix - groups[group].matrix, all.right - groups[group].right}.Solve());
  }

  Vec3 mean = Vec3::Zero();
  double total = 0.0;
  for (const Sample& sample : fit.inliers) {
    mean += sample.position / static_cast<double>(fit.inliers.size());
    fit.rms_mm += Square(DistanceTo(fit.geometry, sample.position) / sample.sigma_mm);
    total += 1.0 / Square(sample.sigma_mm);
  }
  fit.rms_mm = std::sqrt(fit.rms_mm / total);
  // A shape that can slide in itself has its centre in the middle of what was seen.
  const auto centre = [&](Geometry& each) {
    const Vec3 along = each.direction * each.direction.dot(mean - each.centre);
    if (shape == Shape::kPlane) each.centre = mean - along;
    if (shape == Shape::kEdge || shape == Shape::kCylinder) each.centre += along;
  };
  centre(fit.geometry);
  std::ranges::for_each(fit.without, centre);
  return fit;
}

}  // namespace stria
