#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/markers/pattern_fit.h"

namespace stria {

// One of OpenCV's sets of ArUco or AprilTag codes.
class Dictionary {
 public:
  struct Match {
    int id = 0;
    int turns = 0;  // The printed top left is this corner of the quad that was read.
    int wrong_bits = 0;
  };

  // As OpenCV spells them, such as DICT_4X4_50. Each smaller dictionary of a family is the start of the next.
  static std::span<const std::string_view> Names();
  // In any letter case, with or without DICT_. Throws Error.
  static Dictionary Named(std::string_view name);

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] int size() const { return static_cast<int>(codes_.size()); }
  // Along a side, without the border.
  [[nodiscard]] int bits() const { return bits_; }
  [[nodiscard]] bool StartsWith(const Dictionary& other) const;
  // The marker with its border. An inverted one has a white border on black.
  [[nodiscard]] CellPattern Pattern(int id, bool inverted = false) const;
  // `code` has bit y·bits()+x set where that cell is white. Corrects fewer errors than the codes would allow.
  [[nodiscard]] std::optional<Match> Find(std::uint64_t code) const;

 private:
  struct Turned {
    std::uint64_t code;
    int id;
    int turns;
  };

  std::string_view name_;
  int bits_ = 0;
  int correctable_bits_ = 0;
  std::vector<std::uint64_t> codes_;
  std::vector<Turned> turned_;  // Sorted by code.
};

}  // namespace stria
