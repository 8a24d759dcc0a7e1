#include "core/markers/pattern_fit.h"

#include <algorithm>
#include <cmath>

#include "core/base/units.h"
#include "core/markers/pattern_kernel.h"

namespace stria {
namespace {

namespace kernel = pattern_kernel;
constexpr int kFitParameters = kernel::kParameters;
using FitVector = Eigen::Matrix<double, kFitParameters, 1>;
using FitMatrix = Eigen::Matrix<double, kFitParameters, kFitParameters>;

constexpr int kMaxFitSamples = 1 << 20;
constexpr int kFirstStepSamples = 300;

// Coordinates about a pixel near the pattern in which the lens leaves straight lines straight, to second order.
class StraightFrame {
 public:
  StraightFrame(const Quad& quad, const Lens* lens) : origin_(MeanCorner(quad).array().round()) {
    if (lens == nullptr) return;
    const Vec2 ideal = lens->Undistort(origin_);
    Eigen::Matrix<double, 2, 3> jacobian;
    const Vec2 middle = lens->Project(ideal.homogeneous(), &jacobian);
    const Eigen::Matrix2d ideal_by_pixel = jacobian.leftCols<2>().inverse();
    const auto bend_along = [&](const Vec2& direction) -> Vec2 {
      constexpr double kStepPx = 8.0;
      const Vec2 step = ideal_by_pixel * direction * kStepPx;
      return (lens->Project((ideal + step).homogeneous()) + lens->Project((ideal - step).homogeneous()) - 2 * middle) /
             (2 * Square(kStepPx));
    };
    curve_.col(0) = bend_along(Vec2(1, 0));
    curve_.col(2) = bend_along(Vec2(0, 1));
    curve_.col(1) = bend_along(Vec2(1, 1)) - curve_.col(0) - curve_.col(2);
  }

  [[nodiscard]] Vec2 FromPixel(const Vec2& pixel) const { return pixel - origin_ - Bend(pixel - origin_); }
  [[nodiscard]] Vec2 ToPixel(const Vec2& point) const { return origin_ + point + Bend(point + Bend(point)); }

  void Describe(kernel::Window& window) const {
    window.origin_x = static_cast<int>(origin_.x());
    window.origin_y = static_cast<int>(origin_.y());
    for (int k = 0; k < 6; ++k) window.curve[k] = static_cast<float>(curve_(k / 3, k % 3));
  }

 private:
  [[nodiscard]] Vec2 Bend(const Vec2& d) const { return curve_ * Vec3(d.x() * d.x(), d.x() * d.y(), d.y() * d.y()); }

