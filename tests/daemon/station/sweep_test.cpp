#include <gmock/gmock.h>

#include <csignal>
#include <future>
#include <thread>

#include "drivers/sim/stock.h"
#include "proto/base/files.h"
#include "tests/daemon/station/running_station.h"

namespace stria {
namespace {

using testing::HasSubstr;

Json LastLine(const std::string& out) { return Json::parse(out.substr(out.rfind('\n', out.size() - 2) + 1)); }

TEST(Sweep, MeasuresTheBlockWithCamerasOutOfPhaseAndReplaysToTheSameNumbers) {
  const RunningStation station;
  const Finished live =
      station.Stria({"record", station / "part", "--step", "8", "--json", "--cloud", station / "a.ply"});
  ASSERT_EQ(live.status, 0) << live.out << live.err;
  const Json measured = LastLine(live.out)["measurements"];
  EXPECT_NEAR(measured["width"]["value"].get<double>(), kBlockWidthMm, 0.025);
  EXPECT_NEAR(measured["height"]["value"].get<double>(), kBlockHeightMm, 0.005);
  EXPECT_FALSE(station.Lit());

  const Finished replay = RunStria(
      {"scan", station / "part", "--recipe", station / "part/recipe.yaml", "--json", "--cloud", station / "b.ply"});
  ASSERT_EQ(replay.status, 0) << replay.err;
  EXPECT_EQ(LastLine(replay.out)["measurements"], measured);
  EXPECT_TRUE(ReadFile(station / "a.ply") == ReadFile(station / "b.ply"));
}

TEST(Sweep, AlternatesDirectionAndPublishesProfilesInOrder) {
  const RunningStation station;
  RpcClient client(station.socket());
  client.Call("subscribe", {{"events", {"profile"}}});
  std::vector<int> frames;
  client.on_event = [&](const Json& event) { frames.push_back(event["frame"]); };
  std::vector<double> ends_us;
  for (int sweep = 0; sweep < 2; ++sweep) {
    client.Call("sweep", {{"from_us", 1650}, {"to_us", 1740}, {"step_us", 30}, {"inspect", false}});
    ends_us.push_back(client.Call("status")["servo_us"]);
  }
  EXPECT_THAT(ends_us, testing::UnorderedElementsAre(1650, 1740));
  EXPECT_THAT(frames, testing::ElementsAre(1, 2, 3, 4, 1, 2, 3, 4));
  EXPECT_THAT(client.Call("results"), testing::IsEmpty());
}

TEST(Sweep, ABadPartIsStoredAndItsFramesAreKeptWithinTheQuota) {
  const RunningStation station({{"keep", "{failed_frames_mb: 3.5}"}, {"simulation", "{part: bad-block}"}});
  std::filesystem::create_directories(station / "failed/0");
  WriteFile(station / "failed/0/old", std::string(3'400'000, 'x'));
  const Finished swept =
      station.Stria({"sweep", "--part", "A 17", "--step", "20", "--json", "--report", station / "a.html"});
  EXPECT_EQ(swept.status, 1);
  EXPECT_THAT(ReadFile(station / "a.html"), HasSubstr("A 17"));
  EXPECT_THAT(LastLine(swept.out)["verdict"], testing::AnyOf("scrap", "rework"));
  EXPECT_EQ(station.Call("results", {{"part", "A 17"}}), Json::array({LastLine(swept.out)}));
  EXPECT_EQ(station.Call("documents", {{"id", 1}})["recipe"], ReadFile(station / "recipes/block.yaml"));

  ASSERT_TRUE(Eventually([&] { return !std::filesystem::exists(station / "failed/0"); }));
  const Finished replay =
      RunStria({"scan", station / "failed/1", "--recipe", station / "failed/1/recipe.yaml", "--json"});
  ASSERT_EQ(replay.status, 1) << replay.err;
  EXPECT_EQ(LastLine(replay.out)["measurements"], LastLine(swept.out)["measurements"]);
}

TEST(Sweep, StopSpoilsItAndTheStationStaysStoppedOverARestart) {
  RunningStation station;
  auto swept = std::async([&] { return station.Call("sweep", {{"step_us", 0.25}}); });
  ASSERT_TRUE(Eventually([&] { return station.Lit(); }));
  EXPECT_THAT(ErrorOf([&] { station.Call("sweep"); }), HasSubstr("under way"));
  EXPECT_EQ(station.Call("stop")["state"], "stopped");
  const Json result = swept.get();
  EXPECT_EQ(result["verdict"], "invalid");
  EXPECT_EQ(result["cause"], "stopped");
  EXPECT_TRUE(result["measurements"]["width"]["value"].is_null());
  EXPECT_FALSE(station.Lit());
  station.Signal(SIGTERM);
  station.Start();
  EXPECT_THAT(station.Stria({"sweep"}).err, HasSubstr("stria start"));
  EXPECT_EQ(station.Call("start")["state"], "ready");
  EXPECT_THAT(station.Stria({"sweep", "--from", "900"}).err, HasSubstr("leaves the servo's travel"));
}

TEST(Sweep, OneThatTheDaemonDidNotFinishIsStoredAsInvalid) {
  RunningStation station;
  for (const int signal : {SIGTERM, SIGKILL}) {
    auto swept = std::async([&] { return station.Stria({"sweep", "--step", "0.25"}); });
    ASSERT_TRUE(Eventually([&] { return station.Lit(); }));
    station.Signal(signal);
    EXPECT_NE(swept.get().status, 0);
    station.Start();
    EXPECT_EQ(station.Call("status")["state"], "ready");
  }
  const Json results = station.Call("results");
  ASSERT_EQ(results.size(), 2U);
  for (const Json& result : results) EXPECT_EQ(result["cause"], "restart") << result;
}

TEST(Sweep, NothingPassesUntilTheMasterPartDoes) {
  RunningStation station({{"master", "{recipe: block, every_parts: 1}"}});
  const Json quick = {{"step_us", 15}};
  EXPECT_EQ(station.Call("sweep", quick)["cause"], "master_due");
  EXPECT_EQ(station.Call("sweep", {{"step_us", 15}, {"master", true}})["verdict"], "pass");
  station.Signal(SIGTERM);
  station.Start();
  EXPECT_FALSE(station.HasFault("master_due"));
  EXPECT_EQ(station.Call("sweep", quick)["verdict"], "pass");
  EXPECT_TRUE(station.HasFault("master_due"));
}

TEST(Sweep, ExposureFindsItsWayFromFarTooDimAndSurvivesARestart) {
  RunningStation station(
      {{"cameras", "{left: {driver: sim, exposure_us: 500}, right: {driver: sim, exposure_us: 25000}}"},
       {"sweep", "{from_us: 1630, to_us: 1750, step_us: 24}"}});
  const Json found = station.Call("expose");
  EXPECT_EQ(found["settled"], true);
  for (const char* camera : {"left", "right"}) {
    EXPECT_THAT(found["exposure_us"][camera].get<double>(), testing::AllOf(testing::Gt(4000), testing::Lt(16000)));
  }
  station.Signal(SIGTERM);
  station.Start();
  EXPECT_EQ(station.Call("status")["cameras"]["left"]["exposure_us"], found["exposure_us"]["left"]);
}

TEST(Conveyor, AFixedLaserMeasuresAPartCarriedAtAKnownSpeedOrByAnEncoder) {
  for (const char* position : {"speed, speed_mm_per_s: 9", "trigger, mm_per_frame: 0.3"}) {
    const RunningStation station(
        {{"sweep", ""},
         {"simulation", "{in_phase: true}"},
         {"conveyor", fmt::format("{{direction: [0, -1, 0], position: {}, length_mm: 20}}", position)}});
    station.Call("simulate", {{"conveyor", {{"shift_mm", {0, 12, 0}}, {"mm_per_s", {0, -9, 0}}}}});
    const Json result = station.Call("sweep", {{"keep_frames", true}});
    ASSERT_TRUE(result["measurements"]["width"]["value"].is_number()) << result;
    EXPECT_NEAR(result["measurements"]["width"]["value"].get<double>(), kBlockWidthMm, 0.04);
    const Json first = station.Call("recording", {{"index", 0}});
    const Json last = station.Call("recording", {{"index", result["profiles"].get<int>() - 1}});
    EXPECT_NEAR(last["shift_mm"][1].get<double>() - first["shift_mm"][1].get<double>(),
                -9 * (last["time_s"].get<double>() - first["time_s"].get<double>()), 1e-3);
    EXPECT_LE(last["shift_mm"][1].get<double>(), -20);
  }
}

TEST(Conveyor, APartThatWentByWhileFramesWereLostDoesNotPass) {
  const RunningStation station(
      {{"sweep", ""},
       {"simulation", "{in_phase: true, frames_per_s: 10}"},
       {"conveyor", "{direction: [0, -1, 0], position: trigger, mm_per_frame: 1, length_mm: 20}"}});
  station.Call("save_recipe", {{"text", R"({format: stria-recipe/1, name: block,
      features: {left: {fit: edge, region: {min: [-4, 34, 18], max: [4, 46, 22]}},
                 right: {fit: edge, region: {min: [45.6, 34, 18], max: [53.6, 46, 22]}}},
      measurements: {width: {distance: [left, right], nominal: 49.5, tolerance: 0.6}}})"}});
  station.Call("simulate", {{"conveyor", {{"shift_mm", {0, 12, 0}}, {"mm_per_s", {0, -10, 0}}}}});
  RpcClient client(station.socket());
  client.Call("subscribe", {{"events", {"progress"}}});
  client.on_event = [&](const Json& event) {
    if (event["frame"] != 2) return;
    ::kill(station.pid(), SIGSTOP);
    std::this_thread::sleep_for(std::chrono::milliseconds(700));
    ::kill(station.pid(), SIGCONT);
  };
  // It is asked for while the cameras are still checking the laser, and must wait for them.
  RpcClient(station.socket()).Call("laser_on");
  const Json result = client.Call("sweep");
  EXPECT_EQ(result["verdict"], "invalid");
  EXPECT_THAT(result.value("reason", ""), HasSubstr("frames were lost")) << result;
  EXPECT_TRUE(Eventually([&] { return ReadFile(station / "log").find("has lost") != std::string::npos; }));
}

}  // namespace
}  // namespace stria
