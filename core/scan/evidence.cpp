#include "core/scan/evidence.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/units.h"

namespace stria {
namespace {

constexpr std::size_t kLeadingRuns = 12;   // The longest, from which planes are proposed.
constexpr double kLeastCutOfTravel = 0.2;  // The sine of the angle between a sheet and a conveyor's travel.

float SigmaAcross(const MatchRun& run, const Vec3f& normal) {
  return std::sqrt(normal.dot(run.noise_mm2 * normal) + 0.02F * run.noise_mm2.trace());
}

// A run's start, middle and end.
std::array<Vec3f, 3> Landmarks(const Matches& matches, const MatchRun& run) {
  const std::uint32_t inset = (run.end - run.begin) / 10;
  const auto& points = matches.points_mm;
  return {points[run.begin + inset], points[(run.begin + run.end) / 2], points[run.end - 1 - inset]};
}

// The sine of the least angle at which a camera sees `point` on the plane.
double WorstView(const Vec3& normal, const Vec3& point, const std::vector<PosedCamera>& cameras) {
  double worst = 1.0;
  for (const PosedCamera& camera : cameras) {
    worst = std::min(worst, std::abs(normal.dot((camera.centre - point).normalized())));
  }
  return worst;
}

// The best of the planes that it is offered.
class PlaneContest {
 public:
  PlaneContest(const Matches& matches, const std::vector<PosedCamera>& cameras, const std::optional<Vec3>& travel)
      : matches_(matches), cameras_(cameras), travel_(travel) {}

  void Offer(const Vec3& unscaled_normal, const Vec3& point) {
    if (unscaled_normal.squaredNorm() < 1e-12 || best_score_ >= 0.97F * static_cast<float>(matches_.points_mm.size()))
      return;
    const Vec3 normal = unscaled_normal.normalized();
    if (travel_ && std::abs(normal.dot(*travel_)) < kLeastCutOfTravel) return;
    const float score = Support(matches_, {normal, normal.dot(point)});
    // All matches of one straight chain, true or false, lie on a plane through its camera.
    if (score <= best_score_ || (cameras_.size() == 2 && WorstView(normal, point, cameras_) < 0.02)) return;
    best_score_ = score;
    best_ = Plane{normal, normal.dot(point)};
  }

  [[nodiscard]] const std::optional<Plane>& best() const { return best_; }

