#include "core/mesh/mesh.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <string_view>

namespace stria {
namespace {

// Walks two lines together, always taking the shorter diagonal along them.
void Stitch(std::uint32_t a, std::uint32_t a_end, std::uint32_t b, std::uint32_t b_end, const Eigen::Vector3f& up,
            float longest_along_mm, float longest_mm, Mesh& mesh) {
  const auto& at = mesh.vertices_mm;
  Eigen::Vector3f along = at[a_end - 1] - at[a] + at[b_end - 1] - at[b];
  along = (along - up * up.dot(along)).normalized();
  while (a + 1 < a_end || b + 1 < b_end) {
    const bool advance_a = b + 1 == b_end || (a + 1 < a_end && along.dot(at[a + 1] - at[b + 1]) < 0.0F);
    std::array face = {a, b, advance_a ? a + 1 : b + 1};
    const std::uint32_t moved = advance_a ? a++ : b++;
    const float across_mm = std::max((at[face[0]] - at[face[1]]).norm(), (at[a] - at[b]).norm());
    const float skew_mm = std::abs(along.dot(at[a] - at[b]));
    if ((at[moved + 1] - at[moved]).norm() > longest_along_mm || across_mm > longest_mm || skew_mm > 0.5F * longest_mm)
      continue;
    // The side follows from the lines' order, so that an overhang keeps its own.
    if ((at[face[1]] - at[face[0]]).cross(along).dot(up) < 0.0F) std::swap(face[1], face[2]);
    mesh.faces.push_back(face);
  }
}

}  // namespace

double LineSpacing(const Scan& scan) {
  std::vector<double> spacings_mm;
  const Profile* previous = nullptr;
  for (const Profile& profile : scan.profiles) {
    if (!profile.plane || profile.points.empty()) continue;
    if (previous != nullptr) {
      const Vec3 point = profile.points[profile.points.size() / 2].position_mm.cast<double>();
      spacings_mm.push_back(std::abs(SheetOnPart(*previous).Distance(point)));
    }
    previous = &profile;
  }
  // The median by distance and not by count, since a servo in its dead band repeats lines.
  std::ranges::sort(spacings_mm);
  double left_mm = 0.5 * std::accumulate(spacings_mm.begin(), spacings_mm.end(), 0.0);
  const auto middle =
      std::ranges::find_if(spacings_mm, [&](double spacing_mm) { return (left_mm -= spacing_mm) <= 0.0; });
  return middle == spacings_mm.end() ? 0.0 : *middle;
}

Mesh MeshOfScan(const Scan& scan, Gaps gaps) {
  const bool open = gaps == Gaps::kOpen;
  const auto longest_along_mm = static_cast<float>(open ? 6.0 * scan.pixel_mm : 1e9);
  const auto longest_mm = static_cast<float>(open ? 2.2 * LineSpacing(scan) + 3.0 * scan.pixel_mm : 1e9);
  Mesh mesh;
  std::uint32_t previous = 0;
  for (const Profile& profile : scan.profiles) {
    const auto begin = static_cast<std::uint32_t>(mesh.vertices_mm.size());
    for (const ScanPoint& point : profile.points) mesh.vertices_mm.push_back(point.position_mm);
    const auto end = static_cast<std::uint32_t>(mesh.vertices_mm.size());
    if (begin == end) continue;
    if (previous < begin)
      Stitch(previous, begin, begin, end, UpOf(scan).cast<float>(), longest_along_mm, longest_mm, mesh);
    previous = begin;
  }
  return mesh;
}

Mesh WeldTriangles(const std::vector<Triangle>& triangles) {
  Mesh mesh;
  mesh.faces.resize(triangles.size());
  // Open addressing, under three quarters full even if no corner is shared. A slot holds a vertex's index plus one.
  std::vector<std::uint32_t> slots(std::bit_ceil(4 * triangles.size() + 1));
  for (std::size_t i = 0; i < 3 * triangles.size(); ++i) {
    const Eigen::Vector3f at = triangles[i / 3][i % 3].array() + 0.0F;  // -0 becomes 0.
    std::size_t slot = std::hash<std::string_view>()({reinterpret_cast<const char*>(at.data()), sizeof at});
    while (slots[slot &= slots.size() - 1] != 0 && mesh.vertices_mm[slots[slot] - 1] != at) ++slot;
    if (slots[slot] == 0) {
      mesh.vertices_mm.push_back(at);
      slots[slot] = mesh.vertices_mm.size();
    }
    mesh.faces[i / 3][i % 3] = slots[slot] - 1;
  }
  return mesh;
}

std::vector<Triangle> Creases(const Mesh& mesh, double least_rad) {
  const auto for_each_side = [&](auto use) {
    for (std::uint32_t face = 0; face < mesh.faces.size(); ++face) {
      for (int i = 0; i < 3; ++i) {
        const auto [low, high] = std::minmax(mesh.faces[face][i], mesh.faces[face][(i + 1) % 3]);
        use(low, high, face);
      }
    }
  };
  // The higher vertex and the face of each side, counted into order of its lower vertex.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> sides(3 * mesh.faces.size());
  std::vector<std::uint32_t> begins(mesh.vertices_mm.size() + 1);
  for_each_side([&](std::uint32_t low, std::uint32_t, std::uint32_t) { ++begins[low]; });
  std::partial_sum(begins.begin(), begins.end(), begins.begin());
  for_each_side([&](std::uint32_t low, std::uint32_t high, std::uint32_t face) {
    sides[--begins[low]] = {high, face};
  });

  std::vector<Eigen::Vector3f> normals(mesh.faces.size());
  for (std::size_t face = 0; face < normals.size(); ++face)
    normals[face] = AreaVector(mesh.triangle(face)).normalized();
  std::vector<Triangle> creases;
  const double flat = std::cos(least_rad);
  for (std::size_t low = 0; low < mesh.vertices_mm.size(); ++low) {
    std::sort(sides.begin() + begins[low], sides.begin() + begins[low + 1]);
    for (std::size_t i = begins[low] + 1; i < begins[low + 1]; ++i) {
      const auto [high, face] = sides[i];
      if (high != sides[i - 1].first || normals[face].dot(normals[sides[i - 1].second]) > flat) continue;
      creases.push_back({mesh.vertices_mm[low], mesh.vertices_mm[high], mesh.vertices_mm[high]});
    }
  }
  return creases;
}

}  // namespace stria
