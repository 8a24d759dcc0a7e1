#include "core/robot/joint_state.h"

#include <algorithm>

#include "core/base/units.h"

namespace stria {

JointEstimate JudgeJoint(const Joint& joint, const JointEvidence& evidence) {
  // In degrees or millimetres.
  constexpr double kHighWithin = 0.1;
  constexpr double kMediumWithin = 0.5;
  const double determined_within = joint.linear ? 10.0 : 5.0;
  const double uncertainty = kCoverageFactor * evidence.sigma;
  const double shown = joint.linear ? uncertainty : Degrees(uncertainty);
  if (evidence.agreeing + evidence.disagreeing == 0) return {.doubt = JointDoubt::kUnseen};
  if (evidence.disagreeing > 2 * evidence.agreeing) return {.doubt = JointDoubt::kMismatch};
  if (!(shown <= determined_within)) return {.doubt = JointDoubt::kUndetermined};
  if (evidence.ambiguous) return {.doubt = JointDoubt::kAmbiguous};
  const double position = joint.Unwrapped(evidence.position, evidence.position);
  const double past_limit = std::abs(position - std::clamp(position, joint.lower, joint.upper));
  // With one observation, or as many against as for, nothing checks the answer.
  const bool checked = evidence.agreeing >= 2 && evidence.agreeing > evidence.disagreeing &&
                       past_limit <= uncertainty + 0.01 * joint.unit();
  const Confidence confidence = !checked || shown > kMediumWithin ? Confidence::kLow
                                : shown > kHighWithin             ? Confidence::kMedium
                                                                  : Confidence::kHigh;
  return {.position = position, .uncertainty = uncertainty, .confidence = confidence, .doubt = JointDoubt::kNone};
}

PlacementCheck::PlacementCheck(double residual_mm, int shown, int joints) : sigma_mm(residual_mm) {
  constexpr double kByRulerMm = 2.0;  // What is presumed of markers that nothing has checked.
  // Student's t at 95%, from one degree of freedom on.
  constexpr std::array kStudent = {12.7, 4.3, 3.2, 2.8, 2.6, 2.4, 2.4, 2.3, 2.3};
  const int spare = shown - joints;
  if (spare > 0) sigma_mm *= std::sqrt(1.0 * shown / spare);
  if (spare > std::ssize(kStudent)) return;
  unchecked_mm = spare > 0 ? std::min(kByRulerMm, kStudent[spare - 1] * sigma_mm) : kByRulerMm;
}

void CountObservation(const Robot& robot, int link, bool agrees, PerJoint<JointEvidence>& evidence) {
  const std::uint64_t moving = robot.JointsMoving(link);
  for (int j = 0; j < robot.joint_count(); ++j) {
    if ((moving & JointBit(j)) != 0) ++(agrees ? evidence[j].agreeing : evidence[j].disagreeing);
  }
}

}  // namespace stria