 private:
  const Matches& matches_;
  const std::vector<PosedCamera>& cameras_;
  const std::optional<Vec3>& travel_;
  float best_score_ = 0.0F;
  std::optional<Plane> best_;
};

// Sums up the matches within `reach` standard deviations of `plane`, from runs that mostly are.
Evidence Gather(const Matches& matches, const Plane& plane, float reach) {
  const Vec3f normal = plane.normal.cast<float>();
  const auto offset_mm = static_cast<float>(plane.offset_mm);
  Evidence evidence;
  Mat3 second = Mat3::Zero();
  double total = 0.0;
  for (const MatchRun& run : matches.runs) {
    const float sigma_mm = SigmaAcross(run, normal);
    const Vec3 origin = matches.points_mm[(run.begin + run.end) / 2].cast<double>();
    Vec3 sum = Vec3::Zero();
    Mat3 squares = Mat3::Zero();
    int kept = 0;
    for (std::uint32_t i = run.begin; i < run.end; ++i) {
      if (std::abs(normal.dot(matches.points_mm[i]) - offset_mm) > reach * sigma_mm) continue;
      const Vec3 offset = matches.points_mm[i].cast<double>() - origin;
      sum += offset;
      squares.noalias() += offset * offset.transpose();
      ++kept;
    }
    if (2 * kept <= run.count()) continue;
    const double weight = 1.0 / Square(sigma_mm);
    evidence.count += kept;
    evidence.centre += weight * (sum + kept * origin);
    evidence.noise_mm2 += weight * kept * run.noise_mm2.cast<double>();
    second += weight * (squares + sum * origin.transpose() + origin * (sum + kept * origin).transpose());
    total += weight * kept;
  }
  if (evidence.count < 2) return {};
  evidence.centre /= total;
  evidence.noise_mm2 /= total;
  const Spread spread = SpreadOfCovariance(
      evidence.centre, second / total - evidence.centre * evidence.centre.transpose() - evidence.noise_mm2);
  const Vec3 deviations_mm = spread.variances_mm2.cwiseSqrt();
  evidence.length = spread.axes.col(2) * deviations_mm[2];
  // A lens's last errors bow a straight line a little, and that must not pass for breadth.
  if (deviations_mm[1] > std::max(5.0 * std::sqrt(evidence.noise_mm2.trace()), 0.005 * deviations_mm[2])) {
    evidence.breadth = spread.axes.col(1) * deviations_mm[1];
  }
  return deviations_mm[2] > 0.0 ? evidence : Evidence{};
}

Vec3 NormalFacingCameras(const Line& line, const std::vector<PosedCamera>& cameras) {
  constexpr int kTries = 24;
  const Vec3 first = line.direction.unitOrthogonal();
  const Vec3 second = line.direction.cross(first);
  // Between the cameras is where a laser usually is, so that wins over a plane that they merely see face on.
  Vec3 middle = Vec3::Zero();
  for (const PosedCamera& camera : cameras) middle += (camera.centre - line.origin).normalized();
  Vec3 best = line.direction.cross(middle).normalized();
  if (WorstView(best, line.origin, cameras) > 0.15) return best;
  for (int i = 0; i < kTries; ++i) {
    const Vec3 normal = std::cos(kPi * i / kTries) * first + std::sin(kPi * i / kTries) * second;
    if (WorstView(normal, line.origin, cameras) > WorstView(best, line.origin, cameras)) best = normal;
  }
  return best;
}

}  // namespace

Plane Evidence::plane() const {
  const Vec3 normal = length.cross(breadth).normalized();
  return {normal, normal.dot(centre)};
}

double Evidence::Sigma(const Plane& plane) const {
  return std::sqrt(plane.normal.dot(noise_mm2 * plane.normal) + 0.02 * noise_mm2.trace());
}

Vec3 Evidence::Residuals(const Plane& plane) const {
  return {plane.Distance(centre), plane.normal.dot(length), plane.normal.dot(breadth)};
}

float Support(const Matches& matches, const Plane& plane) {
  const Vec3f normal = plane.normal.cast<float>();
  const auto offset_mm = static_cast<float>(plane.offset_mm);
  float support = 0.0F;
  for (const MatchRun& run : matches.runs) {
    const float reach_mm = 10.0F * SigmaAcross(run, normal);
    for (const Vec3f& landmark : Landmarks(matches, run)) {
      support += static_cast<float>(run.count()) / 3.0F *
                 std::max(0.0F, 1.0F - Square((normal.dot(landmark) - offset_mm) / reach_mm));
    }
  }
  return support;
}

Evidence WeighOnPlane(const Matches& matches, const Plane& plane) { return Gather(matches, plane, 5.0F); }

Plane PlaneThrough(const Line& axis, const Evidence& evidence) {
  const Vec3 reach = evidence.centre - axis.Nearest(evidence.centre);
  const Vec3 outward = reach.normalized();
  const Vec3 normal = axis.direction.cross(outward);
  double mixed = 0.0;
  double excess = reach.squaredNorm();
  for (const Vec3& spread : {evidence.length, evidence.breadth}) {
    mixed += spread.dot(outward) * spread.dot(normal);
    excess += Square(spread.dot(outward)) - Square(spread.dot(normal));
  }
  const double turn_rad = 0.5 * std::atan2(2.0 * mixed, excess);
  const Vec3 turned = std::cos(turn_rad) * normal - std::sin(turn_rad) * outward;
  return {turned, turned.dot(axis.origin)};
}

Plane PlaneFacingCameras(const Evidence& evidence, const std::vector<PosedCamera>& cameras) {
  const Vec3 normal = NormalFacingCameras({evidence.centre, evidence.length.normalized()}, cameras);
  return {normal, normal.dot(evidence.centre)};
}

Evidence WeighMatches(const Matches& matches, const std::vector<PosedCamera>& cameras, const std::optional<Line>& axis,
                      const std::optional<Vec3>& travel) {
  std::array<MatchRun, kLeadingRuns> longest;
  const auto last =
      std::ranges::partial_sort_copy(matches.runs, longest, std::greater(), &MatchRun::count, &MatchRun::count).out;
  const std::span leading(longest.begin(), last);
  const auto landmark = [&](const MatchRun& run, int which) {
    return Landmarks(matches, run)[which].cast<double>().eval();
  };

  PlaneContest contest(matches, cameras, travel);
  for (const MatchRun& run : leading) {
    const Vec3 start = landmark(run, 0);
    if (axis) {
      contest.Offer(axis->direction.cross(landmark(run, 1) - axis->origin), axis->origin);
      continue;
    }
    for (const MatchRun& other : leading) {
      // A lone inflection needs another to make a line with.
      const Vec3 along = landmark(run.count() > 1 ? run : other, 2) - start;
      if (run.count() > 1) {
        contest.Offer(along.cross(landmark(other, 1) - start), start);
      } else {
        for (const MatchRun& third : leading) contest.Offer(along.cross(landmark(third, 1) - start), start);
      }
      if ((run.count() == 1 || &other == &run) && !along.isZero(0.0)) {
        contest.Offer(NormalFacingCameras({start, along.normalized()}, cameras), start);
      }
    }
  }
  if (!contest.best()) return {};
  const Evidence rough = Gather(matches, *contest.best(), 10.0F);
  if (rough.count == 0) return {};
  const Plane plane = axis                  ? PlaneThrough(*axis, rough)
                      : rough.fixes_plane() ? rough.plane()
                                            : PlaneFacingCameras(rough, cameras);
  return WeighOnPlane(matches, plane);
}

}  // namespace stria
