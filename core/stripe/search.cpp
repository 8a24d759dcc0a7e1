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

}  // namespace

// A piece of an upright stripe that fits between the rows is too short to keep. A piece of a level one fits between
// rows 5 sigma apart only if it is also faint, and is then looked for wherever no other lights the same columns.
bool SeedSearch::Round(int round, const LaserSignal& signal, std::span<const StripeSample> traced,
                       std::vector<Seed>& seeds) {
  seeds.clear();
  const int gap = 16 >> round;  // Between the rows searched so far, after the first round.
  const SeedRows rows{round == 0 ? 0 : gap / 2, std::min(gap, 8), 0, signal.image.width};
  if (gap < 4) return false;
  if (4 * traced.size() < static_cast<std::size_t>(signal.image.height)) {
    FindSeeds(signal, rows, seeds);
    return true;
  }
  const bool upright = IsUpright(traced);
  const float width_px = gap > 4 ? UsualWidthOf(traced) : 0.8F;
  if (upright && ShortestChain(width_px) >= static_cast<float>(gap - 1)) return false;
  if (!upright && 5.0F * width_px >= static_cast<float>(gap)) {
    SearchUnlitColumns(signal, rows, traced, seeds);
  } else {
    FindSeeds(signal, rows, seeds);
  }
  return true;
}

void SeedSearch::SearchUnlitColumns(const LaserSignal& signal, const SeedRows& rows,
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
    if (end > begin)
      FindSeeds(signal, {rows.first_row, rows.spacing, begin * kBandPx, std::min(width, end * kBandPx)}, seeds);
  }
}

}  // namespace stria
