#include "core/inspection/locate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/thinned.h"
#include "core/base/units.h"
#include "core/inspection/reference.h"
#include "core/inspection/samples.h"

namespace stria {
namespace {

constexpr double kLeastMatch = 0.85;

// Takes the scan's plate to the reference's.
struct Placing {
  double turn_rad = 0.0;
  Vec2 shift_mm = Vec2::Zero();
  double score = 0.0;

  [[nodiscard]] Pose pose() const { return MakePose({0.0, 0.0, turn_rad}, {shift_mm.x(), shift_mm.y(), 0.0}); }
};

// The scan in its plate's frame, with the part's centroid at the origin.
struct Scene {
  std::vector<Vec3> raised;
  std::vector<Vec3> floor;  // Plate near the part.
  std::vector<Vec3> edges;
  double radius_mm = 0.0;
  double pixel_mm = 0.0;
};

// Plate that shows where the part should be counts against it, as does a surface of another height.
double Agreement(const Reference& reference, const Scene& scene, const Placing& placing, double reach_mm) {
  const Eigen::Matrix2d turn = Eigen::Rotation2Dd(placing.turn_rad).toRotationMatrix();
  const auto expected = [&](const Vec3& point) {
    return reference.heights.At(turn * point.head<2>() + placing.shift_mm);
  };
  double agreeing = 0.0;
  for (const Vec3& point : scene.raised) {
    const double miss = (expected(point) - point.z()) / reach_mm;
    if (std::abs(miss) < 1.0) agreeing += 1.0 - miss * miss;
  }
  const auto covered =
      std::ranges::count_if(scene.floor, [&](const Vec3& point) { return expected(point) > reach_mm; });
  return agreeing / static_cast<double>(scene.raised.size() + covered);
}

// Climbs to the best agreement nearby, in ever smaller steps.
Placing Climb(const Reference& reference, const Scene& scene, Placing placing, double reach_mm, double first_mm,
              double last_mm) {
  placing.score = Agreement(reference, scene, placing, reach_mm);
  for (double step_mm = first_mm; step_mm > last_mm;) {
    Placing best = placing;
    for (int move = 0; move < 6; ++move) {
      Placing tried = placing;
      const double signed_mm = move % 2 == 0 ? step_mm : -step_mm;
      (move < 4 ? tried.shift_mm[move / 2] : tried.turn_rad) += move < 4 ? signed_mm : signed_mm / scene.radius_mm;
      tried.score = Agreement(reference, scene, tried, reach_mm);
      if (tried.score > best.score) best = tried;
    }
    if (best.score <= placing.score) step_mm /= 2.0;
    placing = best;
  }
  return placing;
}

// Iterative closest points. Surfaces hold the part across them, and its edges hold it where its walls are not seen.
Placing Settle(const Reference& reference, const Scene& scene, Placing placing) {
  const Pose part_from_plate = reference.plate_from_part.inverse();
  for (int round = 0; round < 12; ++round) {
    const double soft_mm = scene.pixel_mm * std::max(0.7, 8.0 / (1 << round));
    const Pose pose = placing.pose();
    Mat3 matrix = Mat3::Zero();
    Vec3 right = Vec3::Zero();
    const auto add = [&](const TriangleTree& tree, const Vec3& point, double weight) {
      const Vec3 on_plate = pose * point;
      const auto nearest = tree.Find(part_from_plate * on_plate, 6.0 * soft_mm);
      if (!nearest) return;
      const Vec3 miss = on_plate - reference.plate_from_part * nearest->point;
      const bool is_crease = nearest->normal.isZero(0.0);
      const Vec3 normal =
          is_crease ? Vec3(miss.x(), miss.y(), 0.0).normalized() : reference.plate_from_part.linear() * nearest->normal;
      // The noise of a taught scan tilts its level facets, and that must not steer.
      if (normal.head<2>().norm() < (reference.margin_mm > 0.0 ? 0.3 : 0.02)) return;
      const Vec2 arm = on_plate.head<2>() - placing.shift_mm;
      const Vec3 row(normal.x(), normal.y(), (arm.x() * normal.y() - arm.y() * normal.x()) / scene.radius_mm);
      const double residual_mm = normal.dot(miss);
      weight /= 1.0 + Square(residual_mm / soft_mm);
      matrix += weight * row * row.transpose();
      right -= weight * residual_mm * row;
    };
    for (const Vec3& point : scene.raised) add(reference.surface, point, 1.0);
    for (const Vec3& point : scene.edges) add(reference.creases, point, 4.0);
    const Vec3 step = (matrix + 2.0 * Mat3::Identity()).inverse() * right;
    placing.shift_mm += step.head<2>();
    placing.turn_rad += step.z() / scene.radius_mm;
    if (round > 3 && step.norm() < 0.005 * scene.pixel_mm) break;
  }
  return placing;
}

Scene ThinnedScene(const Scene& scene, std::size_t most) {
  const std::size_t floor = scene.floor.size() * std::min(most, scene.raised.size()) / scene.raised.size();
  return {Thinned(scene.raised, most), Thinned(scene.floor, floor), scene.edges, scene.radius_mm, scene.pixel_mm};
}

Placing Search(const Reference& reference, const Scene& scene, double reach_mm) {
  constexpr int kTurns = 36;
  constexpr std::size_t kFinalists = 6;
  const Scene rough = ThinnedScene(scene, 150);
  std::vector<Placing> placings;
  for (int i = 0; i < kTurns; ++i) {
    const Placing start{2.0 * kPi * i / kTurns, reference.centroid_mm};
    placings.push_back(Climb(reference, rough, start, 2.0 * reach_mm, 0.1 * scene.radius_mm, 0.02 * scene.radius_mm));
  }
  std::ranges::stable_sort(placings, std::greater(), &Placing::score);
  const Scene fine = ThinnedScene(scene, 3000);
  std::vector<Placing> finalists;
  for (const Placing& placing : placings) {
    const auto is_same = [&](const Placing& other) {
      return std::abs(std::remainder(other.turn_rad - placing.turn_rad, 2.0 * kPi)) < 0.3;
    };
    if (finalists.size() == kFinalists || std::ranges::any_of(finalists, is_same)) continue;
    finalists.push_back(
        Climb(reference, fine, placing, reach_mm, 0.04 * scene.radius_mm, 0.25 * reference.heights.cell_mm));
  }
  // Of the turns that a symmetrical part allows, the least.
  return std::ranges::max(finalists, {}, [](const Placing& placing) {
    return placing.score - 0.002 * std::abs(std::remainder(placing.turn_rad, 2.0 * kPi));
  });
}

}  // namespace

Location Locate(const Reference& reference, const Scan& scan) {
  Location location;
  if (!scan.plate) {
    location.problem = "the scan shows no plate, so the part cannot be located";
    return location;
  }
  Pose scene_from_world = PlateFromWorld(*scan.plate);
  const Mesh mesh = MeshAbovePlate(scan);
  if (mesh.faces.size() < 50) {
    location.problem = "there is no part on the plate";
    return location;
  }
  const Vec2 centroid_mm = FootprintCentroid(HeightMap(mesh, scene_from_world, scan.pixel_mm, 128));
  scene_from_world.translation().head<2>() -= centroid_mm;

  Scene scene;
  scene.pixel_mm = scan.pixel_mm;
  scene.radius_mm = 0.5 * reference.bounds.sizes().head<2>().norm();
  const PlacedScan placed(scan, scene_from_world);
  for (const Sample& sample : SurfaceSamples(placed, Everywhere())) {
    if (sample.position.z() > LeastPartHeight(scan)) {
      scene.raised.push_back(sample.position);
    } else if (sample.position.norm() < 1.2 * scene.radius_mm) {
      scene.floor.push_back(sample.position);
    }
  }
  for (const Sample& sample : EdgeSamples(placed, Everywhere())) {
    if (sample.position.z() > LeastPartHeight(scan)) scene.edges.push_back(sample.position);
  }

  // Wide enough that a part which is merely out of tolerance is still this part.
  const double reach_mm = std::max(6.0 * scan.pixel_mm, 0.08 * scene.radius_mm);
  const Placing placing = Settle(reference, ThinnedScene(scene, 1000), Search(reference, scene, reach_mm));
  location.part_from_world = reference.plate_from_part.inverse() * placing.pose() * scene_from_world;

  // Walls, and the rim that a taught scan lacks, are not in the height map, so this asks the surface itself.
  const Scene judged = ThinnedScene(scene, 1500);
  const Pose part_from_scene = reference.plate_from_part.inverse() * placing.pose();
  const auto agreeing = std::ranges::count_if(judged.raised, [&](const Vec3& point) {
    return reference.surface.Find(part_from_scene * point, std::max(0.6 * reach_mm, reference.margin_mm)).has_value();
  });
  const auto covered = std::ranges::count_if(judged.floor, [&](const Vec3& point) {
    return reference.heights.At((placing.pose() * point).head<2>()) > reach_mm;
  });
  location.match = static_cast<double>(agreeing) / static_cast<double>(judged.raised.size() + covered);
  if (location.match < kLeastMatch) {
    location.problem =
        fmt::format("this is not the recipe's part: only {:.0f}% of it matches the reference", 100.0 * location.match);
  }
  // Between parts that both match, the closer fit tells.
  location.match *= 0.9 + 0.1 * Agreement(reference, judged, placing, 0.5 * reach_mm);
  return location;
}

std::optional<std::size_t> Identify(std::span<const Recipe* const> recipes, const Scan& scan) {
  std::optional<std::size_t> best;
  double best_match = 0.0;
  for (std::size_t i = 0; i < recipes.size(); ++i) {
    if (!recipes[i]->reference) continue;
    const Location location = Locate(*recipes[i]->reference, scan);
    if (location.problem.empty() && location.match > best_match)
      std::tie(best, best_match) = std::pair(i, location.match);
  }
  return best;
}

}  // namespace stria
