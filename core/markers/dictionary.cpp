#include "core/markers/dictionary.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <opencv2/aruco/dictionary.hpp>

#include "core/base/error.h"

namespace stria {
namespace {

// In the order of cv::aruco::PREDEFINED_DICTIONARY_NAME.
constexpr std::array<std::string_view, 21> kDictionaryNames = {
    "DICT_4X4_50",        "DICT_4X4_100",        "DICT_4X4_250",       "DICT_4X4_1000",      "DICT_5X5_50",
    "DICT_5X5_100",       "DICT_5X5_250",        "DICT_5X5_1000",      "DICT_6X6_50",        "DICT_6X6_100",
    "DICT_6X6_250",       "DICT_6X6_1000",       "DICT_7X7_50",        "DICT_7X7_100",       "DICT_7X7_250",
    "DICT_7X7_1000",      "DICT_ARUCO_ORIGINAL", "DICT_APRILTAG_16h5", "DICT_APRILTAG_25h9", "DICT_APRILTAG_36h10",
    "DICT_APRILTAG_36h11"};
static_assert(cv::aruco::DICT_APRILTAG_36h11 + 1 == kDictionaryNames.size());

std::uint64_t TurnedClockwise(std::uint64_t code, int bits) {
  std::uint64_t turned = 0;
  for (int y = 0; y < bits; ++y) {
    for (int x = 0; x < bits; ++x) turned |= (code >> (y * bits + x) & 1) << (x * bits + bits - 1 - y);
  }
  return turned;
}

// Quicker than a count, which is a library call on the baseline instruction set.
bool HasAtMostBits(std::uint64_t word, int most) {
  for (int k = 0; k < most; ++k) word &= word - 1;
  return word == 0;
}

}  // namespace

std::span<const std::string_view> Dictionary::Names() { return kDictionaryNames; }

Dictionary Dictionary::Named(std::string_view name) {
  const auto same = [&](std::string_view known) {
    return std::ranges::equal(name, known,
                              [](unsigned char a, unsigned char b) { return std::toupper(a) == std::toupper(b); });
  };
  const auto found =
      std::ranges::find_if(kDictionaryNames, [&](auto known) { return same(known) || same(known.substr(5)); });
  if (found == kDictionaryNames.end()) {
    throw Error("there is no dictionary '{}'; use one of: {}", name, fmt::join(kDictionaryNames, ", "));
  }
  const int index = static_cast<int>(found - kDictionaryNames.begin());
  const cv::Ptr<cv::aruco::Dictionary> source = cv::aruco::getPredefinedDictionary(index);
  Dictionary dictionary;
  dictionary.name_ = *found;
  const int bits = dictionary.bits_ = source->markerSize;
  // Short codes lie so close together that a corrected one is too often chance.
  dictionary.correctable_bits_ = index == cv::aruco::DICT_ARUCO_ORIGINAL ? 0 : std::array{0, 1, 3, 4}[bits - 4];
  for (int id = 0; id < source->bytesList.rows; ++id) {
    const cv::Mat cells = cv::aruco::Dictionary::getBitsFromByteList(source->bytesList.row(id), bits);
    std::uint64_t code = 0;
    for (int k = 0; k < bits * bits; ++k) code |= std::uint64_t{cells.data[k]} << k;
    dictionary.codes_.push_back(code);
    for (int turns = 0; turns < 4; ++turns, code = TurnedClockwise(code, bits)) {
      dictionary.turned_.push_back({code, id, turns});
    }
  }
  std::ranges::stable_sort(dictionary.turned_, {}, &Turned::code);
  return dictionary;
}

bool Dictionary::StartsWith(const Dictionary& other) const {
  return bits_ == other.bits_ && std::ranges::mismatch(codes_, other.codes_).in2 == other.codes_.end();
}

CellPattern Dictionary::Pattern(int id, bool inverted) const {
  CellPattern pattern{.side = bits_ + 2};
  for (int y = 0; y < bits_; ++y) pattern.rows[y + 1] = (codes_.at(id) >> (y * bits_) & ((1U << bits_) - 1)) << 1;
  if (inverted) {
    pattern.surround = CellPattern::Surround::kBlack;
    for (int y = 0; y < pattern.side; ++y) pattern.rows[y] ^= (1U << pattern.side) - 1;
  }
  return pattern;
}

std::optional<Dictionary::Match> Dictionary::Find(std::uint64_t code) const {
  const auto exact = std::ranges::lower_bound(turned_, code, {}, &Turned::code);
  if (exact != turned_.end() && exact->code == code) return Match{exact->id, exact->turns, 0};
  if (correctable_bits_ == 0) return std::nullopt;
  for (const Turned& known : turned_) {
    if (HasAtMostBits(known.code ^ code, correctable_bits_)) {
      return Match{known.id, known.turns, std::popcount(known.code ^ code)};
    }
  }
  return std::nullopt;
}

}  // namespace stria
