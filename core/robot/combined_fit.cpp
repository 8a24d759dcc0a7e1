#include "core/robot/combined_fit.h"

#include "core/base/error.h"
#include "core/robot/posture_search.h"
#include "core/robot/reprojection.h"

namespace stria {

std::vector<PerJoint<JointEvidence>> FitCombined(const Robot& robot, const std::vector<Viewpoint>& views,
                                                 std::span<const Shot> shots, std::uint64_t moved) {
  constexpr std::size_t kMaxStarts = 12;
  PostureSearch search(robot);
  ReprojectionFitter fitter;
  std::vector<Shot> moving(shots.size());
  RobotBundle together{.robot = &robot, .views = views, .shared_joints = ~moved};
  ChainSolutions candidates;
  std::vector<PerJoint<JointEvidence>> alone;
  for (std::size_t s = 0; s < shots.size(); ++s) {
    MovingPart(robot, views, shots[s], moving[s]);
    together.shots.push_back({.shot = &moving[s]});
    const std::span<const JointVector> postures = search.Search(views, moving[s]);
    // Postures that rest on the most sightings come first, and of those the likeliest.
    for (double rank = 0.0; const JointVector& posture : postures) {
      candidates.push_back({posture, (rank += 0.01) - static_cast<double>(moving[s].sightings.size())});
    }
    KeepDistinct(robot, ~moved, kMaxStarts, candidates);
    const RobotBundle one{.robot = &robot, .views = views, .shots = {together.shots.back()}};
    if (const ReprojectionFit* fit = fitter.Fit(one, postures)) alone.push_back(fit->evidence[0]);
  }
  std::vector<JointVector> starts;
  for (const ChainSolution& candidate : candidates) {
    for (const Shot& shot : moving) starts.push_back(search.SearchJoints(views, shot, candidate.positions, moved));
  }
  const ReprojectionFit* fit = fitter.Fit(together, starts);
  if (!fit) throw Error("no posture of the robot fits these poses together");
  for (int j = 0; j < robot.joint_count(); ++j) {
    const Joint& joint = robot.joints[j];
    for (const PerJoint<JointEvidence>& shot : alone) {
      const double apart = std::abs(joint.Difference(shot[j].position, fit->evidence[0][j].position));
      if ((moved & JointBit(j)) == 0 && JudgeJoint(joint, shot[j]).confidence > Confidence::kLow &&
          apart > 8 * shot[j].sigma + 0.001 * joint.unit()) {
        throw Error("joint '{}' moved between the poses too, so they cannot be combined", joint.name);
      }
    }
  }
  return fit->evidence;
}

}  // namespace stria
