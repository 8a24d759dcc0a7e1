#pragma once

#include <algorithm>
#include <array>
#include <chrono>

#include "proto/recording/parallel.h"

namespace stria {

// The least time for each of `count` jobs, in microseconds, with one thread and with two, shared out as the commands
// do it. It goes by the wall clock, so it needs two idle cores.
template <typename MakeJob>
std::array<double, 2> OneAndTwoThreads(std::size_t count, MakeJob make_job) {
  std::array<double, 2> best_us = {1e300, 1e300};
  for (int run = 0; run < 20; ++run) {
    const auto start = std::chrono::steady_clock::now();
    ForEachIndex(count, 1 + run % 2, make_job);
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    best_us[run % 2] = std::min(best_us[run % 2], took.count() / static_cast<double>(count));
  }
  return best_us;
}

}  // namespace stria
