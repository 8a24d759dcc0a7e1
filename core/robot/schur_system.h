#pragma once

#include <algorithm>
#include <vector>

#include "core/robot/positive_matrix.h"

namespace stria {

// Normal equations whose unknowns are some common ones, and then equal blocks that are tied to the common ones but not
// to each other. The blocks are eliminated first (the Schur complement), so each adds only its share of the time.
// Allocates only to grow.
class SchurSystem {
 public:
  using Matrix = Eigen::Map<Eigen::MatrixXd>;

  void Reshape(int common, int blocks, int block_size);
  void Clear();

  // Adds to the information between two unknowns, which may be the same. Each pair is given once, in either order.
  void Add(int one, int other, double value) {
    const int row = std::max(one, other);
    const int column = std::min(one, other);
    if (row < common_) return void(Common()(row, column) += value);
    const int block = (row - common_) / block_size_;
    const int first = common_ + block * block_size_;
    (column < common_ ? Coupling(block)(row - first, column) : Own(block)(row - first, column - first)) += value;
  }
  // Adds to the right-hand side.
  void Pull(int unknown, double value) { values_[pull_at_ + unknown] += value; }

  // Returns by how much the step should lessen the cost, which is not finite if there is no solution.
  double Solve();
  // These two follow Solve.
  Matrix step() { return {values_.data() + pull_at_ + unknowns_, unknowns_, 1}; }
  // Of up to six unknowns from `first` on, which are all common or of one block. `covariance` says how many.
  void Covariance(int first, MatrixRef covariance);

 private:
  Matrix Common() { return {values_.data(), common_, common_}; }
  Matrix Own(int block) { return {values_.data() + BlockAt(block), block_size_, block_size_}; }
  // Solve multiplies it by the inverse of the block's factor.
  Matrix Coupling(int block) {
    return {values_.data() + BlockAt(block) + std::ptrdiff_t{block_size_} * block_size_, block_size_, common_};
  }
  [[nodiscard]] std::ptrdiff_t BlockAt(int block) const {
    return std::ptrdiff_t{common_} * common_ + std::ptrdiff_t{block} * block_size_ * (block_size_ + common_);
  }

  int common_ = 0;
  int blocks_ = 0;
  int block_size_ = 0;
  int unknowns_ = 0;
  std::ptrdiff_t pull_at_ = 0;
  std::vector<double>
      values_;  // The common matrix, each block's two, the right-hand side, the step, and spare columns.
};

}  // namespace stria
