#include "tools/bench/scan/baselines.h"

#include <algorithm>
#include <cstring>
#include <opencv2/imgproc.hpp>
#include <opencv2/ximgproc.hpp>

#include "core/base/image_mat.h"

#if defined(__x86_64__)
#define STRIA_FOR_THIS_PROCESSOR __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define STRIA_FOR_THIS_PROCESSOR
#endif

namespace stria {
namespace {

constexpr int kBaselineThreshold = 30;
constexpr double kStegerSigmaPx = 1.2;
constexpr int kOrders[5][2] = {{1, 0}, {0, 1}, {2, 0}, {1, 1}, {0, 2}};
using Slopes = std::array<cv::Mat, 5>;

STRIA_FOR_THIS_PROCESSOR void Subtract(const std::uint8_t* on, const std::uint8_t* off, std::uint8_t* __restrict to,
                                       int width) {
  for (int x = 0; x < width; ++x) to[x] = (on[x] > off[x] ? on[x] : off[x]) - off[x];
}

STRIA_FOR_THIS_PROCESSOR std::uint8_t Brightest(const std::uint8_t* row, int width) {
  std::uint8_t most = 0;
  for (int x = 0; x < width; ++x) most = std::max(most, row[x]);
  return most;
}

// The grey is in the high half of each word and the row in the low half, so one maximum finds both.
STRIA_FOR_THIS_PROCESSOR void KeepBrightest(const std::uint8_t* row, std::uint32_t y, std::uint32_t* __restrict best,
                                            int width) {
  for (int x = 0; x < width; ++x) best[x] = std::max(best[x], std::uint32_t{row[x]} << 16 | y);
}

const std::uint8_t* LaserRow(const ImageView& image, const ImageView& laser_off, int y) {
  static std::array<std::uint8_t, kMaxImageSidePx> row;
  if (laser_off.empty()) return image.row(y);
  Subtract(image.row(y), laser_off.row(y), row.data(), image.width);
  return row.data();
}

cv::Mat LaserImage(const ImageView& image, const ImageView& laser_off) {
  static cv::Mat difference;
  if (laser_off.empty()) return AsMat(image);
  cv::subtract(AsMat(image), AsMat(laser_off), difference);
  return difference;
}

template <typename Grey>
float CentreOfGravity(int peak, int length, Grey grey) {
  constexpr int kReach = 8;
  int sum = 0;
  int moment = 0;
  for (int at = std::max(0, peak - kReach); at < std::min(length, peak + kReach + 1); ++at) {
    sum += grey(at);
    moment += grey(at) * at;
  }
  return static_cast<float>(moment) / static_cast<float>(sum);
}

int CountRidges(const cv::Mat& light, const Slopes& slopes) {
  int found = 0;
  for (int y = 0; y < light.rows; ++y) {
    const std::uint8_t* row = light.ptr(y);
    for (int x = 0; x < light.cols; ++x) {
      if (row[x] < kBaselineThreshold) continue;
      const auto at = [&](int i) { return slopes[i].at<float>(y, x); };
      const float angle_rad = 0.5F * std::atan2(-2.0F * at(3), at(4) - at(2));
      const float nx = std::cos(angle_rad);
      const float ny = std::sin(angle_rad);
      const float curve = nx * nx * at(2) + 2.0F * nx * ny * at(3) + ny * ny * at(4);
      found += curve < -1.0F && std::abs((nx * at(0) + ny * at(1)) / curve) <= 0.5F ? 1 : 0;
    }
  }
  return found;
}

// A Gaussian and its first two derivatives, out to 3 sigma.
std::array<cv::Mat, 3> GaussianKernels() {
  constexpr int kHalf = 4;
  const cv::Mat bell = cv::getGaussianKernel(2 * kHalf + 1, kStegerSigmaPx, CV_32F);
  std::array kernels = {bell, bell.clone(), bell.clone()};
  for (int i = -kHalf; i <= kHalf; ++i) {
    const double per_px2 = 1.0 / (kStegerSigmaPx * kStegerSigmaPx);
    kernels[1].at<float>(i + kHalf) *= static_cast<float>(i * per_px2);
    kernels[2].at<float>(i + kHalf) *= static_cast<float>((i * i * per_px2 - 1.0) * per_px2);
  }
  return kernels;
}

}  // namespace

int ThresholdOpenThin(const ImageView& image, const ImageView& laser_off) {
  static cv::Mat bright;
  static cv::Mat thin;
  cv::threshold(LaserImage(image, laser_off), bright, kBaselineThreshold, 255, cv::THRESH_BINARY);
  cv::morphologyEx(bright, bright, cv::MORPH_OPEN, cv::getStructuringElement(cv::MORPH_RECT, {2, 2}));
  cv::ximgproc::thinning(bright, thin);
  return cv::countNonZero(thin);
}

int RowCentresOfGravity(const ImageView& image, const ImageView& laser_off) {
  static std::vector<float> centres;
  centres.clear();
  for (int y = 0; y < image.height; ++y) {
    const std::uint8_t* row = LaserRow(image, laser_off, y);
    const std::uint8_t most = Brightest(row, image.width);
    if (most < kBaselineThreshold) continue;
    const auto peak = static_cast<int>(static_cast<const std::uint8_t*>(std::memchr(row, most, image.width)) - row);
    centres.push_back(CentreOfGravity(peak, image.width, [&](int x) { return row[x]; }));
  }
  return static_cast<int>(centres.size());
}

int ColumnCentresOfGravity(const ImageView& image, const ImageView& laser_off) {
  static std::vector<float> centres;
  static std::vector<std::uint32_t> best;
  centres.clear();
  best.assign(image.width, 0);
  for (int y = 0; y < image.height; ++y) KeepBrightest(LaserRow(image, laser_off, y), y, best.data(), image.width);
  for (int x = 0; x < image.width; ++x) {
    if (best[x] >> 16 < kBaselineThreshold) continue;
    centres.push_back(CentreOfGravity(static_cast<int>(best[x] & 0xFFFF), image.height, [&](int y) {
      return std::max(0, image.row(y)[x] - (laser_off.empty() ? 0 : laser_off.row(y)[x]));
    }));
  }
  return static_cast<int>(centres.size());
}

int StegerRidges(const ImageView& image, const ImageView& laser_off) {
  static const std::array<cv::Mat, 3> kKernels = GaussianKernels();
  static cv::Mat real;
  static Slopes slopes;
  const cv::Mat light = LaserImage(image, laser_off);
  light.convertTo(real, CV_32F);
  for (int i = 0; i < 5; ++i)
    cv::sepFilter2D(real, slopes[i], CV_32F, kKernels[kOrders[i][0]], kKernels[kOrders[i][1]]);
  return CountRidges(light, slopes);
}

int StegerRidgesBySobel(const ImageView& image, const ImageView& laser_off) {
  static cv::Mat smooth;
  static Slopes slopes;
  const cv::Mat light = LaserImage(image, laser_off);
  light.convertTo(smooth, CV_32F);
  cv::GaussianBlur(smooth, smooth, {}, kStegerSigmaPx);
  for (int i = 0; i < 5; ++i)
    cv::Sobel(smooth, slopes[i], CV_32F, kOrders[i][0], kOrders[i][1], 3, i < 2 ? 0.125 : 0.25);
  return CountRidges(light, slopes);
}

}  // namespace stria
