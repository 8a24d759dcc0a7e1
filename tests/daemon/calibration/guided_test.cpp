#include <gmock/gmock.h>

#include "core/calibration/rig_change.h"
#include "drivers/sim/stock.h"
#include "proto/base/files.h"
#include "proto/rig/rig_file.h"
#include "tests/daemon/station/running_station.h"

namespace stria {
namespace {

using testing::HasSubstr;

// Does whatever the station asks, until it reaches `stage` or a step fails. The simulator moves the board.
Json FollowUntil(const RunningStation& station, const std::string& stage, int views = 6) {
  Json status;
  for (bool ended = false; !ended;) {
    const Json before = status;
    const bool moved = Eventually([&] {
      status = station.Call("calibration.status");
      return status != before;
    });
    ended = !moved || status["stage"] == stage ||
            (!status["note"].get<std::string>().empty() && status["stage"] == "block");
    if (!ended && status["waiting"] == true && (status["stage"] != "views" || status["views"] == views)) {
      ErrorOf([&] { station.Call("calibration.next"); });
    }
  }
  return status;
}

void StartWithNoRig(RunningStation& station) {
  std::filesystem::remove(station / "rig.yaml");
  station.Start();
  ASSERT_TRUE(Eventually([&] {
    const Json status = station.Call("status");
    return status["laser"] == "off" &&
           std::ranges::all_of(status["cameras"], [](const Json& camera) { return camera["frames"] > 0; });
  }));
}

// One camera, with small pictures that are quick to draw.
class StationOverConveyor : public RunningStation {
 public:
  explicit StationOverConveyor(const std::string& conveyor)
      : RunningStation({{"cameras", "{left: {driver: sim, exposure_us: 8000}}"},
                        {"simulation", "{rig: true-rig.yaml, edge_samples: 8}"},
                        {"sweep", ""},
                        {"conveyor", conveyor}},
                       false) {
    WriteFile(*this / "true-rig.yaml", RigText(ResizedRig(StockRig({.cameras = 1}), 400, 300)));
    StartWithNoRig(*this);
  }
};

TEST(GuidedCalibration, FromNothingMeasuresTheBlockAndThenCatchesABump) {
  RunningStation station({{"simulation", "{edge_samples: 8}"}}, false);
  StartWithNoRig(station);
  const Finished guided = RunProgram({"sh", "-c", R"(printf '\n\n' | "$0" --socket "$1" calibrate --gauge 25)",
                                      BuildPath("bin/stria"), station.socket()});
  ASSERT_EQ(guided.status, 0) << guided.err;
  EXPECT_THAT(guided.out, HasSubstr("backlash"));
  const Json good = station.Call("sweep");
  ASSERT_EQ(good["verdict"], "pass") << good;
  EXPECT_NEAR(good["measurements"]["width"]["value"].get<double>(), kBlockWidthMm, 0.03);
  EXPECT_NEAR(good["measurements"]["height"]["value"].get<double>(), kBlockHeightMm, 0.03);

  station.Call("simulate", {{"camera", "right"}, {"bump_deg", 0.1}});
  const Json bumped = station.Call("sweep");
  EXPECT_EQ(bumped["verdict"], "invalid");
  EXPECT_THAT(bumped.dump(), HasSubstr("has moved"));

  // Learning the plate again must not hide the bump.
  const std::string rig = ReadFile(station / "rig.yaml");
  station.Call("calibration.start", {{"keep_cameras", true}});
  EXPECT_THAT(FollowUntil(station, "done")["note"].get<std::string>(), HasSubstr("calibrate"));
  EXPECT_EQ(ReadFile(station / "rig.yaml"), rig);
}

TEST(GuidedCalibration, ChangesTheRigOnlyOnceAcceptedAndKeepsTheOldOne) {
  const RunningStation station;
  ASSERT_TRUE(station.Reaches("laser", "off"));
  const std::string old = ReadFile(station / "rig.yaml");
  station.Call("calibration.start", {{"keep_cameras", true}});
  EXPECT_THAT(ErrorOf([&] { station.Call("sweep"); }), HasSubstr("calibrating"));
  station.Call("calibration.next");
  EXPECT_EQ(station.Call("calibration.cancel")["stage"], "cancelled");
  ASSERT_TRUE(station.Reaches("state", "ready"));
  EXPECT_TRUE(Eventually([&] { return !station.Lit(); }));

  station.Call("calibration.start", {{"keep_cameras", true}, {"review", true}});
  ASSERT_EQ(FollowUntil(station, "review")["stage"], "review");
  EXPECT_EQ(ReadFile(station / "rig.yaml"), old);
  EXPECT_EQ(station.Call("calibration.next")["stage"], "done");
  EXPECT_TRUE(ReadRig(station / "rig.yaml").FindLaser(1)->servo);
  EXPECT_EQ(ReadFile(station / "rig.1.yaml"), old);
}

TEST(GuidedCalibration, TakesOneCameraOverAConveyor) {
  const StationOverConveyor station("{direction: [0, -1, 0], position: speed, speed_mm_per_s: 4, length_mm: 24}");
  station.Call("calibration.start", {{"gauge_mm", 25}});
  const Json status = FollowUntil(station, "done");
  ASSERT_EQ(status["stage"], "done") << status["note"];
  const Rig rig = ReadRig(station / "rig.yaml");
  EXPECT_LT((*rig.conveyor - Vec3(0, -1, 0)).norm(), 0.002);
  EXPECT_LT(rig.FindLaser(1)->plane->normal.cross(StockLaser().At(1690).plane().normal).norm(), 0.02);
  EXPECT_LT((rig.PosedCameras()[0].centre - StockRig().PosedCameras()[0].centre).norm(), 0.5);
  EXPECT_TRUE(Eventually([&] { return !station.Lit(); }));
}

TEST(GuidedCalibration, LearnsAConveyorsScaleFromThePositionsThatAPlcReports) {
  const StationOverConveyor station("{direction: [0, -1, 0], position: plc}");
  station.Call("calibration.start");
  ASSERT_EQ(FollowUntil(station, "conveyor")["stage"], "conveyor");
  const auto answer = [&] {
    station.Call("calibration.next");
    Json status;
    EXPECT_TRUE(Eventually([&] { return (status = station.Call("calibration.status"))["waiting"] == true; }));
    return status;
  };
  EXPECT_THAT(answer()["note"].get<std::string>(), HasSubstr("the PLC has not reported"));
  // The simulator carries its board 15 mm at a time.
  const auto carry = [&](std::array<double, 3> reported_mm) {
    Json status;
    for (const double position_mm : reported_mm) {
      station.Call("conveyor", {{"position_mm", position_mm}});
      status = answer();
    }
    return status;
  };
  EXPECT_THAT(carry({500, 515, 527})["note"].get<std::string>(), HasSubstr("the belt slips"));
  const Json status = carry({700, 712, 724});
  ASSERT_EQ(status["stage"], "stripe") << status["note"];
  const Json& report = status["reports"].back();
  // Its board is printed 0.2% too large, and no gauge block has shown that yet.
  EXPECT_NEAR(report["conveyor_scale"].get<double>(), 15.0 / 12 / 1.002, 0.002);
  EXPECT_NEAR(report["conveyor_direction"][1].get<double>(), -1.0, 1e-5);
}

}  // namespace
}  // namespace stria
