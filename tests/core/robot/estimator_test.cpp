#include <hwy/targets.h>

#include "core/robot/combined_fit.h"
#include "proto/robot/urdf_file.h"
#include "tests/core/robot/robot_cell.h"
#include "tests/support/support.h"

namespace stria {
namespace {

constexpr TrackerOptions kFromNothing{.follow = false};

// Six turning joints laid out as a UR arm's are, with offsets between the wrist's axes.
Robot SixAxisArm() {
  const std::vector<std::array<const char*, 2>> joints = {{"0 0 0.16", "0 0 1"},     {"0 0.13 0", "0 1 0"},
                                                          {"0.42 -0.12 0", "0 1 0"}, {"0.39 0 0", "0 1 0"},
                                                          {"0 0.13 0", "0 0 -1"},    {"0 0 -0.11", "0 1 0"}};
  std::string urdf = R"(<robot name="six"><link name="l0"/>)";
  for (std::size_t k = 0; k < joints.size(); ++k) {
    urdf +=
        fmt::format(R"(<link name="l{1}"/><joint name="j{1}" type="revolute"><parent link="l{0}"/><child link="l{1}"/>
      <origin xyz="{2}"/><axis xyz="{3}"/><limit lower="-6.28" upper="6.28" effort="1" velocity="1"/></joint>)",
                    k, k + 1, joints[k][0], joints[k][1]);
  }
  return WithBarsAndMarkers(ParseUrdf(urdf + "</robot>", "six.urdf"));
}

TEST(Estimators, EachMethodFindsTheJointsWithNoStart) {
  RobotCell cell(StockArm(), 5);
  for (const double time_s : {1.0, 9.0}) {
    const JointVector truth = StockArmMotion(time_s);
    const RobotImages images = cell.Take(truth);
    for (std::size_t m = 0; m < kPoseMethodNames.size(); ++m) {
      SCOPED_TRACE(kPoseMethodNames[m]);
      const RobotState state =
          RobotTracker(cell.robot, WithoutPoses(cell.rig), {.method = static_cast<PoseMethod>(m)}).Update(images);
      EXPECT_LT(WorstJointError(cell.robot, state, truth), m == 0 ? 0.02 : 0.25);
      ExpectHonest(cell.robot, state, truth);
    }
  }
}

TEST(Estimators, AgreeOnEveryInstructionSet) {
  RobotCell cell(StockArm(), 2);
  const JointVector truth = StockArmMotion(4);
  const RobotImages images = cell.Take(truth);
  const RobotState best = RobotTracker(cell.robot, WithoutPoses(cell.rig)).Update(images);
  EXPECT_LT(WorstJointError(cell.robot, best, truth), 0.05);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    const RobotState state = RobotTracker(cell.robot, WithoutPoses(cell.rig)).Update(images);
    EXPECT_EQ(state.shot.sightings.size(), best.shot.sightings.size());
    for (int j = 0; j < cell.robot.joint_count(); ++j) {
      EXPECT_NEAR(state.joints[j].position.value(), *best.joints[j].position, 0.05 * best.joints[j].uncertainty);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Estimators, RecoverASixAxisArmInRandomPoses) {
  RobotCell cell(SixAxisArm(), 6);
  RobotTracker tracker(cell.robot, WithoutPoses(cell.rig), kFromNothing);
  std::mt19937_64 random(2);
  int whole = 0;
  for (int pose = 0; pose < 12; ++pose) {
    const JointVector truth = RandomPosture(cell.robot, random);
    const RobotState state = tracker.Update(cell.Take(truth));
    ExpectHonest(cell.robot, state, truth, 3.0);
    whole += WorstJointError(cell.robot, state, truth) < 0.05;
  }
  EXPECT_GE(whole, 11);
}

TEST(Estimators, AHiddenGripperHasNullJoints) {
  RobotCell cell(WithoutMarkersOn(StockArm(), {"left_finger", "right_finger"}));
  const JointVector truth = StockArmMotion(2);
  for (const PoseMethod method : {PoseMethod::kReprojection, PoseMethod::kHybrid}) {
    const RobotState state = RobotTracker(StockArm(), cell.rig, {.method = method}).Update(cell.Take(truth));
    for (int j = 0; j < 4; ++j) EXPECT_LT(JointError(cell.robot, state, truth, j), 0.2);
    for (int j = 4; j < 7; ++j) EXPECT_EQ(state.joints[j].doubt, JointDoubt::kUnseen);
  }
}

// With the wrist straight, roll and twist turn about one line, and the fingers show only their sum.
TEST(Estimators, JointsThatMakeUpForEachOtherAreNull) {
  RobotCell cell(WithoutMarkersOn(StockArm(), {"forearm"}));
  JointVector truth = StockArmMotion(2);
  truth[4] = 0.0;
  const RobotState state = RobotTracker(cell.robot, cell.rig).Update(cell.Take(truth));
  EXPECT_FALSE(state.joints[3].position);
  EXPECT_FALSE(state.joints[5].position);
  EXPECT_TRUE(state.joints[2].position);
  ExpectHonest(cell.robot, state, truth);
}

// With the wrist bent, half a turn of both roll and twist, and the opposite pitch, put the fingers in the same place.
TEST(Estimators, AWristThatCouldBeFlippedIsNull) {
  RobotCell cell(WithoutMarkersOn(StockArm(), {"forearm"}));
  JointVector truth = StockArmMotion(2);
  truth[4] = 0.6;
  const RobotState state = RobotTracker(cell.robot, cell.rig).Update(cell.Take(truth));
  for (const int j : {3, 4, 5}) EXPECT_EQ(state.joints[j].doubt, JointDoubt::kAmbiguous) << j;
  EXPECT_LT(JointError(cell.robot, state, truth, 6), 0.05);
}

TEST(Estimators, SurviveAnyOneMarkerBeingFlippedOrOnTheWrongLink) {
  RobotCell cell(StockArm(), 5);
  const JointVector truth = StockArmMotion(5);
  const RobotImages images = cell.Take(truth);
  const RobotState good = RobotTracker(cell.robot, WithoutPoses(cell.rig)).Update(images);
  int tried = 0;
  for (const MarkerPose& seen : good.markers) {
    if (seen.marker < 24) continue;
    SCOPED_TRACE(seen.marker);
    Robot wrong = cell.robot;
    Mount& mount = wrong.markers[seen.marker];
    if (++tried % 2 == 0) mount.link_from_marker.rotate(Eigen::AngleAxisd(kPi, Vec3::UnitZ()));
    if (tried % 2 == 1) mount.link = mount.link == 2 ? 7 : 2;
    const RobotState state = RobotTracker(wrong, WithoutPoses(cell.rig)).Update(images);
    EXPECT_LT(WorstJointError(cell.robot, state, truth), 0.04);
    EXPECT_THAT(state.rejected_markers, testing::Contains(seen.marker));
  }
  EXPECT_GT(tried, 10);
}

TEST(Estimators, OneCameraIsEnough) {
  RobotCell cell(StockArm(), 1);
  const JointVector truth = StockArmMotion(3);
  const RobotState state = RobotTracker(cell.robot, WithoutPoses(cell.rig)).Update(cell.Take(truth));
  EXPECT_LT(WorstJointError(cell.robot, state, truth), 0.2);
  EXPECT_TRUE(state.markers.empty());
  ExpectHonest(cell.robot, state, truth);
}

TEST(Estimators, MisplacedMarkersWidenTheUncertainty) {
  RobotCell cell(StockArm(), 4);
  RobotTracker tracker(StuckOnByEye(cell.robot), cell.rig, kFromNothing);
  for (const double time_s : {0.0, 7.0, 15.0}) {
    const RobotState state = tracker.Update(cell.Take(StockArmMotion(time_s)));
    EXPECT_NEAR(state.misplacement_mm, 2.5, 1.5);
    EXPECT_LT(WorstJointError(cell.robot, state, StockArmMotion(time_s)), 2.5);
    ExpectHonest(cell.robot, state, StockArmMotion(time_s), 2.0);
  }
}

// The joints can take up all of such a marker's error, and leave no residual to show it.
TEST(Estimators, ALoneMarkerThatIsMisplacedIsWithinTheUncertaintyOrNull) {
  RobotCell cell(StockArm(), 2);
  const JointVector truth = StockArmMotion(7);
  const RobotImages both = cell.Take(truth);
  RobotImages images = both;
  const RobotState all = RobotTracker(cell.robot, cell.rig).Update(images);
  images.images[1] = {};
  int stated = 0;
  for (const MarkerSighting& sighting : all.shot.sightings) {
    if (sighting.camera != 0 || cell.robot.OnRoot(sighting.marker)) continue;
    SCOPED_TRACE(sighting.marker);
    Robot believed = StuckOnByEye(cell.robot, 0.7);
    believed.markers = {believed.markers[sighting.marker]};
    believed.markers[0].size_mm *= 1.01;
    const RobotState state = RobotTracker(believed, cell.rig).Update(images);
    ExpectHonest(cell.robot, state, truth, 1.5);
    ExpectHonest(cell.robot, RobotTracker(believed, cell.rig, {.method = PoseMethod::kHybrid}).Update(both), truth,
                 1.5);
    for (const JointEstimate& joint : state.joints) stated += joint.position.has_value();
  }
  EXPECT_GE(stated, 6);
}

TEST(Estimators, MarkerPosesAndCameraPosesAreTrue) {
  RobotCell cell;
  const RobotState state = RobotTracker(cell.robot, WithoutPoses(cell.rig)).Update(cell.Take(StockArmMotion(0)));
  const Posture posture(cell.robot, StockArmMotion(0));
  EXPECT_GT(state.markers.size(), 20U);
  for (const MarkerPose& seen : state.markers) {
    const Pose real = posture.WorldFromMarker(cell.robot.markers[seen.marker]);
    EXPECT_LT((seen.position_mm - real.translation()).norm(), 0.5);
    EXPECT_GT(seen.normal.dot(real.linear().col(2)), std::cos(Radians(1.0)));
  }
  for (std::size_t c = 0; c < state.views.size(); ++c) {
    const Pose error = *state.views[c].camera_from_world * cell.rig.cameras[c].camera_from_world->inverse();
    const double sigma_mm = std::sqrt(state.views[c].covariance->diagonal().tail<3>().sum());
    EXPECT_LT(error.translation().norm(), 3 * sigma_mm);
    EXPECT_LT(sigma_mm, 0.1);
  }
}

TEST(Estimators, PosesCombineToSettleAJointThatOneHides) {
  RobotCell seen(StockArm(), 2);
  RobotCell hidden(WithoutMarkersOn(StockArm(), {"left_finger", "right_finger"}), 2);
  RobotTracker tracker(seen.robot, seen.rig, kFromNothing);
  JointVector truth = StockArmMotion(2);
  const RobotState first = tracker.Update(hidden.Take(truth));
  truth[3] += 1.0;
  const std::vector<Shot> shots = {first.shot, tracker.Update(seen.Take(truth)).shot};
  const auto evidence = FitCombined(seen.robot, first.views, shots, JointBit(3));
  EXPECT_FALSE(first.joints[4].position);
  EXPECT_NEAR(JudgeJoint(seen.robot.joints[4], evidence[0][4]).position.value(), truth[4], Radians(0.05));
  EXPECT_NEAR(evidence[1][3].position - evidence[0][3].position, 1.0, Radians(0.05));
  EXPECT_THAT(ErrorOf([&] { FitCombined(seen.robot, first.views, shots, JointBit(1)); }),
              testing::HasSubstr("moved between the poses"));
}

}  // namespace
}  // namespace stria
