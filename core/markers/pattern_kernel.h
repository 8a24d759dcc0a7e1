#pragma once

#include <array>
#include <cstdint>

#include "core/base/image.h"
#include "core/markers/pattern_fit.h"

// The per-pixel work of PatternFitter.
namespace stria::pattern_kernel {

// After the eight of the homography, whose last two are its perspective.
enum Parameter { kLogBlur = 8, kBlack, kContrast, kBend, kLightX, kLightY, kParameters };

// The most floats in a vector, which is also how far past its last sample a list is written.
constexpr int kMaxLanes = 16;

// Pixels, with their places relative to an origin near the pattern's middle.
struct Samples {
  float* x = nullptr;
  float* y = nullptr;
  float* grey = nullptr;
  int count = 0;
  int capacity = 0;
  float darkest = 0;
  float brightest = 0;
};

struct Window {
  PixelBox box;
  int origin_x = 0;
  int origin_y = 0;
  std::array<float, 9> square_from_pixel{};  // By rows.
  std::array<float, 6> curve{};              // The lens moves a pixel by these times xx, xy, yy: in x, then in y.
  float half_side = 1;                       // In cells.
  std::array<float, 2> limit{};              // On each coordinate of the unit square.
  std::array<float, 2> reach_cells{};        // Pixels farther from every line of the grid say nothing.
};

struct Model {
  std::array<float, 9> square_from_pixel{};
  int side = 2;
  // The pattern with two cells more on each side, and spare rows: bit x of a row is set where its cell x is white.
  std::array<std::int32_t, kMaxLanes + 2> rows{};
  std::array<float, 2> blur_cells{};
  float correlation = 0;  // Of the blur along the two axes, which a slanted view skews.
  float black = 0;
  float contrast = 0;
  float bend = 0;
  std::array<float, 2> light{};  // The relative change in brightness from the middle to each side.
  float outlier_grey = 0;        // A residual of this size has half weight.
};

// Normal equations.
struct Sums {
  Eigen::Matrix<double, kParameters, kParameters> information;
  Eigen::Matrix<double, kParameters, 1> gradient;
  int count = 0;  // Of the samples taken.
  double weights = 0;
  double weighted_squares = 0;
  double squares = 0;
};

// Stops when `samples` is full.
void Collect(const ImageView& grey, const Window& window, Samples& samples);
// Takes one in `thinning` of the samples. Leaves `sums.information` as it is unless `with_information`.
void Accumulate(const Samples& samples, const Model& model, int thinning, bool with_information, Sums& sums);

}  // namespace stria::pattern_kernel
