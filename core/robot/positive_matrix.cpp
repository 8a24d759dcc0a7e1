#include "core/robot/positive_matrix.h"

#include <Eigen/Cholesky>

namespace stria {
namespace {

template <typename Triangle>
void SolveTriangle(const Triangle& triangle, MatrixRef& right) {
  if (right.size() == 0) return;
  // The blocked solver takes its buffers from the heap once the triangle is large.
  right.cols() == 1 ? triangle.solveInPlace(right.col(0)) : triangle.solveInPlace(right);
}

}  // namespace

void FactorPositive(MatrixRef matrix) {
  if (Eigen::LLT<MatrixRef>(matrix).info() != Eigen::Success) matrix.setConstant(NAN);
}

void HalfSolve(const ConstMatrixRef& factor, MatrixRef right) {
  SolveTriangle(factor.triangularView<Eigen::Lower>(), right);
}

void SolveBack(const ConstMatrixRef& factor, MatrixRef right) {
  SolveTriangle(factor.transpose().triangularView<Eigen::Upper>(), right);
}

}  // namespace stria
