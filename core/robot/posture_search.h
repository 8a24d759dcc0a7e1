#pragma once

#include <span>
#include <vector>

#include "core/robot/chain_fit.h"
#include "core/robot/sighting.h"

namespace stria {

// Finds roughly how a robot stands, with no start: each corner should lie on the ray through its pixel. It takes only
// the MovingPart of a shot. Allocates only to grow.
class PostureSearch {
 public:
  // `robot` must outlive it.
  explicit PostureSearch(const Robot& robot) : robot_(robot) {}

  // The postures that fit, the likeliest first. There is always one. They last until the next search.
  std::span<const JointVector> Search(std::span<const Viewpoint> views, const Shot& shot);
  // The best posture that differs from `others` only in the `free` joints.
  JointVector SearchJoints(std::span<const Viewpoint> views, const Shot& shot, const JointVector& others,
                           std::uint64_t free);

 private:
  static constexpr std::size_t kBeamWidth = 6;

  void CastRays(std::span<const Viewpoint> views, const Shot& shot);

  const Robot& robot_;
  std::vector<ChainGroup> groups_;
  boost::container::static_vector<JointVector, kBeamWidth> postures_;
};

}  // namespace stria
