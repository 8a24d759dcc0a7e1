#include "core/markers/threshold.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/markers/threshold.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stria::threshold::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int kTile = kThresholdTilePx;
constexpr int kPad = 64;

#if HWY_TARGET == HWY_SCALAR
// One lane cannot hold a tile, so this target takes the same steps through memory.
constexpr int kLanes = 8;
#else
using Bytes = hn::CappedTag<std::uint8_t, kPad>;
using V = hn::Vec<Bytes>;
constexpr Bytes kBytes;
constexpr hn::Repartition<std::uint32_t, Bytes> kTiles;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(kBytes));
#endif

// An edge must differ by this many greys, and by an eighth of its light side.
constexpr int kMinContrast = 14;

// The extremes of each tile of a band of rows, repeated over the tile's columns.
struct Extremes {
  std::uint8_t* low;
  std::uint8_t* high;
};

#if HWY_TARGET == HWY_SCALAR
void FindExtremes(const std::uint8_t* const* rows, int x, std::uint8_t flip, const Extremes& out,
                  std::uint8_t* coarse) {
  for (int tile = x; tile < x + kLanes; tile += kTile) {
    int low = 255, high = 0;
    for (int k = 0; k < kTile * kTile; ++k) {
      const int grey = rows[k / kTile][tile - x + k % kTile] ^ flip;
      low = std::min(low, grey), high = std::max(high, grey);
    }
    std::memset(out.low + tile, low, kTile);
    std::memset(out.high + tile, high, kTile);
    coarse[tile / kTile] = static_cast<std::uint8_t>((low + high + 1) / 2) ^ flip;
  }
}

void Mark(const std::uint8_t* const* rows, int x, std::uint8_t flip, const Extremes* bands, std::uint8_t* const* out) {
  for (int lane = 0; lane < kLanes; ++lane) {
    int low = 255, high = 0;
    for (int k = 0; k < 9; ++k) {
      low = std::min<int>(low, bands[k / 3].low[x + lane + (k % 3 - 1) * kTile]);
      high = std::max<int>(high, bands[k / 3].high[x + lane + (k % 3 - 1) * kTile]);
    }
    const bool edge = high - low > std::max(kMinContrast, (flip ? 255 - low : high) / 8);
    for (int y = 0; y < kTile; ++y) {
      const bool dark = edge && (rows[y][lane] ^ flip) < (low + high + 1) / 2;
      out[y][x / 8] = static_cast<std::uint8_t>((lane == 0 ? 0 : out[y][x / 8]) | dark << lane);
    }
  }
}
#else
template <int kBits>
HWY_INLINE V RotateInTile(V v) {
  return hn::BitCast(kBytes, hn::RotateRight<kBits>(hn::BitCast(kTiles, v)));
}

HWY_INLINE void FindExtremes(const std::uint8_t* const* rows, int x, std::uint8_t flip, const Extremes& out,
                             std::uint8_t* coarse) {
  const V mask = hn::Set(kBytes, flip);
  const V a = hn::LoadU(kBytes, rows[0]) ^ mask, b = hn::LoadU(kBytes, rows[1]) ^ mask;
  const V c = hn::LoadU(kBytes, rows[2]) ^ mask, d = hn::LoadU(kBytes, rows[3]) ^ mask;
  V low = hn::Min(hn::Min(a, b), hn::Min(c, d));
  V high = hn::Max(hn::Max(a, b), hn::Max(c, d));
  low = hn::Min(low, RotateInTile<8>(low));
  low = hn::Min(low, RotateInTile<16>(low));
  high = hn::Max(high, RotateInTile<8>(high));
  high = hn::Max(high, RotateInTile<16>(high));
  hn::StoreU(low, kBytes, out.low + x);
  hn::StoreU(high, kBytes, out.high + x);
  const auto middle = hn::ShiftRight<24>(hn::BitCast(kTiles, hn::AverageRound(low, high) ^ mask));
  hn::StoreU(hn::U8FromU32(middle), hn::Rebind<std::uint8_t, decltype(kTiles)>(), coarse + x / kTile);
}

HWY_INLINE void Mark(const std::uint8_t* const* rows, int x, std::uint8_t flip, const Extremes* bands,
                     std::uint8_t* const* out) {
  const V mask = hn::Set(kBytes, flip);
  V low = hn::Set(kBytes, 255);
  V high = hn::Zero(kBytes);
#pragma GCC unroll 9
  for (int k = 0; k < 9; ++k) {
    low = hn::Min(low, hn::LoadU(kBytes, bands[k / 3].low + x + (k % 3 - 1) * kTile));
    high = hn::Max(high, hn::LoadU(kBytes, bands[k / 3].high + x + (k % 3 - 1) * kTile));
  }
  const V needed = hn::Max(hn::Set(kBytes, kMinContrast), hn::ShiftRight<3>(flip ? low ^ mask : high));
  const V level = hn::IfThenElseZero(high - low > needed, hn::AverageRound(low, high));
#pragma GCC unroll 4
  for (int y = 0; y < kTile; ++y)
    hn::StoreMaskBits(kBytes, (hn::LoadU(kBytes, rows[y]) ^ mask) < level, out[y] + x / 8);
}
#endif