  Vec2 origin_;
  Eigen::Matrix<double, 2, 3> curve_ = Eigen::Matrix<double, 2, 3>::Zero();
};

std::array<float, 9> ByRows(const Mat3& matrix) {
  std::array<float, 9> rows{};
  for (int k = 0; k < 9; ++k) rows[k] = static_cast<float>(matrix(k / 3, k % 3) / matrix(2, 2));
  return rows;
}

// The derivative of Transfer by its point.
Eigen::Matrix2d TransferSlope(const Mat3& homography, const Vec2& point) {
  const Vec3 image = homography * Vec3(point.x(), point.y(), 1.0);
  return (homography.topLeftCorner<2, 2>() - image.hnormalized() * homography.block<1, 2>(2, 0)) / image.z();
}

// How a point of the unit square moves in the image with the homography's eight parameters.
Eigen::Matrix<double, 2, 8> PointByStep(const Mat3& pixel_from_square, const Vec2& point) {
  const double s = point.x();
  const double t = point.y();
  Eigen::Matrix<double, 2, 8> in_square;
  in_square << s, t, 1, 0, 0, 0, -s * s, -s * t, 0, 0, 0, s, t, 1, -s * t, -t * t;
  return -TransferSlope(pixel_from_square, point) * in_square;
}

void DescribeCells(const CellPattern& pattern, kernel::Model& model) {
  model.side = pattern.side;
  for (int y = -2; y < pattern.side + 2; ++y) {
    const auto white = [&](int x) { return static_cast<int>(pattern.IsWhite(x, y)); };
    const bool known = (y >= 0 && y < pattern.side) || pattern.surround == CellPattern::Surround::kContinued;
    const int cells = known ? pattern.rows[std::clamp(y, 0, pattern.side - 1)] : white(0) * ((1 << pattern.side) - 1);
    model.rows[y + 2] = 0b11 * white(-1) | cells << 2 | 0b11 * white(pattern.side) << (pattern.side + 2);
  }
}

kernel::Window WindowOf(const ImageView& grey, const CellPattern& pattern, const StraightFrame& frame,
                        const Mat3& pixel_from_square, double blur_px) {
  kernel::Window window;
  frame.Describe(window);
  const Mat3 square_from_pixel = pixel_from_square.inverse();
  window.square_from_pixel = ByRows(square_from_pixel);
  window.half_side = 0.5F * static_cast<float>(pattern.side);
  const Vec2 cells_per_px = TransferSlope(square_from_pixel, Vec2::Zero()).rowwise().norm() * window.half_side;
  for (int axis = 0; axis < 2; ++axis) {
    const double reach_cells = (3.0 * blur_px + 1.5) * cells_per_px[axis];
    // Only one cell of the surround is known, and the blur brings in what lies beyond it.
    const double margin_cells = pattern.surround == CellPattern::Surround::kContinued ? 0 : std::min(0.5, reach_cells);
    window.reach_cells[axis] = static_cast<float>(reach_cells);
    window.limit[axis] = static_cast<float>(1.0 + margin_cells / window.half_side);
  }
  Eigen::AlignedBox2d box;
  for (const Vec2& corner : kUnitSquare) {
    box.extend(frame.ToPixel(Transfer(pixel_from_square, corner.cwiseProduct(Vec2(window.limit[0], window.limit[1])))));
  }
  box.clamp(Eigen::AlignedBox2d(Vec2::Zero(), Vec2(grey.width - 1, grey.height - 1)));
  if (box.isEmpty() || !box.sizes().allFinite()) return window;
  window.box.x = static_cast<int>(std::ceil(box.min().x()));
  window.box.y = static_cast<int>(std::ceil(box.min().y()));
  window.box.width = static_cast<int>(box.max().x()) - window.box.x + 1;
  window.box.height = static_cast<int>(box.max().y()) - window.box.y + 1;
  return window;
}

// Sweeps a positive definite matrix into its inverse. Eigen's blocked solvers cost several times as much at this size.
FitMatrix InverseOfPositive(FitMatrix matrix) {
  for (int k = 0; k < kFitParameters; ++k) {
    const double inverse = 1.0 / matrix(k, k);
    FitVector column = matrix.col(k) * inverse;
    column[k] = 1.0 - inverse;
    for (int j = 0; j < kFitParameters; ++j) {
      if (j != k) matrix.col(j) -= column * matrix(k, j);
    }
    matrix.col(k) = -column;
    matrix(k, k) = inverse;
  }
  return matrix;
}

// Gauss-Newton on one pattern.
class PatternDescent {
 public:
  PatternDescent(const CellPattern& pattern, const Quad& guess, const PatternFitOptions& options)
      : options_(options), corners_(guess), pixel_from_square_(QuadFromSquare(guess)), blur_px_(options.start.blur_px) {
    DescribeCells(pattern, model_);
    model_.bend = static_cast<float>(options.start.bend);
  }

  void StartLevels(const kernel::Samples& samples) {
    const float range = samples.brightest - samples.darkest;
    model_.black = samples.darkest + 0.03F * range;
    model_.contrast = (samples.brightest < 255 ? 0.96F : 1.25F) * range;
    model_.outlier_grey = range;
  }

