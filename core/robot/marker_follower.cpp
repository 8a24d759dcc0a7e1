#include "core/robot/marker_follower.h"

#include <algorithm>

namespace stria {

MarkerFollower::MarkerFollower(const Robot& robot, int camera)
    : robot_(robot), camera_(camera), detector_(Dictionary::Named(robot.dictionary)) {
  for (auto* list : {&sightings_, &earlier_}) list->reserve(MostSightings(robot, 1));
}

void MarkerFollower::Search(const ImageView& image, const Lens& lens) {
  // More copies of one id than this are a printed sheet, and none of them is worth a fit.
  constexpr int kMaxTwins = 4;
  sightings_.clear();
  const MarkerSearch search{.plain = !std::ranges::all_of(robot_.markers, &Mount::inverted),
                            .inverted = std::ranges::any_of(robot_.markers, &Mount::inverted),
                            .lens = &lens};
  const std::span<const Marker> markers = detector_.Detect(AsGrey(image, grey_), search);
  for (const Marker& marker : markers) {
    const int index = robot_.FindMarker(marker.id);
    if (index < 0 || robot_.markers[index].inverted != marker.inverted) continue;
    if (std::ranges::count(markers, marker.id, &Marker::id) > kMaxTwins) continue;
    sightings_.push_back(MakeSighting(camera_, index, marker.fit));
  }
}

void MarkerFollower::Follow(const ImageView& image, const Viewpoint& view, const Posture& posture) {
  constexpr double kMinCellPx = 1.3;
  const ImageView grey = AsGrey(image, grey_);
  std::swap(earlier_, sightings_);
  sightings_.clear();
  for (int m = 0; m < std::ssize(robot_.markers); ++m) {
    const Mount& mount = robot_.markers[m];
    const std::optional<Quad> expected = ExpectedQuad(view, mount, posture.WorldFromMarker(mount));
    if (!expected || Thickness(*expected) < kMinCellPx * (detector_.dictionary().bits() + 2)) continue;
    if (!std::ranges::all_of(*expected, [&](const Vec2& corner) { return view.lens.Contains(corner); })) continue;
    if (const auto marker = Find(grey, view.lens, m, *expected))
      sightings_.push_back(MakeSighting(camera_, m, marker->fit));
  }
}

std::optional<Marker> MarkerFollower::Find(const ImageView& grey, const Lens& lens, int marker, const Quad& expected) {
  const Mount& mount = robot_.markers[marker];
  const auto earlier = std::ranges::find(earlier_, marker, &MarkerSighting::marker);
  if (earlier != earlier_.end()) {
    const PatternFitOptions options{.start = earlier->response, .max_iterations = 6, .lens = &lens};
    auto found = detector_.Refine(grey, mount.id, mount.inverted, expected, options);
    if (found && found->fit.converged) return found;
  }
  Eigen::AlignedBox2d box;
  for (const Vec2& corner : expected) box.extend(corner);
  const Vec2 reach = Vec2::Constant(robot_.OnRoot(marker) ? 8.0 : 24.0) + 0.15 * box.sizes();
  const Eigen::Vector2i low = (box.min() - reach).cwiseMax(0.0).cast<int>();
  const Eigen::Vector2i high = (box.max() + reach).cwiseMin(Vec2(grey.width, grey.height)).cast<int>();
  const MarkerSearch search{.plain = !mount.inverted,
                            .inverted = mount.inverted,
                            .lens = &lens,
                            .region = {low.x(), low.y(), high.x() - low.x(), high.y() - low.y()},
                            .only_id = mount.id};
  const std::span<const Marker> found = detector_.Detect(grey, search);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

}  // namespace stria
