#pragma once

#include <cstdint>
#include <vector>

#include "core/stripe/signal.h"

namespace stria {

// A run of pixels that stand out, in one row: [begin, end).
struct Seed {
  std::uint16_t y = 0;
  std::uint16_t begin = 0;
  std::uint16_t end = 0;
};

constexpr int kRowPeriod = 20;

// Some of every kRowPeriod rows, in the columns [left, right).
struct SeedRows {
  std::uint32_t pattern = 0;  // A bit for each.
  int left = 0;
  int right = 0;
};

// Adds the runs there, reading the background only where the image is not dark. Stops early if the runs are too many
// to be a laser's.
void FindSeeds(const LaserSignal& signal, const SeedRows& rows, std::vector<Seed>& seeds);

}  // namespace stria
