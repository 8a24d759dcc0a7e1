#include "core/markers/quad_finder.h"

#include <algorithm>
#include <bit>

namespace stria {

void QuadFinder::ReadRuns(const BitImage& marked) {
  changes_.resize(marked.width + 2);
  words_.resize(marked.words_per_row + 1);
  first_run_.resize(marked.height + 1);
  first_run_[0] = 0;
  int count = 0;
  for (int y = 0; y < marked.height; ++y) {
    const std::uint64_t* row = marked.row(y);
    const std::uint64_t* above = marked.row(std::max(y - 1, 0));
    const std::uint64_t* below = marked.row(std::min(y + 1, marked.height - 1));
    std::int16_t* next = changes_.data();
    // Which words hold changes, and how many, cannot be foreseen, so neither step branches on it.
    Word* word = words_.data();
    std::uint64_t carry = 0;
    for (int w = 0; w < marked.words_per_row; ++w) {
      // Lone pixels are most of the runs of a rough surface. Those at a word's ends are let through.
      const std::uint64_t kept = row[w] & (above[w] | below[w] | row[w] << 1 | row[w] >> 1 | 0x8000000000000001);
      *word = {kept ^ (kept << 1 | carry), 64 * w};
      word += word->changes != 0;
      carry = kept >> 63;
    }
    for (auto [changes, first_x] : std::span(words_.data(), word)) {
      do {
#pragma GCC unroll 4
        for (int k = 0; k < 4; ++k, changes &= changes - 1) {
          *next = static_cast<std::int16_t>(first_x + std::countr_zero(changes | std::uint64_t{1} << 63));
          next += changes != 0;
        }
      } while (changes != 0);
    }
    const std::size_t needed = count + marked.width / 2 + 1;
    if (runs_.size() < needed) runs_.resize(2 * needed);
    for (const std::int16_t* change = changes_.data(); change != next; change += 2, ++count) {
      runs_[count] = {change[0], change[1], count};
    }
    first_run_[y + 1] = count;
    if (y > 0) JoinRows(y);
  }
}

// Runs that touch only at a corner stay apart, which parts a marker from a chessboard's squares.
void QuadFinder::JoinRows(int y) {
  Run* const runs = runs_.data();
  const auto root = [runs](int run) {
    while (runs[run].shape != run) run = runs[run].shape = runs[runs[run].shape].shape;
    return run;
  };
  const int upper_end = first_run_[y];
  const int lower_end = first_run_[y + 1];
  int upper = first_run_[y - 1];
  for (int lower = upper_end; lower < lower_end; ++lower) {
    const Run run = runs[lower];
    while (upper < upper_end && runs[upper].end <= run.begin) ++upper;
    if (upper == upper_end) return;
    if (runs[upper].begin >= run.end) continue;
    int mine = runs[lower].shape = root(upper);
    while (upper + 1 < upper_end && runs[upper + 1].begin < run.end) {
      const int other = root(++upper);
      runs[std::max(mine, other)].shape = std::min(mine, other);
      mine = std::min(mine, other);
    }
  }
}

void QuadFinder::GatherShapes(int height, int min_side_px) {
  shapes_.clear();
  shapes_.reserve(runs_.size());
  for (int y = 0; y < height; ++y) {
    for (int i = first_run_[y]; i < first_run_[y + 1]; ++i) {
      Run& run = runs_[i];
      if (run.shape == i) {
        run.shape = static_cast<int>(shapes_.size());
        shapes_.push_back({y, y, 0, 0, -1});
      } else {
        run.shape = runs_[run.shape].shape;
      }
      shapes_[run.shape].bottom = y;
      ++shapes_[run.shape].runs;
      shapes_[run.shape].pixels += run.end - run.begin;
    }
  }
  int span_count = 0;
  for (Shape& shape : shapes_) {
    const int rows = shape.bottom - shape.top + 1;
    if (rows < min_side_px || shape.pixels < 4 * min_side_px) continue;
    shape.first_span = span_count;
    span_count += rows;
  }
  if (std::ssize(spans_) < span_count) spans_.resize(2 * span_count);
  std::fill_n(spans_.begin(), span_count, Span{kMaxImageSidePx, 0});
  for (int y = 0; y < height; ++y) {
    for (int i = first_run_[y]; i < first_run_[y + 1]; ++i) {
      const Shape& shape = shapes_[runs_[i].shape];
      if (shape.first_span < 0) continue;
      Span& span = spans_[shape.first_span + y - shape.top];
      span = {std::min(span.begin, runs_[i].begin), runs_[i].end};
    }
  }
}

// The largest quad on the outline: each diagonal's ends are the points farthest from the other diagonal.
bool QuadFinder::FitOutline(std::span<const Span> spans, int top, int min_side_px, Quad& quad) {
  using Point = Eigen::Vector2i;
  const int rows = static_cast<int>(spans.size());
  int filled = 0;
  int twice_sum_x = 0;
  for (const Span& span : spans) {
    filled += span.end - span.begin;
    twice_sum_x += span.begin + span.end;
  }
  if (filled < min_side_px * min_side_px) return false;
  const Point middle(twice_sum_x / (2 * rows), rows / 2);
  Point far = middle;
  for (int y = 0, most = -1; y < rows; ++y) {
    const Point point(middle.x() - spans[y].begin > spans[y].end - middle.x() ? spans[y].begin : spans[y].end, y);
    if ((point - middle).squaredNorm() > most) most = ((far = point) - middle).squaredNorm();
  }
  const auto extreme = [&](const Point& direction) {
    const std::int16_t Span::*side = direction.x() > 0 ? &Span::end : &Span::begin;
    std::int64_t best = std::numeric_limits<std::int64_t>::min();
    for (int y = 0; y < rows; ++y) {
      best = std::max(best, std::int64_t{direction.x() * (spans[y].*side) + direction.y() * y} * 65536 + y);
    }
    const int y = static_cast<int>(best & 65535);
    return Point(spans[y].*side, y);
  };
  std::array<Point, 4> corners = {far, far, middle, far};
  for (int pass = 0; pass < 3; ++pass) {
    const int k = pass % 2;
    const Point diagonal = corners[k + 2] - corners[k];
    corners[k + 1] = extreme({diagonal.y(), -diagonal.x()});
    corners[(k + 3) % 4] = extreme({-diagonal.y(), diagonal.x()});
  }
  for (int k = 0; k < 4; ++k) {
    quad[k] = Vec2(corners[k].x() - 0.5, top + corners[k].y() + (corners[k].y() > middle.y() ? 0.5 : -0.5));
  }
  const double area = Area(quad);
  return IsConvex(quad) && filled > 0.6 * area && filled < 1.4 * area && Thickness(quad) >= min_side_px - 1;
}

void QuadFinder::Find(const BitImage& marked, int min_side_px, std::vector<Outline>& outlines) {
  outlines.clear();
  ReadRuns(marked);
  GatherShapes(marked.height, min_side_px);
  for (const Shape& shape : shapes_) {
    if (shape.first_span < 0) continue;
    Quad quad;
    const auto spans = std::span(spans_).subspan(shape.first_span, shape.bottom - shape.top + 1);
    if (FitOutline(spans, shape.top, min_side_px, quad))
      outlines.push_back({quad, 2 * shape.runs > 3 * std::ssize(spans)});
  }
}

}  // namespace stria