  // Returns how far the pattern moved in pixels, or none if it has run away.
  std::optional<double> Step(const kernel::Samples& samples, int thinning, bool with_information) {
    const Mat3 square_from_pixel = pixel_from_square_.inverse();
    const Eigen::Matrix2d cells_by_pixel = TransferSlope(square_from_pixel, Vec2::Zero()) * (0.5 * model_.side);
    const Vec2 cells_per_px = cells_by_pixel.rowwise().norm();
    model_.square_from_pixel = ByRows(square_from_pixel);
    for (int axis = 0; axis < 2; ++axis) model_.blur_cells[axis] = static_cast<float>(blur_px_ * cells_per_px[axis]);
    model_.correlation = static_cast<float>(cells_by_pixel.row(0).dot(cells_by_pixel.row(1)) / cells_per_px.prod());
    kernel::Accumulate(samples, model_, thinning, with_information, sums_);
    if (samples.count < 2 * kFitParameters) return std::nullopt;
    sums_.weights = std::max(sums_.weights, 2.0 * kFitParameters);  // In a drawn image, nearly all pixels are clipped.
    variance_ = std::max(sums_.weighted_squares / (sums_.weights - kFitParameters), 1.0 / 12);
    misfit_ = std::sqrt(sums_.squares / sums_.count) / (samples.brightest - samples.darkest);
    if (with_information) inverse_ = InverseOfPositive(Damped());
    FitVector step = inverse_ * sums_.gradient;
    if (!step.allFinite()) return std::nullopt;
    step /= std::max(1.0, std::abs(step[kernel::kContrast]) / (0.3 * model_.contrast));
    Mat3 warp = Mat3::Identity();
    for (int k = 0; k < 8; ++k) warp(k / 3, k % 3) += step[k];
    pixel_from_square_ = (warp * square_from_pixel).inverse();
    const Quad before = corners_;
    for (int k = 0; k < 4; ++k) corners_[k] = Transfer(pixel_from_square_, kUnitSquare[k]);
    MoveLevels(step);
    if (!IsConvex(corners_) || model_.contrast < 2) return std::nullopt;
    // A change of response counts as the shift of an edge that it amounts to.
    const double response_px =
        blur_px_ * (0.3 * std::abs(step[kernel::kLogBlur]) + 0.3 * std::abs(step[kernel::kBend]) +
                    std::abs(step[kernel::kContrast]) / model_.contrast);
    const bool open_ended = !options_.perspective;
    return std::max(open_ended ? (MeanCorner(before) - MeanCorner(corners_)).norm() : CornerDistance(before, corners_),
                    response_px);
  }

  [[nodiscard]] double blur_px() const { return blur_px_; }
  [[nodiscard]] double misfit() const { return misfit_; }
  [[nodiscard]] const Quad& corners() const { return corners_; }
  [[nodiscard]] const Mat3& pixel_from_square() const { return pixel_from_square_; }

  [[nodiscard]] PatternFit Result(const StraightFrame& frame, bool converged) const {
    PatternFit fit;
    const QuadCovariance of_step = variance_ * inverse_.topLeftCorner<8, 8>();
    QuadCovariance by_step;
    for (int k = 0; k < 4; ++k) {
      fit.corners[k] = frame.ToPixel(corners_[k]);
      by_step.middleRows<2>(2 * k) = PointByStep(pixel_from_square_, kUnitSquare[k]);
    }
    fit.covariance_px2 = by_step.lazyProduct(of_step).eval().lazyProduct(by_step.transpose());
    const Eigen::Matrix<double, 2, 8> centre_by_step = PointByStep(pixel_from_square_, Vec2::Zero());
    fit.centre = frame.ToPixel(Transfer(pixel_from_square_, Vec2::Zero()));
    fit.centre_covariance_px2 = centre_by_step.lazyProduct(of_step).eval().lazyProduct(centre_by_step.transpose());
    fit.response = {blur_px_, model_.bend};
    fit.black = model_.black;
    fit.white = model_.black + model_.contrast;
    fit.misfit = misfit_;
    fit.converged = converged;
    return fit;
  }

 private:
  // Holds each parameter to a step of plausible size, where the pixels say little about it.
  [[nodiscard]] FitMatrix Damped() const {
    FitVector plausible;
    const double bulge = options_.perspective ? 0.1 : 1e-7;
    const double stretch = options_.perspective ? 0.2 : 1e-7;
    plausible << stretch, 0.2, 0.5, 0.2, stretch, 0.5, bulge, bulge, 0.5, 50, model_.contrast, 0.3, 0.1, 0.1;
    FitMatrix damped = sums_.information;
    damped.diagonal() += variance_ * plausible.cwiseAbs2().cwiseInverse();
    return damped;
  }

