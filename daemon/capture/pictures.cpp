#include "daemon/capture/pictures.h"

#include <cstring>

namespace stria {

bool SameShape(const ImageView& a, const ImageView& b) {
  return !a.empty() && !b.empty() && a.width == b.width && a.height == b.height && a.channels == b.channels;
}

double GreyLevel(const ImageView& image) {
  constexpr int kGrid = 24;
  int sum = 0;
  for (int y = 0; y < kGrid; ++y) {
    const std::uint8_t* row = image.row((2 * y + 1) * image.height / (2 * kGrid));
    for (int x = 0; x < kGrid; ++x) sum += row[(2 * x + 1) * image.width * image.channels / (2 * kGrid)];
  }
  return sum / double{kGrid * kGrid};
}

bool Repeats(const ImageView& image, const ImageView& previous) {
  if (!SameShape(image, previous)) return false;
  const auto bytes = static_cast<std::size_t>(image.width) * image.channels;
  bool flat = true;
  for (int y = 0; y < image.height; ++y) {
    const std::uint8_t* row = image.row(y);
    if (std::memcmp(row, previous.row(y), bytes) != 0) return false;
    flat = flat && std::memcmp(row, row + 1, bytes - 1) == 0;
  }
  return !flat;
}

}  // namespace stria
