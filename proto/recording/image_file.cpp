#include "proto/recording/image_file.h"

#include <turbojpeg.h>

#include <memory>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "core/base/error.h"
#include "core/base/image_mat.h"
#include "proto/base/files.h"
#include "proto/recording/opencv_codecs.h"
#include "proto/recording/png.h"

namespace stria {
namespace {

constexpr std::size_t kMaxImageFileBytes = std::size_t{1} << 30;

// A JPEG decoder fills what is missing with grey, so the end-of-image marker after the last scan is looked for here.
bool IsCutJpeg(std::string_view bytes) {
  return bytes.starts_with("\xFF\xD8") && bytes.find("\xFF\xD9", bytes.rfind("\xFF\xDA")) == std::string_view::npos;
}

cv::Mat DecodeAnyDepth(std::string_view bytes, Colour colour) {
  cv::Mat mat = DecodePlainPng(bytes);
  if (colour == Colour::kGrey && mat.channels() == 3) cv::cvtColor(mat, mat, cv::COLOR_BGR2GRAY);
  if (mat.empty() && !bytes.empty() && !IsCutJpeg(bytes)) {
    mat = DecodeWithOpenCv(bytes, cv::IMREAD_ANYDEPTH | cv::IMREAD_IGNORE_ORIENTATION |
                                      (colour == Colour::kGrey ? cv::IMREAD_GRAYSCALE : cv::IMREAD_ANYCOLOR));
  }
  if (mat.empty()) throw Error("is truncated, damaged or not an image");
  if (mat.depth() != CV_8U && mat.depth() != CV_16U) throw Error("must have 8 or 16 bits a channel");
  if (std::max(mat.cols, mat.rows) > kMaxImageSidePx)
    throw Error("is larger than the limit of {} pixels a side", kMaxImageSidePx);
  return mat;
}

cv::Mat Decode(const std::filesystem::path& path, Colour colour) {
  const std::string bytes = ReadFile(path, kMaxImageFileBytes);
  try {
    return DecodeAnyDepth(bytes, colour);
  } catch (const Error& error) {
    throw Error("{}: {}", path.string(), error.what());
  }
}

std::string EncodeJpeg(const ImageView& image) {
  constexpr int kQuality = 95;
  const bool grey = image.channels == 1;
  const int sampling = grey ? TJSAMP_GRAY : TJSAMP_420;
  const std::unique_ptr<void, int (*)(tjhandle)> encoder(tjInitCompress(), &tjDestroy);
  unsigned long size = tjBufSize(image.width, image.height, sampling);
  const auto bytes = std::make_unique_for_overwrite<std::uint8_t[]>(size);
  std::uint8_t* out = bytes.get();
  if (tjCompress2(encoder.get(), image.data, image.width, static_cast<int>(image.stride), image.height,
                  grey ? TJPF_GRAY : TJPF_BGR, &out, &size, sampling, kQuality, TJFLAG_NOREALLOC) != 0) {
    throw Error("cannot make a JPEG: {}", tjGetErrorStr2(encoder.get()));
  }
  return {reinterpret_cast<const char*>(out), size};
}

int BitsThatHold(const cv::Mat& mat) {
  if (mat.depth() == CV_8U) return kEightBitFile;
  const double brightest = cv::norm(mat, cv::NORM_INF);
  int bits = 10;
  while (brightest >= (1 << bits)) bits += 2;
  return bits;
}

}  // namespace

Image ReadImage(const std::filesystem::path& path, Colour colour, int significant_bits) {
  cv::Mat mat = Decode(path, colour);
  if (mat.depth() == CV_16U) {
    const int bits = significant_bits > kEightBitFile ? significant_bits : BitsThatHold(mat);
    mat.convertTo(mat, CV_8U, 255.0 / ((1 << bits) - 1));
  }
  return Image(AsView(mat));
}

int SignificantBits(const std::filesystem::path& path) { return BitsThatHold(Decode(path, Colour::kKeep)); }

std::string EncodeImage(const ImageView& image, const std::string& extension) {
  if (extension == ".png") return EncodePng(image);
  return extension == ".jpg" ? EncodeJpeg(image) : EncodeWithOpenCv(AsMat(image), extension);
}

std::string EncodeFloatTiff(std::span<const float> values, int width) {
  const int height = static_cast<int>(values.size()) / width;
  return EncodeWithOpenCv(cv::Mat(height, width, CV_32F, const_cast<float*>(values.data())), ".tif");
}

void WriteImage(const std::filesystem::path& path, const ImageView& image) {
  WriteFile(path, EncodeImage(image, path.extension().string()));
}

}  // namespace stria
