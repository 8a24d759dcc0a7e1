#include <sstream>

#include "daemon/main/setup.h"
#include "daemon/runtime/rpc_session.h"
#include "proto/base/files.h"
#include "proto/modbus/frame.h"
#include "tools/fuzzers/reader.h"

namespace stria {
namespace {

// Nothing in it listens or connects.
constexpr const char* kFuzzedStation = R"(format: stria-station/1
state: .
recipe: block
cameras: {left: {driver: sim, exposure_us: 8000}, right: {driver: sim, exposure_us: 8000}}
laser: {driver: sim}
sweep: {from_us: 1685, to_us: 1695, step_us: 10}
keep: {failed_frames_mb: 0}
safety: {frame_timeout_s: 60}
simulation: {frames_per_s: 2}
)";

// Only ever checked, as by `stria check`, which opens no device and no socket.
constexpr const char* kWiredStation = R"(format: stria-station/1
name: wired
cameras:
  left: {driver: aravis, address: 127.0.0.1, exposure_us: 4000, trigger: hardware}
  right: {driver: dc1394, guid: "0814436102631ad2"}
  arm1: {driver: sim_robot}
  arm2: {driver: sim_robot}
  arm3: {driver: sim_robot}
laser: {driver: maestro, port: port, servo_channel: 0, laser_channels: [1]}
sweep: {from_us: 1605, to_us: 1785, step_us: 6, slack_us: 20}
master: {recipe: block, every_h: 8, every_parts: 500}
exposure: {follow: true}
modbus: {listen: "127.0.0.1:1502", writers: [127.0.0.1], word_order: high-first}
web: {listen: "127.0.0.1:8080", hosts: [localhost], without_token: watch}
robot: {file: robot.yaml, rig: robot-rig.yaml}
mqtt: {host: localhost, tls: false, topic: a/b}
metrics: {listen: "127.0.0.1:9464"}
)";

constexpr const char* kConveyorStation = R"(format: stria-station/1
cameras: {left: {driver: sim}, right: {driver: sim}}
laser: {driver: pic, port: port, min_us: 1400, max_us: 2000}
conveyor: {direction: [0, -1, 0], position: plc, length_mm: 120}
)";

// The demo's rig, recipe and robot, beside `text` as the configuration.
DaemonSetup SetupOf(const std::string& text) {
  DaemonOptions options{.demo = true, .socket = "socket", .state = "state"};
  if (!std::filesystem::exists("state")) ReadSetup(options);
  Put("state/station.yaml", text);
  return ReadSetup(options);
}

// A simulated station with its services, whose loop runs only when it is told to.
class FuzzedStation {
 public:
  explicit FuzzedStation(DaemonSetup setup) : station_(std::move(setup.config), std::move(setup.files), setup.devices) {
    while (!station_.laser.tried() || !std::ranges::all_of(station_.cameras.all(), &CameraStatus::tried)) Pause();
    for (const ServiceStarter& start : setup.services) services_.push_back(start(station_));
  }

  ~FuzzedStation() {
    station_.laser.Close();
    station_.Join();
  }

  // As one connection with every right. Each answer must be JSON-RPC, and must not pass on a library's complaint about
  // a parameter that nobody checked.
  void Converse(const std::string& text) {
    RpcSession session(station_.hub, "fuzzer", Role::kEngineer, [] {});
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) session.Receive(line);
    for (int patience = 5; patience > 0 && session.unanswered() > 0; --patience) Pause();
    station_.loop.Post([this] { station_.loop.Stop(); });
    station_.loop.Run();
    while (const std::optional<std::string> answer = session.Next()) {
      const Json message = Json::parse(*answer);
      const bool leaks =
          answer->find("[json.exception.") != std::string::npos && text.find("json.exc") == std::string::npos;
      if (leaks || (message.is_array() ? message.at(0) : message).at("jsonrpc") != "2.0")
        throw std::logic_error(*answer);
    }
  }

 private:
  void Pause() {
    const Subscription due = station_.loop.At(Now() + std::chrono::milliseconds(1), [this] { station_.loop.Stop(); });
    station_.loop.Run();
  }

  Station station_;
  std::vector<std::unique_ptr<Service>> services_;
};

// As a thread's own it ends before any static object, which its threads may be using.
thread_local std::unique_ptr<FuzzedStation> fuzzed_station;

std::vector<std::string> StartStation() {
  std::filesystem::remove_all("state");
  fuzzed_station = std::make_unique<FuzzedStation>(SetupOf(kFuzzedStation));
  Json calls = Json::parse(R"({
    "status": {}, "start": {}, "clear": {}, "laser_on": {"number": 1}, "laser_off": {}, "servo": {"pulse_us": 1690},
    "subscribe": {"events": ["status", "profile", "inspection", "change"]},
    "sweep": {"part": "A", "from_us": 1690, "to_us": 1692, "step_us": 2, "inspect": true, "keep_frames": true},
    "end_scan": {}, "conveyor": {"position_mm": 1.5}, "stop": {}, "expose": {},
    "cloud": {"scan": 1, "format": "csv"}, "report": {"format": "txt"}, "recording": {"scan": 1, "index": 0},
    "results": {"after_id": 0, "part": "A", "since": "2027", "limit": 2, "newest": true, "brief": true},
    "documents": {"id": 1}, "changes": {"limit": 2}, "recipes": {}, "use_recipe": {"name": "block"}, "rig": {},
    "reload": {}, "simulate": {"part": "wedge", "pose": [1, 2, 3], "room_light": 0, "camera": "left", "fault": "none"},
    "calibration.start": {"board": "chessboard:9x6:25", "lasers": [1], "cameras": ["left", "right"], "attached": true},
    "calibration.next": {}, "calibration.status": {}, "calibration.cancel": {}})");
  calls["save_recipe"]["text"] = ReadFile("state/recipes/block.yaml");
  calls["save_rig"]["text"] = ReadFile("state/rig.yaml");
  std::vector<std::string> seeds = {
      R"([{"jsonrpc":"2.0","id":"a","method":"status"},{"jsonrpc":"2.0","method":"start"}])"};
  for (const auto& call : calls.items())
    seeds.push_back(JsonLine({{"jsonrpc", "2.0"}, {"id", 1}, {"method", call.key()}, {"params", call.value()}}) + '\n');
  return seeds;
}

void AnswerModbus(std::string bytes) {
  while (const auto request = TakeModbusRequest(bytes)) {
    request->malformed == ModbusException::kNone
        ? ModbusResponse(*request, std::vector<std::uint16_t>(request->read_count))
        : ModbusResponse(*request, request->malformed);
  }
}

}  // namespace

Readers StationReaders() {
  using namespace std::string_literals;
  return {{"socket", {StartStation, [](const std::string& text) { fuzzed_station->Converse(text); }}},
          {"station",
           {[] {
              return std::vector<std::string>{kFuzzedStation, kWiredStation, kConveyorStation};
            },
            SetupOf}},
          {"modbus",
           {[] {
              return std::vector{"\0\1\0\0\0\6\1\3\0\x64\0\x10"s, "\0\2\0\0\0\6\1\6\0\1\0\7"s,
                                 "\0\3\0\0\0\x0B\1\x10\0\0\0\2\4\0\3\0\1"s,
                                 "\0\4\0\0\0\x0D\1\x17\0\x64\0\2\0\0\0\1\2\0\2"s};
            },
            AnswerModbus}}};
}

}  // namespace stria
