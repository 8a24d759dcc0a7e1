#include "drivers/sim_board/reference_piece.h"

#include "drivers/sim/stock.h"

namespace stria {

std::array<std::vector<Vec3>, 2> ReferenceWedgeEdges() {
  return {{{{0, 0, 46}, {11.04, 30, 46}, {23.31, 63.34, 9.08}}, {{53, 0, 46}, {41.96, 30, 46}, {29.69, 63.34, 9.08}}}};
}

Scene ReferenceWedgeScene() {
  const auto edges = ReferenceWedgeEdges();
  Solid wedge{Cuboid(Vec3(0, 0, 0), Vec3(53, 63.34, 46))};
  for (const auto& [normal, corner] : {std::pair(Vec3(-30, 11.04, 0), edges[0][1]),
                                       {Vec3(30, 11.04, 0), edges[1][1]},
                                       {Vec3(0, 36.92, 33.34), edges[0][1]}}) {
    wedge.body.faces.push_back({normal.normalized(), normal.normalized().dot(corner)});
  }
  return {{wedge, Plate()}};
}

}  // namespace stria
