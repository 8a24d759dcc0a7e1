#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <future>

#include "drivers/sim/stock.h"
#include "proto/base/files.h"
#include "tests/daemon/station/running_station.h"
#include "tests/drivers/emulators/serial_line.h"

namespace stria {
namespace {

using testing::HasSubstr;

void SetCameraFault(const RunningStation& station, const char* camera, const char* fault) {
  station.Call("simulate", {{"camera", camera}, {"fault", fault}});
}

void SetControllerFault(const RunningStation& station, const char* fault) {
  station.Call("simulate", {{"controller_fault", fault}});
}

TEST(Laser, GoesOffWhenTheClientThatLitItGoes) {
  const RunningStation station;
  {
    RpcClient client(station.socket());
    client.Call("laser_on");
    ASSERT_TRUE(Eventually([&] { return station.Lit(); }));
    EXPECT_EQ(station.Call("status")["laser"], "on");
  }
  EXPECT_TRUE(station.Reaches("laser", "off"));
  EXPECT_FALSE(station.Lit());
}

TEST(Laser, GoesOffWithNoDaemonWhateverElseIsWrongWithTheConfiguration) {
  const ScratchFolder folder;
  const auto world = std::make_shared<SimStation>();
  PicFirmware pic(world);
  SerialLine line(folder / "port", pic);
  world->DriveLasers(1);
  WriteFile(folder / "station.yaml",
            fmt::format("state: .\ncamras: 7\nlaser: {{driver: pic, port: {}}}\n", (folder / "port").string()));
  const Finished off = RunStria({"--socket", folder / "socket", "laser", "off", "--config", folder / "station.yaml"});
  EXPECT_EQ(off.status, 0) << off.err;
  line.Sync();
  EXPECT_EQ(world->lit_lasers(), 0U);
}

TEST(Laser, TimesOutByHandAndInAScan) {
  const RunningStation station({{"safety", "{manual_laser_s: 0.3, scan_s: 0.5, frame_timeout_s: 60}"}});
  RpcClient client(station.socket());
  EXPECT_EQ(client.Call("laser_on")["laser"], "on");
  EXPECT_TRUE(station.Reaches("laser", "off"));
  EXPECT_EQ(client.Call("sweep", {{"step_us", 1}})["cause"], "timeout");
  EXPECT_FALSE(station.Lit());
}

TEST(Laser, OneThatStaysOnIsAFaultUntilTheCamerasSeeItGo) {
  const RunningStation station({{"simulation", "{edge_samples: 5, room_light: 100, printed_plate: true}"}});
  const Json brief = {{"from_us", 1680}, {"to_us", 1700}};
  station.Call("sweep", brief);
  EXPECT_TRUE(station.Reaches("laser", "off"));
  SetControllerFault(station, "stuck-laser");
  EXPECT_EQ(station.Call("sweep", brief)["verdict"], "invalid");
  EXPECT_TRUE(Eventually([&] { return station.HasFault("laser_stuck_on"); }));
  EXPECT_EQ(station.Call("status")["laser"], "unconfirmed");
  EXPECT_THAT(station.Stria({"laser", "off"}).err, HasSubstr("cut its power"));
  SetControllerFault(station, "none");
  EXPECT_TRUE(station.Reaches("state", "ready"));
  EXPECT_EQ(station.Call("status")["laser"], "off");
}

TEST(Faults, ADeadLaserOrAStuckServoSpoilsTheSweepAndWaitsToBeCleared) {
  const RunningStation station;
  for (const auto& [cause, name] : {std::pair{"dead-laser", "laser_dead"}, {"stuck-servo", "servo_stuck"}}) {
    SetControllerFault(station, cause);
    const Json result = station.Call("sweep");
    EXPECT_EQ(result["cause"], "fault");
    EXPECT_THAT(result["reason"], HasSubstr(name));
    SetControllerFault(station, "none");
    EXPECT_THAT(ErrorOf([&] { station.Call("sweep"); }), HasSubstr(name));
    EXPECT_EQ(station.Call("clear")["state"], "ready");
  }
}

TEST(Faults, AControllerThatComesBackLeavesTheLaserOff) {
  const RunningStation station;
  auto swept = std::async([&] { return station.Call("sweep", {{"step_us", 0.25}}); });
  ASSERT_TRUE(Eventually([&] { return station.Lit(); }));
  SetControllerFault(station, "unplugged");
  EXPECT_THAT(swept.get()["reason"], HasSubstr("controller_lost"));
  EXPECT_EQ(station.Call("status")["laser"], "unconfirmed");
  SetControllerFault(station, "none");
  EXPECT_TRUE(station.Reaches("laser", "off"));
  EXPECT_TRUE(station.Reaches("state", "ready"));
  EXPECT_FALSE(station.Lit());
}

TEST(Faults, EachCameraFaultIsNamedAndEndsByItself) {
  const RunningStation station({{"safety", "{frame_timeout_s: 1}"}});
  for (const auto& [cause, name] : {std::pair{"unplugged", "camera_lost"},
                                    {"silent", "camera_frozen"},
                                    {"frozen", "camera_frozen"},
                                    {"lost-packets", "camera_packets"}}) {
    const auto frames = [&] { return station.Call("status")["cameras"]["right"]["frames"].get<int>(); };
    ASSERT_TRUE(Eventually([&, before = frames()] { return frames() > before + 20; }));
    SetCameraFault(station, "right", cause);
    EXPECT_TRUE(Eventually([&, fault = name] { return station.HasFault(fault); })) << cause;
    EXPECT_TRUE(station.Reaches("degraded", true)) << cause;
    SetCameraFault(station, "right", "none");
    EXPECT_TRUE(station.Reaches("faults", Json::array())) << cause;
  }
  SetCameraFault(station, "left", "unplugged");
  SetCameraFault(station, "right", "unplugged");
  EXPECT_TRUE(station.Reaches("state", "fault"));
  SetCameraFault(station, "left", "none");
  EXPECT_TRUE(station.Reaches("state", "ready"));
}

TEST(Faults, ACoveredCameraShowsAtOnceInALitRoomAndInASweepInTheDark) {
  for (const bool lit_room : {true, false}) {
    const RunningStation station({{"simulation", lit_room ? "{edge_samples: 5, room_light: 100}" : "{}"}});
    ASSERT_TRUE(Eventually([&] { return station.Call("status")["cameras"]["right"]["frames"] > 20; }));
    SetCameraFault(station, "right", "blacked-out");
    if (!lit_room) {
      EXPECT_EQ(station.Call("sweep", {{"step_us", 5}})["verdict"], "invalid");
    }
    EXPECT_TRUE(Eventually([&] { return station.HasFault("camera_dark"); }));
    SetCameraFault(station, "right", "none");
    if (!lit_room) station.Call("sweep", {{"step_us", 90}});
    EXPECT_TRUE(station.Reaches("degraded", false));
  }
}

TEST(Faults, TurningTheLampOffIsNoFaultThoughAnotherCameraStaysLit) {
  const RunningStation station({{"simulation", "{edge_samples: 5, room_light: 100}"},
                                {"cameras", "{left: {driver: sim}, right: {driver: sim}, arm1: {driver: sim_robot}}"}});
  const auto await_frames = [&](int count) {
    const auto frames = [&] {
      const Json cameras = station.Call("status")["cameras"];
      return std::min(cameras["left"]["frames"].get<int>(), cameras["right"]["frames"].get<int>());
    };
    return Eventually([&, wanted = frames() + count] { return frames() > wanted; });
  };
  ASSERT_TRUE(await_frames(20));
  station.Call("simulate", {{"room_light", 0}});
  ASSERT_TRUE(await_frames(50));
  EXPECT_TRUE(station.Reaches("faults", Json::array()));
}

TEST(Redundancy, OneCameraStillMeasuresButPassesOnlyWhereTheRecipeAllows) {
  RunningStation station;
  const Json stereo = station.Call("sweep");
  ASSERT_EQ(stereo["verdict"], "pass") << stereo;
  station.Signal(SIGTERM);
  station.Start();

  SetCameraFault(station, "right", "unplugged");
  const Json alone = station.Call("sweep");
  EXPECT_EQ(alone["cause"], "degraded") << alone;
  ASSERT_TRUE(alone["measurements"]["width"]["value"].is_number()) << alone;
  EXPECT_NEAR(alone["measurements"]["width"]["value"].get<double>(), kBlockWidthMm, 0.04);
  EXPECT_GT(alone["measurements"]["height"]["uncertainty"], stereo["measurements"]["height"]["uncertainty"]);

  station.Call("save_recipe", {{"text", ReadFile(station / "recipes/block.yaml") + "allow_degraded: true\n"}});
  for (const char* fault : {"unplugged", "frozen"}) {
    SetCameraFault(station, "right", "none");
    ASSERT_TRUE(station.Reaches("degraded", false));
    RpcClient client(station.socket());
    client.Call("subscribe", {{"events", {"progress"}}});
    client.on_event = [&](const Json& event) {
      if (event["frame"] == 3) SetCameraFault(station, "right", fault);
    };
    const Json result = client.Call("sweep");
    EXPECT_EQ(result["verdict"], "pass") << result;
    EXPECT_EQ(result["degraded"], true) << fault;
    EXPECT_NEAR(result["measurements"]["height"].value("value", 0.0), kBlockHeightMm, 0.02) << fault;
  }
}

TEST(Faults, AStoreThatCannotBeWrittenGivesNoVerdictUntilItCan) {
  RunningStation station;
  const auto limit_files = [&](rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    return ::prlimit(station.pid(), RLIMIT_FSIZE, &limit, nullptr);
  };
  auto swept = std::async([&] { return station.Call("sweep"); });
  ASSERT_TRUE(Eventually([&] { return station.Lit(); }));
  ASSERT_EQ(limit_files(1), 0);
  const Json result = swept.get();
  EXPECT_EQ(result["verdict"], "invalid");
  EXPECT_TRUE(station.Reaches("state", "fault"));
  EXPECT_TRUE(station.HasFault("store_damaged"));
  ASSERT_EQ(limit_files(RLIM_INFINITY), 0);
  ASSERT_TRUE(station.Reaches("state", "ready"));
  EXPECT_EQ(station.Call("results").at(0)["verdict"], "invalid");

  station.Signal(SIGTERM);
  WriteFile(station / "results.db", std::string(8192, 'x'));
  station.Start();
  EXPECT_TRUE(station.HasFault("store_damaged"));
  EXPECT_THAT(ErrorOf([&] { station.Call("sweep"); }), HasSubstr("store_damaged"));
  std::filesystem::rename(station / "results.db", station / "damaged.db");
  ASSERT_TRUE(station.Reaches("state", "ready"));
  EXPECT_EQ(station.Call("sweep", {{"step_us", 60}})["id"], 2);
}

}  // namespace
}  // namespace stria
