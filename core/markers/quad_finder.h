#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/markers/quad.h"
#include "core/markers/threshold.h"

namespace stria {

struct Outline {
  Quad quad;  // Good to a pixel or two. It starts at any corner.
  bool has_holes = false;
};

// Finds the connected shapes of a BitImage whose outline is roughly a quadrilateral. Allocates only to grow.
class QuadFinder {
 public:
  // Replaces `outlines`.
  void Find(const BitImage& marked, int min_side_px, std::vector<Outline>& outlines);

 private:
  struct Word {
    std::uint64_t changes;  // Set where a pixel differs from the one before it.
    int first_x;
  };
  struct Run {
    std::int16_t begin;
    std::int16_t end;  // One past the last pixel.
    int shape;         // While joining, an earlier run of the same shape, or itself.
  };
  struct Shape {
    int top;
    int bottom;
    int pixels;
    int runs;
    int first_span;  // -1 if it is too small.
  };
  struct Span {
    std::int16_t begin;
    std::int16_t end;
  };

  void ReadRuns(const BitImage& marked);
  void JoinRows(int y);
  void GatherShapes(int height, int min_side_px);
  static bool FitOutline(std::span<const Span> spans, int top, int min_side_px, Quad& quad);

  std::vector<Word> words_;
  std::vector<std::int16_t> changes_;
  std::vector<Run> runs_;
  std::vector<int> first_run_;  // Of each row, and one more.
  std::vector<Shape> shapes_;
  std::vector<Span> spans_;  // The outermost pixels in each row of each shape.
};

}  // namespace stria
