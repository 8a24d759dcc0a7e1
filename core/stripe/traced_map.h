#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "core/stripe/section_reader.h"

namespace stria {

// Which pixels lie under the sections that have been traced.
class TracedMap {
  // The sections along one axis, a bit for each pixel. The words under a stripe are consecutive in memory, and only
  // the blocks of them that were used are cleared.
  struct Plane {
    static constexpr unsigned kBlock = 64;

    [[nodiscard]] unsigned Word(int line, int at) const { return (at >> 6) * lines + line; }
    [[nodiscard]] bool Has(int line, int at) const {
      const unsigned word = Word(line, at);
      return used[word / kBlock] && (words[word] >> (at & 63) & 1) != 0;
    }
    void Set(unsigned word, std::uint64_t bits) const {
      words[word] |= bits;
      used[word / kBlock] = 1;
    }

    std::uint64_t* words = nullptr;
    std::uint16_t* used = nullptr;
    int lines = 0;
  };

 public:
  // Adds sections of one width along one axis.
  class Pen {
   public:
    Pen(const Plane& own, const Plane& other, float width_px)
        : own_(own), other_(other), half_(std::min(31, static_cast<int>(2.0F * width_px + 1.0F))) {}

    void Draw(int line, int middle) const {
      const std::uint64_t bits = (std::uint64_t{2} << 2 * half_) - 1;
      const int from = std::max(0, middle - half_);
      own_.Set(own_.Word(line, from), bits << (from & 63));
      if ((from & 63) + 2 * half_ > 63) own_.Set(own_.Word(line, from + 64), bits >> (64 - (from & 63)));
    }
    [[nodiscard]] bool IsClear(int line, int middle) const {
      return !own_.Has(line, middle) && !other_.Has(middle, line);
    }

   private:
    Plane own_;
    Plane other_;
    int half_;
  };

  void Reset(int width, int height) {
    for (std::size_t block = 0; block < used_.size(); ++block) {
      if (used_[block] != 0) std::fill_n(&words_[block * Plane::kBlock], Plane::kBlock, 0);
    }
    const auto blocks = [](std::size_t lines, int length) { return lines * (length / 64 + 2) / Plane::kBlock + 1; };
    const std::size_t row_blocks = blocks(height, width);
    used_.assign(row_blocks + blocks(width, height), 0);
    words_.resize(used_.size() * Plane::kBlock);
    rows_ = {words_.data(), used_.data(), height};
    columns_ = {&words_[row_blocks * Plane::kBlock], &used_[row_blocks], width};
  }

  [[nodiscard]] bool Has(int x, int y) const { return rows_.Has(y, x) || columns_.Has(x, y); }
  Pen PenFor(bool along_row, float width_px) {
    return {along_row ? rows_ : columns_, along_row ? columns_ : rows_, width_px};
  }
  void Add(const StripeSample& sample) {
    PenFor(sample.along_row, sample.width_px).Draw(LineOf(sample), NearestPixel(Across(sample)));
  }

 private:
  std::vector<std::uint64_t> words_;
  std::vector<std::uint16_t> used_;
  Plane rows_;
  Plane columns_;
};

}  // namespace stria
