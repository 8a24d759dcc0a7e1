#pragma once

#include <optional>
#include <vector>

#include "core/scan/matches.h"

namespace stria {

// What one frame's true matches say about its laser plane, in a few numbers.
struct Evidence {
  int count = 0;  // Of matches. Without any, the rest means nothing.
  Vec3 centre = Vec3::Zero();
  Vec3 length = Vec3::Zero();  // The main direction in which they spread, times their standard deviation along it.
  Vec3 breadth =
      Vec3::Zero();  // The second, likewise. Zero if they lie on a line, and so leave the plane free to turn.
  Mat3 noise_mm2 = Mat3::Zero();

  [[nodiscard]] bool fixes_plane() const { return !breadth.isZero(0.0); }
  [[nodiscard]] Plane plane() const;
  // A match's noise across `plane`.
  [[nodiscard]] double Sigma(const Plane& plane) const;
  // The three numbers whose squares add up to the matches' mean squared distance from `plane`, less noise.
  [[nodiscard]] Vec3 Residuals(const Plane& plane) const;
  // The root of that, in units of the noise.
  [[nodiscard]] double Misfit(const Plane& plane) const { return Residuals(plane).norm() / Sigma(plane); }
};

// The plane through `axis` that fits best.
Plane PlaneThrough(const Line& axis, const Evidence& evidence);

// Finds the plane that most matches lie on, through `axis` if one is given. A conveyor's `travel`, a unit vector,
// rules out the planes that lie along it, as that of a printed belt does.
Evidence WeighMatches(const Matches& matches, const std::vector<PosedCamera>& cameras,
                      const std::optional<Line>& axis = std::nullopt, const std::optional<Vec3>& travel = std::nullopt);

// About how many matches lie on `plane`, and what they say.
float Support(const Matches& matches, const Plane& plane);
Evidence WeighOnPlane(const Matches& matches, const Plane& plane);

// Of the planes through a line of matches, one that every camera sees well.
Plane PlaneFacingCameras(const Evidence& evidence, const std::vector<PosedCamera>& cameras);

}  // namespace stria
