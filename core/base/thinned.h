#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace stria {

// Up to `most` of the items, in order, one from each of that many equal stretches. The place within a stretch moves
// by the golden ratio, so that the choice cannot fall in step with the lines of a scan.
template <typename T>
std::vector<T> Thinned(const std::vector<T>& items, std::size_t most) {
  const std::size_t count = std::min(most, items.size());
  std::vector<T> thinned;
  thinned.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t begin = i * items.size() / count;
    const std::size_t length = (i + 1) * items.size() / count - begin;
    const double place = std::fmod(0.5 + std::numbers::phi * static_cast<double>(i), 1.0);
    thinned.push_back(items[begin + static_cast<std::size_t>(place * static_cast<double>(length))]);
  }
  return thinned;
}

}  // namespace stria
