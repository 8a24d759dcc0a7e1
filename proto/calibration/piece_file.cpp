#include "proto/calibration/piece_file.h"

#include "proto/base/yaml.h"

namespace stria {

Piece ReadPiece(const std::filesystem::path& path) {
  const Yaml yaml = Yaml::Read(path);
  yaml.ExpectFormat("stria-piece/1");
  yaml.AllowKeys({"format", "edges"});
  const std::vector<Yaml> edges = yaml["edges"].Items();
  if (edges.size() != 2) yaml["edges"].Fail("must list the two edges at which the stripe ends");
  Piece piece;
  std::vector<Vec3> corners;
  for (int side = 0; side < 2; ++side) {
    std::vector<Vec3>& edge = piece.edges_mm[side];
    const std::vector<Yaml> listed = edges[side].Items();
    if (listed.size() < 3 || listed.size() > 100) edges[side].Fail("must list from 3 to 100 corners");
    for (const Yaml& corner : listed) {
      if (!edge.empty() && corner.Vector() == edge.back()) corner.Fail("repeats the corner before it");
      corners.push_back(edge.emplace_back(corner.Vector()));
    }
  }
  const auto run = [&](int side) { return Vec3(piece.edges_mm[side].back() - piece.edges_mm[side].front()); };
  if (run(0).dot(run(1)) <= 0) yaml["edges"].Fail("must both run the same way");
  const Vec3 variances = SpreadOf(corners).variances_mm2;
  if (variances[0] < 1e-3 * variances[2]) yaml["edges"].Fail("lie in one plane, and so cannot calibrate a camera");
  return piece;
}

}  // namespace stria
