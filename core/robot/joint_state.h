#pragma once

#include <optional>

#include "core/robot/robot.h"

namespace stria {

enum class Confidence { kNone, kLow, kMedium, kHigh };

// Why a joint has no position.
enum class JointDoubt {
  kNone,
  kUnseen,        // No posed camera sees a marker that it moves.
  kUndetermined,  // Other joints can make up for it.
  kAmbiguous,     // Two distinct positions fit alike.
  kMismatch,      // Its markers are not where any position would put them.
};

struct JointEstimate {
  std::optional<double> position{};  // Radians or millimetres.
  double uncertainty = 0.0;          // The 95% half-width.
  std::optional<double> speed{};     // Per second, while the robot is being tracked.
  Confidence confidence = Confidence::kNone;
  JointDoubt doubt = JointDoubt::kUnseen;
};

// What an estimator knows of one joint.
struct JointEvidence {
  double position = 0.0;
  double sigma = 0.0;
  int agreeing = 0;  // Observations of markers that the joint moves.
  int disagreeing = 0;
  bool ambiguous = false;
};

// The one place that decides between a number and null.
JointEstimate JudgeJoint(const Joint& joint, const JointEvidence& evidence);

// What markers' residuals can say of how well they are placed.
struct PlacementCheck {
  // The markers show `shown` ways of being misplaced, of which each of the fitted `joints` can hide one.
  PlacementCheck(double residual_mm, int shown, int joints);

  double sigma_mm;  // With what the joints hide added back.
  // If the markers are too few: how far out they may be all the same, at 95%.
  std::optional<double> unchecked_mm;
};

// Counts an observation of `link` for each joint that moves it.
void CountObservation(const Robot& robot, int link, bool agrees, PerJoint<JointEvidence>& evidence);

}  // namespace stria
