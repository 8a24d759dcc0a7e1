#include "core/robot/schur_system.h"

namespace stria {

void SchurSystem::Reshape(int common, int blocks, int block_size) {
  constexpr int kSpareColumns = 6;
  common_ = common;
  blocks_ = blocks;
  block_size_ = block_size;
  unknowns_ = common + blocks * block_size;
  pull_at_ = BlockAt(blocks);
  const std::size_t size =
      pull_at_ + std::ptrdiff_t{2} * unknowns_ + std::ptrdiff_t{kSpareColumns} * (common + block_size);
  if (values_.capacity() < size) values_.reserve(2 * size);
  values_.resize(size);
}

void SchurSystem::Clear() { std::ranges::fill(values_, 0.0); }

// Cholesky's method, with the blocks taken first: forward through the factor, then back.
double SchurSystem::Solve() {
  Matrix common = Common();
  Matrix solution = step() = Matrix(values_.data() + pull_at_, unknowns_, 1);
  auto common_part = solution.topRows(common_);
  const auto part_of = [&](int block) { return solution.middleRows(common_ + block * block_size_, block_size_); };
  for (int block = 0; block < blocks_; ++block) {
    Matrix coupling = Coupling(block);
    FactorPositive(Own(block));
    HalfSolve(Own(block), coupling);
    HalfSolve(Own(block), part_of(block));
    for (int k = 0; k < common_; ++k) {
      if (coupling.col(k).isZero(0.0)) continue;  // Most blocks are tied to only some of the common unknowns.
      common.col(k).tail(common_ - k) -= coupling.rightCols(common_ - k).transpose().lazyProduct(coupling.col(k));
    }
    common_part -= coupling.transpose().lazyProduct(part_of(block));
  }
  FactorPositive(common);
  HalfSolve(common, common_part);
  const double gain = solution.squaredNorm();
  SolveBack(common, common_part);
  for (int block = 0; block < blocks_; ++block) {
    part_of(block) -= Coupling(block).lazyProduct(common_part);
    SolveBack(Own(block), part_of(block));
  }
  return gain;
}

// With H the inverse of the whole factor times those unknowns' unit columns, it is H transposed times H.
void SchurSystem::Covariance(int first, MatrixRef covariance) {
  const Eigen::Index count = covariance.cols();
  Matrix half(step().data() + unknowns_, common_ + block_size_, count);
  half.setZero();
  if (first < common_) {
    half.middleRows(first, count).setIdentity();
  } else {
    const int block = (first - common_) / block_size_;
    half.middleRows(first - block * block_size_, count).setIdentity();
    HalfSolve(Own(block), half.bottomRows(block_size_));
    half.topRows(common_) -= Coupling(block).transpose().lazyProduct(half.bottomRows(block_size_));
  }
  HalfSolve(Common(), half.topRows(common_));
  covariance = half.transpose().lazyProduct(half);
}

}  // namespace stria
