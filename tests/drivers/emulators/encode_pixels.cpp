#include "tests/drivers/emulators/encode_pixels.h"

#include <opencv2/imgproc.hpp>

#include "core/base/image_mat.h"

namespace stria {

std::vector<std::uint8_t> EncodePixels(const Image& image, const PixelBox& box, PixelFormat format, bool big_endian,
                                       bool gamma) {
  const cv::Rect wanted(box.x, box.y, box.width, box.height);
  const cv::Rect inside = wanted & cv::Rect(0, 0, image.width(), image.height());
  cv::Mat pixels = cv::Mat::zeros(wanted.size(), CV_8UC(image.channels()));
  AsMat(image.view())(inside).copyTo(pixels(inside - wanted.tl()));
  if (gamma) {
    pixels.convertTo(pixels, CV_32F, 255.0);
    cv::sqrt(pixels, pixels);
    pixels.convertTo(pixels, CV_8U);
  }
  if (ChannelsOf(format) != image.channels()) {
    cv::cvtColor(pixels, pixels, image.channels() == 1 ? cv::COLOR_GRAY2BGR : cv::COLOR_BGR2GRAY);
  }
  if (format == PixelFormat::kRgb8) cv::cvtColor(pixels, pixels, cv::COLOR_BGR2RGB);
  const std::uint8_t* in = pixels.data;
  const std::size_t count = pixels.total();
  if (format == PixelFormat::kMono8 || format == PixelFormat::kRgb8 || format == PixelFormat::kBgr8) {
    return {in, in + count * pixels.channels()};
  }

  std::vector<std::uint8_t> bytes;
  if (IsBayer(format)) {
    const std::string_view cell = NameOf(format).substr(NameOf(format).size() - 4);
    for (std::size_t i = 0; i < count; ++i) {
      bytes.push_back(in[3 * i + std::string_view("bgr").find(cell[i / box.width % 2 * 2 + i % box.width % 2])]);
    }
  } else if (ChannelsOf(format) == 1) {
    const int shift = format == PixelFormat::kMono10 ? 2 : format == PixelFormat::kMono12 ? 4 : 8;
    for (std::size_t i = 0; i < count; ++i) {
      for (const bool high : {big_endian, !big_endian}) bytes.push_back((in[i] << shift) >> (high ? 8 : 0) & 0xff);
    }
  } else {
    cv::cvtColor(pixels, pixels, cv::COLOR_BGR2YCrCb);
    const std::string_view group = format == PixelFormat::kYuv411   ? "UYYVYY"
                                   : format == PixelFormat::kYuv422 ? "UYVY"
                                   : format == PixelFormat::kYuyv   ? "YUYV"
                                                                    : "UYV";
    for (std::size_t i = 0; i < count;) {
      const std::uint8_t* first = pixels.data + 3 * i;
      for (const char part : group) bytes.push_back(part == 'Y' ? pixels.data[3 * i++] : first[part == 'V' ? 1 : 2]);
    }
  }
  return bytes;
}

}  // namespace stria
