#include "core/stripe/seeds.h"

#include <algorithm>
#include <bit>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/stripe/seeds.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stria::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kMaxSeeds = 200'000;
constexpr int kBytesAhead = 6000;  // Enough to keep main memory busy.

// Adds the runs of set bits, which stand for the pixels from `x` on.
HWY_INLINE void AddRuns(std::uint64_t bits, int x, int y, std::vector<Seed>& seeds) {
  while (bits != 0) {
    const int skipped = std::countr_zero(bits);
    const int length = std::countr_one(bits >> skipped);
    const auto begin = static_cast<std::uint16_t>(x + skipped);
    const auto end = static_cast<std::uint16_t>(begin + length);
    if (!seeds.empty() && seeds.back().y == y && seeds.back().end == begin) {
      seeds.back().end = end;
    } else {
      seeds.push_back({static_cast<std::uint16_t>(y), begin, end});
    }
    bits &= bits + (std::uint64_t{1} << skipped);
  }
}

template <std::size_t kMostLanes>
HWY_INLINE void ScanRows(const LaserSignal& signal, const SeedRows& rows, std::vector<Seed>& seeds) {
  const hn::CappedTag<std::uint8_t, kMostLanes> bytes;
  const int lanes = static_cast<int>(hn::Lanes(bytes));
  const int width = signal.image.width;
  const int height = signal.image.height;
  const auto level = hn::Set(bytes, static_cast<std::uint8_t>(std::min(250.0F, std::round(signal.seed_level()))));
  // In 128ths. The 4 more let the threshold rise with the shot noise of a bright background.
  const auto gain = static_cast<std::uint16_t>(signal.gain * 128.0F + 4.5F);
  const int ahead = kRowPeriod * (1 + kBytesAhead / ((rows.right - rows.left) * std::popcount(rows.pattern)));
  const int first = std::countr_zero(rows.pattern);
  const std::uint64_t twice = rows.pattern | std::uint64_t{rows.pattern} << kRowPeriod;
  const auto after = [&](int y) { return y + 1 + std::countr_zero(twice >> (y % kRowPeriod + 1)); };
  for (int y = first; y < std::min(height, ahead); y = after(y)) {
    for (int x = rows.left; x < rows.right; x += 64) __builtin_prefetch(signal.image.row(y) + x);
  }
  for (int y = first; y < height && seeds.size() < kMaxSeeds; y = after(y)) {
    const std::uint8_t* image = signal.image.row(y);
    const std::uint8_t* background = signal.background.row(y);
    const int later_y = y + ahead < height ? y + ahead : y;
    const std::uint8_t* later = signal.image.row(later_y);
    const std::uint8_t* later_background = signal.background.row(later_y);
    for (int next = rows.left, right = rows.right; next < right; next += lanes) {
      const int x = std::min(next, width - lanes);
      __builtin_prefetch(later + x);
      const auto excess = hn::SaturatedSub(hn::LoadU(bytes, image + x), level);
      if (hn::AllTrue(bytes, hn::Eq(excess, hn::Zero(bytes)))) continue;
      __builtin_prefetch(later_background + x);
      const auto unlit = hn::LoadU(bytes, background + x);
      if (gain >= 128 && hn::AllFalse(bytes, hn::Gt(excess, unlit))) continue;
#if HWY_TARGET == HWY_SCALAR
      const auto scaled = hn::Set(bytes, static_cast<std::uint8_t>(std::min(255, background[x] * gain >> 7)));
#else
      const hn::Repartition<std::uint16_t, decltype(bytes)> words;
      const auto pairs = hn::BitCast(words, unlit);
      const auto full = hn::Set(words, 255);
      const auto even = hn::Min(hn::ShiftRight<7>(hn::Mul(hn::And(pairs, full), hn::Set(words, gain))), full);
      const auto odd = hn::Min(hn::ShiftRight<7>(hn::Mul(hn::ShiftRight<8>(pairs), hn::Set(words, gain))), full);
      const auto scaled = hn::BitCast(bytes, hn::Or(even, hn::ShiftLeft<8>(odd)));
#endif
      std::uint64_t bits = 0;
      hn::StoreMaskBits(bytes, hn::Gt(excess, scaled), reinterpret_cast<std::uint8_t*>(&bits));
      AddRuns(bits >> (next - x), next, y, seeds);
    }
  }
}

void FindSeedsInRows(const LaserSignal& signal, const SeedRows& rows, std::vector<Seed>& seeds) {
  signal.image.width >= 64 ? ScanRows<64>(signal, rows, seeds) : ScanRows<16>(signal, rows, seeds);
}

}  // namespace stria::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stria {

HWY_EXPORT(FindSeedsInRows);

void FindSeeds(const LaserSignal& signal, const SeedRows& rows, std::vector<Seed>& seeds) {
  HWY_DYNAMIC_DISPATCH(FindSeedsInRows)(signal, rows, seeds);
}

}  // namespace stria
#endif
