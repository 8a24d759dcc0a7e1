#include "core/robot/schur_system.h"

#include <gtest/gtest.h>

#include <random>

namespace stria {
namespace {

TEST(SchurSystem, AgreesWithTheWholeMatrixInverted) {
  constexpr int kCommon = 4;
  constexpr int kSize = 3;
  using Whole = Eigen::Matrix<double, kCommon + 2 * kSize, kCommon + 2 * kSize>;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> any(-1, 1);
  SchurSystem system;
  system.Reshape(kCommon, 2, kSize);
  system.Clear();
  Whole whole = Whole::Zero();
  Eigen::Matrix<double, Whole::RowsAtCompileTime, 1> pull;
  for (int row = 0; row < whole.rows(); ++row) {
    system.Pull(row, pull[row] = any(random));
    for (int column = 0; column <= row; ++column) {
      if (column >= kCommon && (row - kCommon) / kSize != (column - kCommon) / kSize) continue;
      system.Add(column, row, whole(row, column) = whole(column, row) = any(random) + (row == column ? 8 : 0));
    }
  }
  const Whole inverse = InvertPositive(whole);
  ASSERT_TRUE(inverse.lazyProduct(whole).isIdentity(1e-12));
  EXPECT_NEAR(system.Solve(), pull.dot(inverse.lazyProduct(pull)), 1e-12);
  EXPECT_TRUE(system.step().isApprox(inverse.lazyProduct(pull)));
  for (const int first : {1, kCommon, kCommon + kSize + 1}) {
    Eigen::Matrix2d covariance;
    system.Covariance(first, covariance);
    EXPECT_TRUE(covariance.isApprox(inverse.block(first, first, 2, 2))) << first;
  }
  system.Clear();
  EXPECT_FALSE(std::isfinite(system.Solve()));
}

}  // namespace
}  // namespace stria
