#include "proto/report/overlay.h"

#include <opencv2/imgproc.hpp>

#include "core/base/image_mat.h"

namespace stria {

Image DrawOverlay(const ImageView& image, const Stripe& stripe) {
  constexpr int kFractionBits = 4;
  const int zoom = std::max(image.width, image.height) <= 1000 ? 2 : 1;
  cv::Mat grey = AsMat(image) * 0.8;
  if (image.channels == 3) cv::cvtColor(grey, grey, cv::COLOR_BGR2GRAY);
  cv::resize(grey, grey, {}, zoom, zoom, cv::INTER_NEAREST);
  Image overlay(grey.cols, grey.rows, 3);
  cv::Mat picture = AsMat(overlay.view());
  cv::cvtColor(grey, picture, cv::COLOR_GRAY2BGR);
  const auto at = [&](const auto& point) {
    const auto scaled = [&](double px) { return cvRound(((px + 0.5) * zoom - 0.5) * (1 << kFractionBits)); };
    return cv::Point(scaled(point.x), scaled(point.y));
  };
  const auto ring = [&](const auto& point, const cv::Scalar& colour) {
    cv::circle(picture, at(point), 6 << kFractionBits, colour, 1, cv::LINE_AA, kFractionBits);
  };
  for (const StripeChain& chain : stripe.chains) {
    for (std::uint32_t i = chain.begin + 1; i < chain.end; ++i) {
      const cv::Scalar colour = stripe.samples[i].saturated ? cv::Scalar(40, 40, 255) : cv::Scalar(40, 220, 40);
      cv::line(picture, at(stripe.samples[i - 1]), at(stripe.samples[i]), colour, 1, cv::LINE_AA, kFractionBits);
    }
  }
  const cv::Scalar kind_colours[] = {{0, 255, 255}, {255, 0, 255}, {255, 255, 0}, {0, 150, 255}};
  for (const StripeInflection& inflection : stripe.inflections)
    ring(inflection, kind_colours[static_cast<int>(inflection.kind)]);
  if (stripe.spot) ring(*stripe.spot, {255, 255, 255});
  return overlay;
}

}  // namespace stria
