#pragma once

#include <Eigen/Core>
#include <vector>

// Positive definite systems, solved in place so that nothing is allocated. Only a matrix's lower triangle is read.
namespace stria {

using MatrixRef = Eigen::Ref<Eigen::MatrixXd>;
using ConstMatrixRef = Eigen::Ref<const Eigen::MatrixXd>;

// Replaces `matrix` with its Cholesky factor L, or fills it with NaN if it has none.
void FactorPositive(MatrixRef matrix);
// Multiplies `right` by the inverse of L.
void HalfSolve(const ConstMatrixRef& factor, MatrixRef right);
// Multiplies `right` by the inverse of the matrix that was factored.
void SolveFactored(const ConstMatrixRef& factor, MatrixRef right);

template <typename Matrix>
Matrix InvertPositive(Matrix matrix) {
  Matrix inverse = Matrix::Identity(matrix.rows(), matrix.cols());
  FactorPositive(matrix);
  SolveFactored(matrix, inverse);
  return inverse;
}

// A matrix whose size changes, and which allocates only to grow.
class ReusedMatrix {
 public:
  Eigen::Map<Eigen::MatrixXd> Zeroed(Eigen::Index rows, Eigen::Index columns);
  Eigen::Map<Eigen::MatrixXd> view() { return {values_.data(), rows_, columns_}; }

 private:
  std::vector<double> values_;
  Eigen::Index rows_ = 0;
  Eigen::Index columns_ = 0;
};

}  // namespace stria