// Calls `step(pixels of each row, x)` along a band. Past the image's edges the last pixels repeat.
template <typename Step>
HWY_INLINE void AlongBand(const ImageView& grey, int band, const Step& step) {
  const std::uint8_t* rows[kTile];
  for (int y = 0; y < kTile; ++y) rows[y] = grey.row(std::min(band * kTile + y, grey.height - 1));
  const int width = grey.width;
  int x = 0;
  for (; x + kLanes <= width; x += kLanes) {
    step(rows, x);
    for (const std::uint8_t*& row : rows) row += kLanes;
  }
  if (x == width) return;
  std::uint8_t last[kTile][kLanes];
  for (int y = 0; y < kTile; ++y) {
    std::memset(last[y], rows[y][width - x - 1], kLanes);
    rows[y] = static_cast<std::uint8_t*>(std::memcpy(last[y], rows[y], width - x));
  }
  step(rows, x);
}

void MarkDarkSides(const ImageView& grey, bool inverted, std::vector<std::uint8_t>& scratch, BitImage& marked,
                   Image* coarse) {
  const std::uint8_t flip = inverted ? 255 : 0;
  const int band_count = (grey.height + kTile - 1) / kTile;
  const int tiles = (grey.width + kTile - 1) / kTile;
  const std::size_t pitch = (grey.width / kPad + 3) * kPad;
  scratch.resize(7 * pitch);
  std::uint8_t* const coarse_row = &scratch[6 * pitch];
  const auto extremes_of = [&](int band) {
    std::uint8_t* start = &scratch[std::clamp(band, 0, band_count - 1) % 3 * 2 * pitch + kPad];
    return Extremes{start, start + pitch};
  };
  for (int band = -1; band < band_count; ++band) {
    if (band + 1 < band_count) {
      const Extremes next = extremes_of(band + 1);
      AlongBand(grey, band + 1,
                [&](const std::uint8_t* const* rows, int x) { FindExtremes(rows, x, flip, next, coarse_row); });
      for (std::uint8_t* line : {next.low, next.high}) {
        std::memset(line - kTile, line[0], kTile);
        std::memset(line + tiles * kTile, line[tiles * kTile - 1], kTile);
      }
      if (coarse != nullptr) std::memcpy(coarse->row(band + 1), coarse_row, tiles);
    }
    if (band < 0) continue;
    const Extremes around[3] = {extremes_of(band - 1), extremes_of(band), extremes_of(band + 1)};
    std::uint64_t* const words = &marked.words[static_cast<std::size_t>(band) * kTile * marked.words_per_row];
    std::uint8_t* out[kTile];
    for (int y = 0; y < kTile; ++y) out[y] = reinterpret_cast<std::uint8_t*>(words + y * marked.words_per_row);
    // Meanwhile the rows that are needed next come from memory.
    const std::ptrdiff_t ahead = (band + 4) * kTile <= grey.height ? 3 * kTile * grey.stride : 0;
    const std::uint8_t* const coming = grey.row(band * kTile) + ahead;
    AlongBand(grey, band, [&](const std::uint8_t* const* rows, int x) {
      for (int y = 0; y < kTile && ahead != 0; ++y) hwy::Prefetch(coming + y * grey.stride + x);
      Mark(rows, x, flip, around, out);
    });
    for (int y = 1; y <= kTile; ++y) words[y * marked.words_per_row - 1] &= (std::uint64_t{1} << grey.width % 64) - 1;
  }
}

}  // namespace stria::threshold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stria {
namespace threshold {

HWY_EXPORT(MarkDarkSides);

void Dispatch(const ImageView& grey, bool inverted, std::vector<std::uint8_t>& scratch, BitImage& marked,
              Image* coarse) {
  HWY_DYNAMIC_DISPATCH(MarkDarkSides)(grey, inverted, scratch, marked, coarse);
}

}  // namespace threshold

void Thresholder::Run(const ImageView& grey, bool inverted, BitImage& marked, Image* coarse) {
  const auto tiles = [](int pixels) { return (pixels + kThresholdTilePx - 1) / kThresholdTilePx; };
  marked.width = grey.width;
  marked.height = grey.height;
  marked.words_per_row = grey.width / 64 + 1;
  marked.words.resize(static_cast<std::size_t>(marked.words_per_row) * tiles(grey.height) * kThresholdTilePx + 1);
  if (coarse != nullptr) coarse->Reshape(tiles(grey.width), tiles(grey.height));
  threshold::Dispatch(grey, inverted, scratch_, marked, coarse);
}

}  // namespace stria
#endif
