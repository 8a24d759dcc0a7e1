#include "core/stripe/search.h"

#include <algorithm>

#include "core/stripe/chain.h"
#include "core/stripe/slices.h"

namespace stria {
namespace {

bool IsUpright(std::span<const StripeSample> traced) {
  constexpr std::size_t kLooks = 32;
  std::size_t along_rows = 0;
  for (std::size_t i = 0; i < kLooks; ++i) along_rows += traced[i * traced.size() / kLooks].along_row ? 1 : 0;
  return 4 * along_rows >= 3 * kLooks;
}

// The fewest rows of a period that lie no more than `gap` apart.
std::uint32_t RowsWithin(int gap) {
  const int count = (kRowPeriod + gap - 1) / gap;
  std::uint32_t pattern = 0;
  for (int i = 0; i < count; ++i) pattern |= 1U << (i * kRowPeriod / count);
  return pattern;
}

}  // namespace

// A piece of an upright stripe that fits between the rows is too short to keep. A piece of a level one fits between
// rows 5 sigma apart only if it is also faint, and is then looked for wherever no other lights the same columns. No
// stripe or spot at all is thin enough to slip between every other row.
bool SeedSearch::Round(int round, const LaserSignal& signal, std::span<const StripeSample> traced,
                       std::vector<Seed>& seeds) {
  seeds.clear();
  const bool found = 4 * traced.size() >= static_cast<std::size_t>(signal.image.height);
  const bool upright = found && IsUpright(traced);
  if (round == 0) {
    searched_ = RowsWithin(kRowPeriod);
    FindSeeds(signal, {searched_, 0, signal.image.width}, seeds);
  } else if (round == 1) {
    const float width_px = found ? UsualWidthOf(traced) : 0.0F;
    const int gap = static_cast<int>(upright ? ShortestChain(width_px) + 1.0F : 5.0F * width_px);
    const std::uint32_t pattern =
        RowsWithin(!upright && gap < 7 ? 4 : std::min(gap, 10));  // Every fourth nests in the last round's.
    FindSeeds(signal, {pattern & ~searched_, 0, signal.image.width}, seeds);
    searched_ = pattern;
  } else if (round == 2 && !upright) {
    SearchUnlitColumns(signal, RowsWithin(2) & ~searched_, traced, seeds);
  } else {
    return false;
  }
  return true;
}

void SeedSearch::SearchUnlitColumns(const LaserSignal& signal, std::uint32_t pattern,
                                    std::span<const StripeSample> traced, std::vector<Seed>& seeds) {
  constexpr int kBandPx = 64;
  const int width = signal.image.width;
  const int bands = (width + kBandPx - 1) / kBandPx;
  lit_.assign(bands, 0);
  for (std::size_t i = 0; i < traced.size(); i += 2) {
    lit_[static_cast<int>(traced[i].x) / kBandPx] += traced[i].along_row ? 0 : 2;
  }
  const auto is_unlit = [&](int band) { return lit_[band] < std::min(kBandPx, width - band * kBandPx) - 2; };
  for (int begin = 0, end = 0; begin < bands; begin = end + 1) {
    for (end = begin; end < bands && is_unlit(end);) ++end;
    if (end > begin) FindSeeds(signal, {pattern, begin * kBandPx, std::min(width, end * kBandPx)}, seeds);
  }
}

}  // namespace stria
