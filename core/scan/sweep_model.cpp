#include "core/scan/sweep_model.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "core/base/thinned.h"
#include "core/base/units.h"

namespace stria {
namespace {

using Vec4 = Eigen::Vector4d;

// Rises with the misfit, and levels off at 1 so that a wrong frame counts for no more than a missing one.
double FrameCost(const Evidence& frame, const Plane& plane) {
  const double misfit2 = Square(frame.Misfit(plane) / kAgreeingMisfit);
  return misfit2 / (1.0 + misfit2);
}

double FixedCost(std::span<const Evidence> frames, const Plane& plane) {
  double cost = 0.0;
  for (const Evidence& frame : frames) cost += FrameCost(frame, plane);
  return cost / static_cast<double>(frames.size());
}

double AxisCost(std::span<const Evidence> frames, const Line& axis) {
  double cost = 0.0;
  for (const Evidence& frame : frames) cost += FrameCost(frame, PlaneThrough(axis, frame));
  return cost / static_cast<double>(frames.size());
}

double RobustWeight(const Evidence& frame, const Plane& plane) {
  return frame.count / Square(frame.Sigma(plane)) * Square(1.0 - FrameCost(frame, plane));
}

Plane RefineFixed(std::span<const Evidence> frames, Plane plane) {
  for (int round = 0; round < 4; ++round) {
    Vec3 first = Vec3::Zero();
    Mat3 second = Mat3::Zero();
    double total = 0.0;
    for (const Evidence& frame : frames) {
      const double weight = RobustWeight(frame, plane);
      first += weight * frame.centre;
      for (const Vec3& vector : {frame.centre, frame.length, frame.breadth})
        second += weight * vector * vector.transpose();
      total += weight;
    }
    first /= total;
    plane = SpreadOfCovariance(first, second / total - first * first.transpose()).plane();
  }
  return plane;
}

// Levenberg–Marquardt on the axis's two shifts and two tilts. Each frame's own angle is solved exactly inside.
Line RefineAxis(std::span<const Evidence> frames, Line axis) {
  constexpr double kNudge = 1e-6;
  double cost = AxisCost(frames, axis);
  double damping = 1e-6;
  for (int round = 0; round < 20 && damping < 1.0; ++round) {
    axis.origin = axis.Nearest(frames[frames.size() / 2].centre);
    const double reach_mm = (axis.origin - frames[frames.size() / 2].centre).norm();
    const Vec3 first = axis.direction.unitOrthogonal();
    const Vec3 second = axis.direction.cross(first);
    const auto moved = [&](const Vec4& step) {
      return Line{axis.origin + reach_mm * (step[0] * first + step[1] * second),
                  (axis.direction + step[2] * first + step[3] * second).normalized()};
    };
    Eigen::Matrix4d normal = Eigen::Matrix4d::Zero();
    Vec4 gradient = Vec4::Zero();
    for (const Evidence& frame : frames) {
      const Plane plane = PlaneThrough(axis, frame);
      const Vec3 residuals = frame.Residuals(plane);
      Eigen::Matrix<double, 3, 4> jacobian;
      for (int i = 0; i < 4; ++i) {
        jacobian.col(i) = (frame.Residuals(PlaneThrough(moved(kNudge * Vec4::Unit(i)), frame)) - residuals) / kNudge;
      }
      const double weight = RobustWeight(frame, plane);
      normal += weight * jacobian.transpose() * jacobian;
      gradient += weight * jacobian.transpose() * residuals;
    }
    normal.diagonal().array() += damping * 1e-3 * normal.trace();
    const Vec4 step = -normal.ldlt().solve(gradient);
    const double next_cost = AxisCost(frames, moved(step));
    if (!(next_cost < 1.02 * cost)) {
      damping *= 100.0;
      continue;
    }
    axis = moved(step);
    cost = next_cost;
    if (step.norm() < 1e-6) break;
  }
  return axis;
}

std::optional<Line> Meeting(const Plane& a, const Plane& b) {
  const Vec3 direction = a.normal.cross(b.normal);
  if (direction.norm() < 1e-3) return std::nullopt;
  return Line{(a.offset_mm * b.normal - b.offset_mm * a.normal).cross(direction) / direction.squaredNorm(),
              direction.normalized()};
}

}  // namespace

SweepModel KnownSweep(const Rig& rig, int laser) {
  const LaserModel* model = rig.FindLaser(laser);
  if (model == nullptr) return {};
  return {model->axis ? std::nullopt : model->plane, model->axis};
}

PlaneChoice ChoosePlane(const Matches& matches, const Evidence& evidence, const SweepModel& model,
                        const std::vector<PosedCamera>& cameras) {
  // A plane of the frame's own this near to the model's is a wobble. Any further, and false matches have made it.
  constexpr double kMostWobbleRad = Radians(2.0);
  if (evidence.count == 0) return {model.fixed};
  if (model.fixed || model.axis) {
    const Plane plane = model.fixed ? *model.fixed : PlaneThrough(*model.axis, evidence);
    if (evidence.Misfit(plane) < kAgreeingMisfit) return {plane};
    // A sliced stripe is truly where the cameras say, but off the sheet's middle, and tilts the frame's own plane.
    const Evidence again = model.axis ? WeighMatches(matches, cameras, model.axis) : Evidence{};
    const bool wobbles = evidence.fixes_plane() && evidence.plane().normal.cross(plane.normal).norm() < kMostWobbleRad;
    if ((wobbles ? 2 : 4) * again.count > evidence.count) return {PlaneThrough(*model.axis, again)};
    if (wobbles && (model.axis || std::abs(plane.Distance(evidence.centre)) > 10.0 * evidence.Sigma(plane)))
      return {evidence.plane()};
    if (model.fixed) return {plane};
  }
  if (evidence.fixes_plane()) return {evidence.plane()};
  return {PlaneFacingCameras(evidence, cameras), Line{evidence.centre, evidence.length.normalized()}};
}

SweepModel LearnSweep(std::span<const Evidence> all_frames, const SweepModel& known) {
  constexpr double kMostFramesAgree = 0.5;
  std::vector<Evidence> frames;
  std::vector<Plane> planes;
  for (const Evidence& frame : all_frames) {
    if (frame.count > 0) frames.push_back(frame);
    if (frame.fixes_plane()) planes.push_back(frame.plane());
  }
  if (frames.empty()) return known;
  planes = Thinned(planes, 10);
  const std::vector<Evidence> jury = Thinned(frames, 32);

  // Lines alone cannot show a fixed plane: those of a sweep over the plate share a plane too.
  if (!planes.empty()) {
    const Plane start =
        *std::ranges::min_element(planes, {}, [&](const Plane& plane) { return FixedCost(jury, plane); });
    const Plane fixed = RefineFixed(frames, start);
    if (FixedCost(frames, fixed) < 0.3 && (frames.size() > 2 || !known.axis)) return {fixed, std::nullopt};
  }
  if (known.fixed && FixedCost(frames, *known.fixed) < kMostFramesAgree) return {known.fixed, std::nullopt};

  std::optional<Line> best;
  double best_cost = 1.0;
  for (std::size_t i = 0; i < planes.size(); ++i) {
    for (std::size_t j = i + std::max<std::size_t>(1, planes.size() / 3); j < planes.size(); ++j) {
      const std::optional<Line> axis = Meeting(planes[i], planes[j]);
      if (const double cost = axis ? AxisCost(jury, *axis) : 1.0; cost < best_cost)
        std::tie(best, best_cost) = std::pair(axis, cost);
    }
  }
  if (best) {
    best = RefineAxis(frames, *best);
    best_cost = AxisCost(frames, *best);
  }
  // A calibration saw a whole sweep of a tall piece, so it yields only to a clearly better fit.
  if (known.axis && (planes.size() < 4 || AxisCost(frames, *known.axis) < 1.3 * best_cost + 0.005)) {
    return {std::nullopt, known.axis};
  }
  return {std::nullopt, planes.size() >= 3 && best_cost < 0.8 ? best : std::nullopt};
}

}  // namespace stria
