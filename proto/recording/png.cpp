#include "proto/recording/png.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <opencv2/imgproc.hpp>
#include <span>

#include "core/base/error.h"
#include "core/base/image_mat.h"

namespace stria {
namespace {

constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";
constexpr std::size_t kChunkFrameBytes = 12;  // The length and the type before the data, and the CRC after.
enum PngColour : char { kPngGrey = 0, kPngRgb = 2 };
enum PngFilter : std::uint8_t { kNone, kSub, kUp, kAverage, kPaeth };

std::uint32_t BigEndianAt(std::string_view bytes, std::size_t at) {
  std::uint32_t value = 0;
  std::memcpy(&value, bytes.data() + at, sizeof value);
  return be32toh(value);
}

std::string BigEndian(std::uint32_t value) {
  value = htobe32(value);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::uint32_t ChunkCrc(std::string_view type_and_data) {
  return crc32_gzip_refl(0, reinterpret_cast<const std::uint8_t*>(type_and_data.data()), type_and_data.size());
}

void AppendChunk(std::string& png, std::string_view type, std::string_view data) {
  png += BigEndian(data.size());
  const std::size_t begin = png.size();
  png.append(type).append(data);
  png += BigEndian(ChunkCrc(std::string_view(png).substr(begin)));
}

struct PngChunks {
  std::string_view header;  // Empty unless the file is whole.
  std::string deflated;
};

PngChunks SplitChunks(std::string_view bytes) {
  if (!bytes.starts_with(kPngSignature)) return {};
  PngChunks chunks;
  chunks.deflated.reserve(bytes.size());
  for (bytes.remove_prefix(kPngSignature.size()); bytes.size() >= kChunkFrameBytes;) {
    const std::size_t size = BigEndianAt(bytes, 0);
    if (size > bytes.size() - kChunkFrameBytes || ChunkCrc(bytes.substr(4, 4 + size)) != BigEndianAt(bytes, 8 + size))
      break;
    const std::string_view type = bytes.substr(4, 4);
    if (type == "IHDR") chunks.header = bytes.substr(8, size);
    if (type == "IDAT") chunks.deflated += bytes.substr(8, size);
    if (type == "IEND") return chunks;
    bytes.remove_prefix(size + kChunkFrameBytes);
  }
  return {};
}

// Whichever neighbour is nearest to left + up - corner, in a form that needs no branch.
int PaethGuess(int left, int up, int corner) {
  const int pivot = 3 * corner - up - left;
  const int low = std::min(left, up);
  const int high = std::max(left, up);
  const int unless_high = high <= pivot ? low : corner;
  return pivot <= low ? high : unless_high;
}

// Adds a guess from its neighbours to each byte. `step` is the bytes of one pixel.
template <typename Guess>
void AddGuesses(const std::uint8_t* residuals, const std::uint8_t* above, std::uint8_t* row, std::size_t size,
                std::size_t step, Guess guess) {
  for (std::size_t first = 0; first < step; ++first) {
    int left = 0;
    int corner = 0;
    for (std::size_t i = first; i < size; i += step) {
      const int up = above[i];
      row[i] = left = (residuals[i] + guess(left, up, corner)) & 0xFF;
      corner = up;
    }
  }
}

// Each row of `filtered` begins with its filter. Returns whether all of those are known.
bool Unfilter(const std::uint8_t* filtered, cv::Mat& image) {
  const std::size_t size = image.step[0];
  const std::vector<std::uint8_t> black(size);
  for (int y = 0; y < image.rows; ++y, filtered += size + 1) {
    const std::uint8_t* above = y > 0 ? image.ptr(y - 1) : black.data();
    const auto add = [&](auto guess) { AddGuesses(filtered + 1, above, image.ptr(y), size, image.elemSize(), guess); };
    switch (*filtered) {
      case kNone:
        std::copy_n(filtered + 1, size, image.ptr(y));
        break;
      case kSub:
        add([](int left, int, int) { return left; });
        break;
      case kUp:
        std::transform(filtered + 1, filtered + 1 + size, above, image.ptr(y), std::plus<std::uint8_t>());
        break;
      case kAverage:
        add([](int left, int up, int) { return (left + up) >> 1; });
        break;
      case kPaeth:
        add([](int left, int up, int corner) { return PaethGuess(left, up, corner); });
        break;
      default:
        return false;
    }
  }
  return true;
}

// Null unless `deflated` holds exactly `size` bytes.
std::unique_ptr<std::uint8_t[]> Inflate(std::string& deflated, std::size_t size) {
  constexpr std::size_t kBestRatio = 1032;  // That the format allows.
  if (size > kBestRatio * deflated.size()) return nullptr;
  auto bytes = std::make_unique_for_overwrite<std::uint8_t[]>(size);
  const auto state = std::make_unique_for_overwrite<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_ZLIB;
  state->next_in = reinterpret_cast<std::uint8_t*>(deflated.data());
  state->avail_in = deflated.size();
  state->next_out = bytes.get();
  state->avail_out = size;
  const bool whole = isal_inflate_stateless(state.get()) == ISAL_DECOMP_OK && state->avail_out == 0;
  return whole ? std::move(bytes) : nullptr;
}

std::string Deflate(std::vector<std::uint8_t>& bytes) {
  // What does not shrink is stored, at five bytes more for each 64 kB.
  std::string deflated(bytes.size() + bytes.size() / 1000 + 1024, '\0');
  std::vector<std::uint8_t> scratch(ISAL_DEF_LVL1_DEFAULT);
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->level = 1;
  stream->level_buf = scratch.data();
  stream->level_buf_size = scratch.size();
  stream->gzip_flag = IGZIP_ZLIB;
  stream->end_of_stream = 1;
  stream->next_in = bytes.data();
  stream->avail_in = bytes.size();
  stream->next_out = reinterpret_cast<std::uint8_t*>(deflated.data());
  stream->avail_out = deflated.size();
  if (isal_deflate_stateless(stream.get()) != COMP_OK) throw Error("cannot compress an image");
  deflated.resize(stream->total_out);
  return deflated;
}

}  // namespace

cv::Mat DecodePlainPng(std::string_view bytes) {
  auto [header, deflated] = SplitChunks(bytes);
  if (header.size() != 13) return {};
  const std::uint32_t width = BigEndianAt(header, 0);
  const std::uint32_t height = BigEndianAt(header, 4);
  if (std::max(width, height) > kMaxImageSidePx)
    throw Error("is larger than the limit of {} pixels a side", kMaxImageSidePx);
  const bool deep = header[8] == 16;
  const bool coloured = header[9] == kPngRgb;
  if (width == 0 || height == 0 || !(deep || header[8] == 8) || !(coloured || header[9] == kPngGrey) ||
      header.find_first_not_of('\0', 10) != std::string_view::npos) {
    return {};
  }
  const int type = CV_MAKETYPE(deep ? CV_16U : CV_8U, coloured ? 3 : 1);
  const auto filtered = Inflate(deflated, (std::size_t{width} * CV_ELEM_SIZE(type) + 1) * height);
  if (!filtered) return {};
  cv::Mat image(static_cast<int>(height), static_cast<int>(width), type);
  if (!Unfilter(filtered.get(), image)) return {};
  if (deep) {
    for (std::uint16_t& value : std::span(image.ptr<std::uint16_t>(), image.total() * image.channels()))
      value = be16toh(value);
  }
  if (coloured) cv::cvtColor(image, image, cv::COLOR_RGB2BGR);
  return image;
}

std::string EncodePng(const ImageView& image) {
  cv::Mat rgb;
  if (image.channels == 3) cv::cvtColor(AsMat(image), rgb, cv::COLOR_BGR2RGB);
  const ImageView source = rgb.empty() ? image : AsView(rgb);
  const std::size_t size = static_cast<std::size_t>(image.width) * image.channels;
  const std::vector<std::uint8_t> black(size);
  // The filter that is quickest to undo.
  std::vector<std::uint8_t> filtered((size + 1) * image.height, kUp);
  for (int y = 0; y < image.height; ++y) {
    std::transform(source.row(y), source.row(y) + size, y > 0 ? source.row(y - 1) : black.data(),
                   &filtered[(size + 1) * y + 1], std::minus<std::uint8_t>());
  }
  std::string png(kPngSignature);
  AppendChunk(
      png, "IHDR",
      BigEndian(image.width) + BigEndian(image.height) + std::string{8, rgb.empty() ? kPngGrey : kPngRgb, 0, 0, 0});
  AppendChunk(png, "IDAT", Deflate(filtered));
  AppendChunk(png, "IEND", "");
  return png;
}

}  // namespace stria
