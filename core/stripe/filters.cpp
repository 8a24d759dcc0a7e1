#include "core/stripe/filters.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/stripe/filters.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stria::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Images are at least 16 pixels wide.
void ToGreyInLanes(const ImageView& colour, int channel, bool blended, Image& grey) {
  const hn::CappedTag<std::uint8_t, 16> bytes;
  const int lanes = static_cast<int>(hn::Lanes(bytes));
  const int width = colour.width;
  for (int y = 0; y < colour.height; ++y) {
    const std::uint8_t* from = colour.row(y);
    std::uint8_t* to = grey.row(y);
    for (int next = 0; next < width; next += lanes) {
      const std::ptrdiff_t x = std::min(next, width - lanes);
      hn::Vec<decltype(bytes)> blue;
      hn::Vec<decltype(bytes)> green;
      hn::Vec<decltype(bytes)> red;
      hn::LoadInterleaved3(bytes, from + 3 * x, blue, green, red);
      const auto own = channel == 0 ? blue : channel == 1 ? green : red;
      const auto others = hn::AverageRound(channel == 0 ? green : blue, channel == 2 ? green : red);
      hn::StoreU(blended ? hn::AverageRound(own, others) : own, bytes, to + x);
    }
  }
}

// `to` may be `a`.
template <bool kGreatest>
HWY_INLINE void Combine(const std::uint8_t* a, const std::uint8_t* b, std::uint8_t* to, int count, int lift = 0) {
  const auto at = [&](auto bytes, int x) HWY_ATTR {
    const auto first = hn::LoadU(bytes, a + x);
    const auto second = hn::LoadU(bytes, b + x);
    const auto chosen = kGreatest ? hn::Max(first, second) : hn::Min(first, second);
    hn::StoreU(hn::SaturatedAdd(chosen, hn::Set(bytes, static_cast<std::uint8_t>(lift))), bytes, to + x);
  };
  const hn::ScalableTag<std::uint8_t> wide;
  const hn::CappedTag<std::uint8_t, 16> narrow;
  const auto lanes = [](auto bytes) { return static_cast<int>(hn::Lanes(bytes)); };
  int x = 0;
  for (; x + lanes(wide) <= count; x += lanes(wide)) at(wide, x);
  for (; x < count; x += lanes(narrow)) at(narrow, std::min(x, count - lanes(narrow)));
}

// Down the columns, a window is the tail of one block of `side` rows and the head of the next (van Herk, 1992). Along
// a row, its length is doubled until it is enough.
template <bool kGreatest>
HWY_INLINE void Extremes(const ImageView& image, int side, int lift, std::vector<std::uint8_t>& rows, Image& result) {
  const int width = image.width;
  const int half = side / 2;
  const int padded = (width + side + 63) / 64 * 64;
  const std::ptrdiff_t stride = padded + (side + 63) / 64 * 64;
  rows.resize((side + 3) * stride);
  result.Reshape(width, image.height);
  std::uint8_t* const tails = rows.data();
  std::uint8_t* const head = tails + side * stride;
  const auto row = [&](int y) { return image.row(std::clamp(y, 0, image.height - 1)); };
  for (int top = -half; top + half < image.height; top += side) {
    std::copy_n(row(top + side - 1), width, tails + (side - 1) * stride);
    for (int i = side - 2; i >= 0; --i)
      Combine<kGreatest>(row(top + i), tails + (i + 1) * stride, tails + i * stride, width);
    std::copy_n(row(top + side - 1), width, head);
    for (int i = 0; i < side && top + half + i < image.height; ++i) {
      std::uint8_t* line = head + stride;
      std::uint8_t* longer = line + stride;
      Combine<kGreatest>(head, row(top + side - 1 + i), head, width);
      Combine<kGreatest>(head, tails + i * stride, line + half, width);
      std::fill_n(line, half, line[half]);
      std::fill_n(line + half + width, half, line[half + width - 1]);
      int length = 1;
      for (; 2 * length < side; length *= 2, std::swap(line, longer))
        Combine<kGreatest>(line, line + length, longer, padded);
      Combine<kGreatest>(line, line + side - length, result.row(top + half + i), width, lift);
    }
  }
}

void ErodeInLanes(const ImageView& image, int side, std::vector<std::uint8_t>& rows, Image& result) {
  Extremes<false>(image, side, 0, rows, result);
}

void DilateInLanes(const ImageView& image, int side, int lift, std::vector<std::uint8_t>& rows, Image& result) {
  Extremes<true>(image, side, lift, rows, result);
}

}  // namespace stria::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stria {

HWY_EXPORT(ToGreyInLanes);
HWY_EXPORT(ErodeInLanes);
HWY_EXPORT(DilateInLanes);

ImageView ToGrey(const ImageView& colour, int channel, bool blended, Image& grey) {
  grey.Reshape(colour.width, colour.height);
  HWY_DYNAMIC_DISPATCH(ToGreyInLanes)(colour, channel, blended, grey);
  return grey.view();
}

void Morphology::Dilate(const ImageView& image, int side, Image& dilated) {
  HWY_DYNAMIC_DISPATCH(DilateInLanes)(image, side, 0, rows_, dilated);
}

void Morphology::OpenWide(const ImageView& image, Image& opened, int lift) {
  const int side = std::max(17, std::max(image.width, image.height) / 48) | 1;
  HWY_DYNAMIC_DISPATCH(ErodeInLanes)(image, side, rows_, eroded_);
  HWY_DYNAMIC_DISPATCH(DilateInLanes)(eroded_.view(), side, std::min(lift, 255), rows_, opened);
}

}  // namespace stria
#endif
