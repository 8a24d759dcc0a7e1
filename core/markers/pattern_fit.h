#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/image.h"
#include "core/geometry/lens.h"
#include "core/markers/quad.h"

namespace stria {

constexpr int kMaxPatternSide = 9;

// A square grid of black and white cells.
struct CellPattern {
  enum class Surround { kWhite, kBlack, kContinued };

  int side = 2;
  std::array<std::uint16_t, kMaxPatternSide> rows{};  // Bit x of a row is set where its cell x is white.
  Surround surround = Surround::kWhite;               // kContinued extends the outer cells, and fits nothing there.

  // For any x and y, outside the grid too.
  [[nodiscard]] bool IsWhite(int x, int y) const;
  // Four squares that meet at a chessboard's corner. The quad may cover any part of them that is centred on it.
  static CellPattern ChessCorner(bool top_left_is_white);
};

// How a camera shows an edge. Neighbouring patterns share it, so one's result is the next one's best start.
struct EdgeResponse {
  double blur_px = 0.8;  // The Gaussian's standard deviation.
  double bend = 0.3;     // 0 where grey is proportional to light; about 0.6 under a gamma of 2.2.
};

struct PatternFitOptions {
  EdgeResponse start{};
  bool perspective = true;     // False keeps the guess's foreshortening: right for a chessboard's corner.
  double tolerance_px = 0.03;  // Stops after a step this small, which leaves about a tenth of it.
  bool rough_guess = false;    // One step will not do, so the first takes only some of the pixels.
  int max_iterations = 15;
  const Lens* lens = nullptr;  // If known, the bending of the pattern's straight lines is modelled.
};

struct PatternFit {
  Quad corners;
  QuadCovariance covariance_px2;
  Vec2 centre;  // Where the middle of the grid is seen.
  Eigen::Matrix2d centre_covariance_px2;
  EdgeResponse response;
  double black = 0.0;  // Grey levels. White lies above 255 in an overexposed image.
  double white = 0.0;
  double misfit = 0.0;  // The RMS difference from the image, as a fraction of the contrast.
  bool converged = false;
};

// Finds a known pattern to a small fraction of a pixel, by fitting its picture to the pixels: the cells under a
// homography, blurred in light, lit unevenly, then put through a brightness response that is fitted too, and clipped.
// Edge detectors are pulled towards black by gamma and overexposure; this is not.
// Cells should be at least twice the blur wide. One thread at a time. Allocates only to grow.
class PatternFitter {
 public:
  // `guess` should be within about a pixel, or a third of a cell. None if the fit runs away, or sees no contrast.
  std::optional<PatternFit> Fit(const ImageView& grey, const CellPattern& pattern, const Quad& guess,
                                const PatternFitOptions& options = {});

 private:
  std::vector<float> samples_;
};

}  // namespace stria
