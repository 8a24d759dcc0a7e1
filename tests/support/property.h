#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <sstream>

#include "core/geometry/shapes.h"

// Seeded RapidCheck properties. Link `rapidcheck`.
namespace stria {

// Tries `property` on drawn values, always the same ones, and reports the simplest case that breaks an RC_ASSERT.
template <typename Property>
void ExpectAlways(Property property, int cases = 100) {
  rc::detail::TestParams params;
  params.seed = 1;
  params.maxSuccess = cases;
  rc::detail::TestListenerAdapter silent;
  const auto result = rc::detail::checkProperty(rc::detail::toProperty(property), {}, params, silent, {});
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << report.str();
}

// These draw within a property. Both ends are included.
inline int AnyInteger(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}
inline bool AnyFlag() { return AnyInteger(0, 1) == 1; }
inline double AnyNumber(double least, double most) {
  return std::lerp(least, most, AnyInteger(0, 999'983) / 999'983.0);
}

inline Vec3 AnyVector(double reach) {
  Vec3 vector;
  for (double& coordinate : vector) coordinate = AnyNumber(-reach, reach);
  return vector;
}

inline Vec3 AnyDirection() {
  const Vec3 vector = AnyVector(1.0);
  RC_PRE(vector.norm() > 0.01);
  return vector.normalized();
}

inline Pose AnyPose() {
  const Vec3 rodrigues_rad = AnyVector(3.0);
  return MakePose(rodrigues_rad, AnyVector(1000.0));
}

}  // namespace stria
