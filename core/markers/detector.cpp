#include "core/markers/detector.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>
#include <ranges>

#include "core/base/image_mat.h"
#include "core/markers/marker_reader.h"

namespace stria {
namespace {

// The most that a true marker's picture differs from the image. One wrong cell of a short code adds about 0.1.
// Tiny cells blur into something that chance marks resemble too.
double MisfitLimit(const Dictionary& dictionary, double cell_px) {
  return (dictionary.bits() >= 6 ? 0.15 : 0.09) * std::min(1.0, 0.3 + 0.35 * cell_px);
}

}  // namespace

MarkerDetector::MarkerDetector(Dictionary dictionary) : dictionary_(std::move(dictionary)) {
  outlines_.reserve(1024);
  markers_.reserve(128);
}

std::span<const Marker> MarkerDetector::Detect(const ImageView& grey, const MarkerSearch& search) {
  markers_.clear();
  response_ = {};
  if (search.plain) SearchLevels(grey, search, false);
  if (search.inverted) SearchLevels(grey, search, true);
  std::ranges::sort(markers_, {}, [](const Marker& m) { return std::tuple(m.id, m.fit.centre.y(), m.fit.centre.x()); });
  return markers_;
}

// Coarser images catch large markers whose edges are too soft for the tiles.
void MarkerDetector::SearchLevels(const ImageView& grey, const MarkerSearch& search, bool inverted) {
  const PixelBox box = search.region.empty() ? PixelBox{0, 0, grey.width, grey.height} : search.region;
  ImageView level{grey.row(box.y) + box.x, box.width, box.height, 1, grey.stride};
  const int min_side_px = dictionary_.bits() + 2;
  for (int depth = 0, scale = 1; std::min(level.width, level.height) >= 2 * min_side_px; ++depth) {
    Image& coarse = coarse_[depth % 2];
    thresholder_.Run(level, inverted, marked_, &coarse);
    finder_.Find(marked_, min_side_px, outlines_);
    // Upwards, so that a marker comes before the outline of the paper around it.
    for (auto& [quad, has_holes] : outlines_ | std::views::reverse) {
      for (Vec2& corner : quad) corner = (corner.array() + 0.5) * scale - 0.5 + Eigen::Array2d(box.x, box.y);
      if (IsFound(quad) || TryQuad(grey, search, inverted, scale, quad)) continue;
      if (has_holes && scale == 1 && Thickness(quad) > 1.5 * min_side_px) TryMending(grey, search, inverted, quad);
    }
    level = coarse.view();
    scale *= kThresholdTilePx;
  }
}

// Something dark may touch one corner. The other three say roughly where that one is.
void MarkerDetector::TryMending(const ImageView& grey, const MarkerSearch& search, bool inverted, const Quad& quad) {
  const Vec2 skew = quad[0] - quad[1] + quad[2] - quad[3];
  if (skew.norm() < 2 || skew.norm() > Thickness(quad)) return;
  for (int k = 0; k < 4; ++k) {
    Quad mended = quad;
    mended[k] += k % 2 == 0 ? -skew : skew;
    if (TryQuad(grey, search, inverted, 1, mended)) return;
  }
}

bool MarkerDetector::IsFound(const Quad& quad) const {
  return std::ranges::any_of(markers_, [middle = MeanCorner(quad), area = Area(quad)](const Marker& found) {
    return Contains(found.fit.corners, middle) && area < 8 * Area(found.fit.corners);
  });
}

bool MarkerDetector::TryQuad(const ImageView& grey, const MarkerSearch& search, bool inverted, int scale, Quad quad) {
  const double cell_px = Thickness(quad) / (dictionary_.bits() + 2);
  const double step_px = std::clamp(0.4 * cell_px, 0.7, scale * std::max(1.0, 0.12 * cell_px));
  if (!SnapToEdges(grey, inverted, step_px, quad)) return false;
  const auto match = ReadMarker(grey, dictionary_, inverted, quad);
  if (!match || match->id != search.only_id.value_or(match->id)) return false;
  PatternFitOptions options{.start = response_, .rough_guess = true, .lens = search.lens};
  // This leaves a third of the corners' noise or less. Without the lens they are not that true anyway.
  if (search.lens == nullptr) options.tolerance_px = 0.1;
  options.start.blur_px = std::max(options.start.blur_px, 0.6 * step_px);
  const std::optional<Marker> marker = Refine(grey, match->id, inverted, quad, options);
  if (!marker) return false;
  if (scale == 1 && marker->fit.misfit < 0.03) response_ = marker->fit.response;
  markers_.push_back(*marker);
  return true;
}

std::optional<Marker> MarkerDetector::Refine(const ImageView& grey, int id, bool inverted, const Quad& guess,
                                             const PatternFitOptions& options) {
  const CellPattern pattern = dictionary_.Pattern(id, inverted);
  const std::optional<PatternFit> fit = fitter_.Fit(grey, pattern, guess, options);
  if (!fit) return std::nullopt;
  const double cell_px = Thickness(fit->corners) / pattern.side;
  if (fit->misfit > MisfitLimit(dictionary_, cell_px) || fit->white - fit->black < 10) return std::nullopt;
  // Blurred further, one code looks like another.
  if (fit->response.blur_px > 0.65 * cell_px) return std::nullopt;
  const Eigen::AlignedBox2d image(Vec2(0, 0), Vec2(grey.width - 1, grey.height - 1));
  if (!std::ranges::all_of(fit->corners, [&](const Vec2& corner) { return image.contains(corner); }))
    return std::nullopt;
  return Marker{id, inverted, *fit};
}

ImageView AsGrey(const ImageView& image, Image& storage) {
  if (image.channels == 1) return image;
  storage.Reshape(image.width, image.height);
  cv::cvtColor(AsMat(image), AsMat(storage.view()), cv::COLOR_BGR2GRAY);
  return storage.view();
}

}  // namespace stria
