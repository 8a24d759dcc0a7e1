#include "proto/report/top_view.h"

#include <fmt/format.h>

#include <opencv2/imgproc.hpp>

#include "core/base/image_mat.h"
#include "core/mesh/height_map.h"
#include "proto/scan/colour_map.h"

namespace stria {
namespace {

constexpr int kPictureSidePx = 800;
constexpr int kLegendPx = 44;
const cv::Scalar kInk(40, 40, 40);
const cv::Scalar kPaper(255, 255, 255);

cv::Vec3b Bgr(double value) {
  const Rgb colour = SignedColour(value);
  return {colour[2], colour[1], colour[0]};
}

void DrawLegend(cv::Mat& picture, const std::string& title, double low_mm, double high_mm, double px_per_mm) {
  constexpr int kBarPx = 240;
  const int y = picture.rows - kLegendPx + 8;
  const auto write = [&](const std::string& text, int x) {
    cv::putText(picture, text, {x, y + 28}, cv::FONT_HERSHEY_SIMPLEX, 0.42, kInk, 1, cv::LINE_AA);
  };
  for (int x = 0; x < kBarPx; ++x) cv::line(picture, {12 + x, y}, {12 + x, y + 12}, Bgr(2.0 * x / kBarPx - 1.0));
  write(fmt::format("{:.2f}", low_mm), 12);
  write(title, 82);
  write(fmt::format("{:.2f}", high_mm), kBarPx - 22);
  const double ruler_mm = std::pow(10.0, std::floor(std::log10(200.0 / px_per_mm)));
  cv::line(picture, {kBarPx + 40, y + 6}, {kBarPx + 40 + cvRound(ruler_mm * px_per_mm), y + 6}, kInk, 2);
  write(fmt::format("{:g} mm; x right, y up", ruler_mm), kBarPx + 40);
}

}  // namespace

Image DrawTopView(const Scan& scan, std::span<const float> deviations_mm) {
  const Mesh mesh = MeshOfScan(scan);
  const Pose plate_from_world = PlateFromWorld(scan.plate.value_or(Plane{}));
  std::vector<Vec3> places;
  Box bounds;
  for (const auto& vertex : mesh.vertices_mm)
    bounds.extend(places.emplace_back(plate_from_world * vertex.cast<double>()));
  if (places.empty()) bounds = Box(Vec3::Zero());
  const double px_per_mm = (kPictureSidePx - 24) / std::max(1.0, bounds.sizes().head<2>().maxCoeff());
  const int height_px = cvRound(bounds.sizes().y() * px_per_mm) + 24;
  cv::Mat picture(height_px + kLegendPx, std::max(480, cvRound(bounds.sizes().x() * px_per_mm) + 24), CV_8UC3, kPaper);

  const bool by_height = deviations_mm.empty();
  const double range_mm = by_height ? 0.5 * std::max(bounds.sizes().z(), 1e-3) : ColourRange(deviations_mm);
  const double middle_mm = by_height ? bounds.center().z() : 0.0;
  std::vector<cv::Point> pixels;
  std::vector<cv::Vec3b> colours;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Vec3 offset = (places[i] - bounds.min()) * px_per_mm;
    pixels.emplace_back(12 + cvRound(offset.x()), height_px - 12 - cvRound(offset.y()));
    colours.push_back(Bgr(((by_height ? places[i].z() : deviations_mm[i]) - middle_mm) / range_mm));
    picture.at<cv::Vec3b>(pixels[i]) = colours[i];
  }
  // Each half of a face takes the colour of the line that it touches, so that a dent on one line keeps its own.
  for (const auto& face : mesh.faces) {
    for (int corner = 0; corner < 3; ++corner) {
      const cv::Point own = pixels[face[corner]];
      const cv::Point next = pixels[face[(corner + 1) % 3]];
      const cv::Point last = pixels[face[(corner + 2) % 3]];
      const std::array corners = {own, (own + next) / 2, (own + next + last) / 3, (own + last) / 2};
      const auto is_close = [&](const cv::Point& other) { return (other - own).ddot(other - own) <= 2.0; };
      if (std::ranges::all_of(corners, is_close)) {
        for (const cv::Point& pixel : corners) picture.at<cv::Vec3b>(pixel) = colours[face[corner]];
      } else {
        cv::fillConvexPoly(picture, corners.data(), 4, colours[face[corner]]);
      }
    }
  }
  DrawLegend(picture, by_height ? "height, mm" : "deviation, mm", middle_mm - range_mm, middle_mm + range_mm,
             px_per_mm);
  return Image(AsView(picture));
}

}  // namespace stria
