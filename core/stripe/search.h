#pragma once

#include <span>
#include <vector>

#include "core/stripe/seeds.h"
#include "core/stripe/stripe.h"

namespace stria {

// Looks for seeds all over the image, but reads no more rows than a stripe could slip between. The first round reads
// few, and the width and direction of what is then traced say how many more are needed. It keeps nothing from one
// image to the next, so a stripe may jump anywhere.
class SeedSearch {
 public:
  // Gives the seeds of one round, counted from 0. False once no more rounds are needed.
  bool Round(int round, const LaserSignal& signal, std::span<const StripeSample> traced, std::vector<Seed>& seeds);

 private:
  void SearchUnlitColumns(const LaserSignal& signal, std::uint32_t pattern, std::span<const StripeSample> traced,
                          std::vector<Seed>& seeds);

  std::uint32_t searched_ = 0;  // The pattern of rows.
  std::vector<int> lit_;        // The sections in each band of columns.
};

}  // namespace stria
