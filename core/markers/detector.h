#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/markers/dictionary.h"
#include "core/markers/pattern_fit.h"
#include "core/markers/quad_finder.h"
#include "core/markers/threshold.h"

namespace stria {

// One marker in one image. Its corners are those of the outside of its border.
struct Marker {
  int id = 0;
  bool inverted = false;
  PatternFit fit;
};

struct MarkerSearch {
  bool plain = true;      // Black on white.
  bool inverted = false;  // White on black. Looking for both takes twice as long.
  const Lens* lens = nullptr;
  PixelBox region{};
  std::optional<int> only_id{};
};

// Finds ArUco and AprilTag markers. One counts only if its whole picture fits the pixels, so a marker that is cut by
// the image's edge or partly hidden is left out, and never misread. One thread at a time. Allocates only to grow.
class MarkerDetector {
 public:
  explicit MarkerDetector(Dictionary dictionary);

  [[nodiscard]] const Dictionary& dictionary() const { return dictionary_; }

  // In the order of their ids, which may repeat. The result lasts until the next search.
  std::span<const Marker> Detect(const ImageView& grey, const MarkerSearch& search = {});

  // Fits one marker that is expected within a pixel or so of `guess`.
  std::optional<Marker> Refine(const ImageView& grey, int id, bool inverted, const Quad& guess,
                               const PatternFitOptions& options);

 private:
  void SearchLevels(const ImageView& grey, const MarkerSearch& search, bool inverted);
  void TryMending(const ImageView& grey, const MarkerSearch& search, bool inverted, const Quad& quad);
  [[nodiscard]] bool IsFound(const Quad& quad) const;
  // Adds the marker that `quad` roughly outlines, if there is one.
  bool TryQuad(const ImageView& grey, const MarkerSearch& search, bool inverted, int scale, Quad quad);

  Dictionary dictionary_;
  Thresholder thresholder_;
  BitImage marked_;
  std::array<Image, 2> coarse_;
  QuadFinder finder_;
  std::vector<Outline> outlines_;
  PatternFitter fitter_;
  EdgeResponse response_;
  std::vector<Marker> markers_;
};

// A grey image as it is, or a colour one converted into `storage`.
ImageView AsGrey(const ImageView& image, Image& storage);

}  // namespace stria
