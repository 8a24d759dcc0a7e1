#pragma once

#include <Eigen/Core>

// Positive definite systems, solved in place so that nothing is allocated. Only a matrix's lower triangle is read.
namespace stria {

using MatrixRef = Eigen::Ref<Eigen::MatrixXd>;
using ConstMatrixRef = Eigen::Ref<const Eigen::MatrixXd>;

// Replaces `matrix` with its Cholesky factor L, or fills it with NaN if it has none.
void FactorPositive(MatrixRef matrix);
// Multiplies `right` by the inverse of L.
void HalfSolve(const ConstMatrixRef& factor, MatrixRef right);
// Multiplies `right` by the inverse of L transposed.
void SolveBack(const ConstMatrixRef& factor, MatrixRef right);
// Multiplies `right` by the inverse of the matrix that was factored.
inline void SolveFactored(const ConstMatrixRef& factor, const MatrixRef& right) {
  HalfSolve(factor, right);
  SolveBack(factor, right);
}

template <typename Matrix>
Matrix InvertPositive(Matrix matrix) {
  Matrix inverse = Matrix::Identity(matrix.rows(), matrix.cols());
  FactorPositive(matrix);
  SolveFactored(matrix, inverse);
  return inverse;
}

}  // namespace stria
