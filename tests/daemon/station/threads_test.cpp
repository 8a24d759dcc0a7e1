// Stories that between them reach every thread and service of the daemon, several at a time. RunningStation
// fails the test if ThreadSanitizer has reported anything.
#include <atomic>
#include <future>

#include "tests/daemon/reporting/support.h"

namespace stria {
namespace {

// Does something over and over on another thread, and at least once more after it is told to end.
class Meanwhile {
 public:
  explicit Meanwhile(std::function<void()> action)
      : repeating_(std::async(std::launch::async, [this, action = std::move(action)] {
          for (; !ended_; std::this_thread::sleep_for(std::chrono::milliseconds(100))) action();
          action();
        })) {}
  ~Meanwhile() {
    ended_ = true;
    EXPECT_NO_THROW(repeating_.get());
  }

 private:
  std::atomic<bool> ended_ = false;
  std::future<void> repeating_;
};

std::string ListenOn(int port) { return fmt::format("{{listen: {}}}", port); }

bool Fetches(int port, const std::string& path, std::vector<std::string> words = {"-d", "{}"}) {
  words.insert(words.begin(), {"curl", "-sf", "--noproxy", "*", fmt::format("http://127.0.0.1:{}/{}", port, path)});
  return RunProgram(words).status == 0;
}

bool Modbus(int port, std::vector<std::string> words) {
  words.insert(words.begin(), {"mbpoll", "-1", "-0", "-o", "10", "-p", std::to_string(port)});
  return RunProgram(words).status == 0;
}

TEST(WholeDaemon, InspectsWhileEveryKindOfClientReads) {
  const int modbus = FreePort();
  const int web = FreePort();
  const int metrics = FreePort();
  const int mqtt = FreePort();
  RunningStation station({{"modbus", ListenOn(modbus)},
                          {"web", ListenOn(web)},
                          {"metrics", ListenOn(metrics)},
                          {"mqtt", fmt::format("{{host: 127.0.0.1, port: {}, tls: false}}", mqtt)},
                          {"keep", ""},
                          {"master", "{recipe: block, every_parts: 100}"},
                          {"sweep", "{from_us: 1635, to_us: 1755, step_us: 30}"},
                          {"simulation", "{frames_per_s: 15}"}},
                         false);
  const Background broker({"/usr/sbin/mosquitto", "-v", "-p", std::to_string(mqtt)}, station / "broker.log");
  station.Start();
  RpcClient subscriber(station.socket());
  subscriber.Call("subscribe", {{"events", {"points", "progress", "status", "inspection"}}});
  station.Call("sweep");
  {
    const Meanwhile browser([&] {
      for (const char* path : {"data/live", "data/part", "data/history"}) EXPECT_TRUE(Fetches(web, path)) << path;
      EXPECT_TRUE(Fetches(metrics, "metrics", {}));
    });
    const Meanwhile client([&] {
      for (const char* method : {"cloud", "report", "results", "changes", "reload"}) station.Call(method);
    });
    EXPECT_TRUE(Modbus(modbus, {"-r", "0", "127.0.0.1", "3", "1"}));
    EXPECT_TRUE(
        Eventually([&] { return station.Call("results").size() == 2 && station.Call("status")["state"] == "ready"; }));
    station.Call("sweep", {{"keep_frames", true}});
    EXPECT_EQ(station.Call("recording", {{"index", 1}})["images"].size(), 2U);
  }
  EXPECT_TRUE(Eventually([&] { return std::filesystem::exists(station / "failed/3"); }));
  EXPECT_TRUE(Eventually([&] { return ReadFile(station / "broker.log").find("/inspection") != std::string::npos; }));
}

TEST(WholeDaemon, TracksTheRobotWhileDevicesComeAndGoAndACalibrationBegins) {
  const RunningStation station(
      {{"cameras",
        "{left: {driver: sim}, right: {driver: sim}, arm1: {driver: sim_robot}, arm2: {driver: sim_robot}, "
        "arm3: {driver: sim_robot}}"},
       {"robot", "{file: robot.yaml, rig: robot-rig.yaml}"},
       {"simulation", "{frames_per_s: 10, edge_samples: 5}"}});
  const Meanwhile client([&] { EXPECT_TRUE(station.Call("joints").contains("joints")); });
  auto swept = std::async(std::launch::async, [&] { return station.Call("sweep", {{"step_us", 1}}); });
  ASSERT_TRUE(Eventually([&] { return station.Lit(); }));
  station.Call("simulate", {{"camera", "right"}, {"fault", "unplugged"}, {"controller_fault", "unplugged"}});
  EXPECT_EQ(swept.get()["verdict"], "invalid");
  ASSERT_TRUE(Eventually([&] { return station.HasFault("camera_lost"); }));
  station.Call("simulate", {{"camera", "right"}, {"fault", "none"}, {"controller_fault", "none"}});
  ASSERT_TRUE(station.Reaches("faults", Json::array()));
  ASSERT_TRUE(station.Reaches("laser", "off"));
  EXPECT_EQ(station.Call("snapshot")["images"].size(), 5U);
  station.Call("calibration.start");
  EXPECT_TRUE(Eventually([&] { return station.Call("calibration.status")["cameras"]["left"]["sees_board"] == true; }));
}

}  // namespace
}  // namespace stria
