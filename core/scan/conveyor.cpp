#include "core/scan/conveyor.h"

#include <algorithm>

#include "core/base/thinned.h"

namespace stria {

bool KeepToTheStillPlane(std::span<const Observation* const> observations, const std::vector<PosedCamera>& cameras,
                         const std::optional<Plane>& calibrated, std::span<Evidence> evidence) {
  if (observations.empty()) return true;
  const FrameInfo& first = observations.front()->profile.info;
  const FrameInfo& last = observations.back()->profile.info;
  if (!first.shift_mm || !last.shift_mm || first.servo_us != last.servo_us) return true;
  const Vec3 travel_mm = *last.shift_mm - *first.shift_mm;
  if (travel_mm.norm() < 1.0 || std::ranges::none_of(observations, [](const Observation* observation) {
        return std::ranges::any_of(observation->stripes, &Stripe::is_lit_room);
      })) {
    return true;
  }
  const auto jury = Thinned(std::vector(observations.begin(), observations.end()), 24);
  std::optional<Plane> still;
  float most = 0.0F;
  const auto offer = [&](const Plane& plane) {
    // Square roots keep a few frames that are full of print from deciding.
    float support = 0.0F;
    for (const Observation* observation : jury) support += std::sqrt(Support(observation->matches, plane));
    if (support > most) std::tie(still, most) = std::pair(plane, support);
  };
  if (calibrated) offer(*calibrated);
  for (const Observation* observation : jury) {
    const Evidence frame = WeighMatches(observation->matches, cameras, std::nullopt, travel_mm.normalized());
    if (frame.fixes_plane()) offer(frame.plane());
  }
  double matches = 0.0;
  double on_plane = 0.0;
  for (std::size_t i = 0; i < observations.size(); ++i) {
    if (still) evidence[i] = WeighOnPlane(observations[i]->matches, *still);
    matches += static_cast<double>(observations[i]->matches.points_mm.size());
    on_plane += still ? evidence[i].count : 0;
  }
  // A moving part's own edges make up to about one false match for each true one.
  return matches < 6.0 * on_plane + 100.0 * static_cast<double>(observations.size());
}

}  // namespace stria