  void MoveLevels(const FitVector& step) {
    const auto move = [&](float& value, int parameter, float least, float most) {
      value = std::clamp(value + static_cast<float>(step[parameter]), least, most);
    };
    blur_px_ = std::clamp(blur_px_ * std::exp(std::clamp(step[kernel::kLogBlur], -0.5, 0.7)), 0.28, 30.0);
    // Clipped pixels pull only one way, so a level that hides behind them must not leap back.
    move(model_.black, kernel::kBlack, -255, model_.black < 0 ? 2 : 255);
    move(model_.contrast, kernel::kContrast, 0.8F * model_.contrast, 1.5F * model_.contrast);
    move(model_.bend, kernel::kBend, -0.6F, std::min(0.9F, 0.5F + 0.5F * model_.bend));
    move(model_.light[0], kernel::kLightX, -0.4F, 0.4F);
    move(model_.light[1], kernel::kLightY, -0.4F, 0.4F);
    // From what the step should leave of the residuals.
    const double left = std::max(variance_ - step.dot(sums_.gradient) / sums_.weights, 0.1 * variance_);
    model_.outlier_grey = static_cast<float>(4.0 * std::sqrt(left) + 1.0);
  }

  const PatternFitOptions& options_;
  Quad corners_;
  Mat3 pixel_from_square_;
  double blur_px_;
  kernel::Model model_;
  kernel::Sums sums_;
  FitMatrix inverse_;
  double variance_ = 0.0;
  double misfit_ = 0.0;
};

}  // namespace

bool CellPattern::IsWhite(int x, int y) const {
  const int column = std::clamp(x, 0, side - 1);
  const int row = std::clamp(y, 0, side - 1);
  if ((column != x || row != y) && surround != Surround::kContinued) return surround == Surround::kWhite;
  return (rows[row] >> column & 1) != 0;
}

CellPattern CellPattern::ChessCorner(bool top_left_is_white) {
  CellPattern pattern{.surround = Surround::kContinued};
  pattern.rows[top_left_is_white ? 0 : 1] = 0b01;
  pattern.rows[top_left_is_white ? 1 : 0] = 0b10;
  return pattern;
}

std::optional<PatternFit> PatternFitter::Fit(const ImageView& grey, const CellPattern& pattern, const Quad& guess,
                                             const PatternFitOptions& options) {
  if (!IsConvex(guess) || !(MeanCorner(guess).norm() < 2 * kMaxImageSidePx)) return std::nullopt;
  const StraightFrame frame(guess, options.lens);
  Quad start;
  for (int k = 0; k < 4; ++k) start[k] = frame.FromPixel(guess[k]);
  PatternDescent descent(pattern, start, options);
  const double farthest_px = 2.0 + std::sqrt(Area(start)) / pattern.side;

  kernel::Samples samples;
  Quad collected_at = start;
  double collected_blur_px = 0.0;
  double moved_px = 1e9;
  for (int iteration = 0; iteration < options.max_iterations && moved_px > options.tolerance_px; ++iteration) {
    if (descent.blur_px() > 1.6 * collected_blur_px || CornerDistance(collected_at, descent.corners()) > 1.0) {
      collected_at = descent.corners();
      collected_blur_px = descent.blur_px();
      const kernel::Window window = WindowOf(grey, pattern, frame, descent.pixel_from_square(), collected_blur_px);
      if (window.box.empty()) return std::nullopt;
      const int capacity = std::min(window.box.width * window.box.height, kMaxFitSamples) + kernel::kMaxLanes;
      const std::size_t each = capacity + kernel::kMaxLanes;
      if (samples_.size() < 3 * each) samples_.resize(6 * each);
      samples = {.x = samples_.data(), .y = &samples_[each], .grey = &samples_[2 * each], .capacity = capacity};
      kernel::Collect(grey, window, samples);
      if (samples.brightest - samples.darkest < 4) return std::nullopt;
      if (iteration == 0) descent.StartLevels(samples);
      moved_px = 1e9;
    }
    // Near the end the derivatives hardly change, unless pixels go in and out of clipping.
    const bool clips = samples.brightest >= 254 || samples.darkest <= 0;
    // The first step only has to come near.
    const int thinning = iteration == 0 && options.rough_guess ? std::max(1, samples.count / kFirstStepSamples) : 1;
    const std::optional<double> step_px = descent.Step(samples, thinning, iteration < 2 || moved_px > 0.15 || clips);
    if (!step_px || CornerDistance(start, descent.corners()) > farthest_px) return std::nullopt;
    if (iteration >= 2 && descent.misfit() > 0.25) return std::nullopt;
    moved_px = thinning > 1 ? 1e9 : *step_px;
  }
  return descent.Result(frame, moved_px <= options.tolerance_px);
}

}  // namespace stria
