// The socket and Modbus, at the usual size and at ten times that.
#include <atomic>
#include <deque>
#include <future>
#include <thread>

#include "core/base/statistics.h"
#include "drivers/sim/stock.h"
#include "proto/base/files.h"
#include "proto/modbus/register_map.h"
#include "proto/rig/rig_file.h"
#include "tools/bench/station/bench_plc.h"
#include "tools/bench/station/process_use.h"

namespace stria {
namespace {

using namespace std::chrono_literals;

struct Load {
  const char* name;
  int clients = 4;  // PLCs that poll every 10 ms, and as many subscribers to `points`.
  int lines = 40;
  int cameras = 2;
  double zoom = 1.0;  // Of each side of the picture.
  int frames_per_s = 60;
};

Rig RigFor(const Load& load) {
  Rig rig = StockRig({.cameras = load.cameras});
  for (RigCamera& camera : rig.cameras) {
    Lens& lens = camera.lens;
    for (int* side : {&lens.width, &lens.height}) *side = static_cast<int>(*side * load.zoom);
    for (double* px : {&lens.fx, &lens.fy, &lens.cx, &lens.cy}) *px *= load.zoom;
  }
  return rig;
}

// All on one thread, each in turn, so that the times are the server's and not those of the clients' own queue.
std::vector<double> PollEvery10Ms(int port, int count, const std::atomic<bool>& done) {
  std::deque<BenchPlc> plcs;
  while (std::ssize(plcs) < count) plcs.emplace_back(port);
  std::vector<double> replies_ms;
  while (!done) {
    const auto next = std::chrono::steady_clock::now() + 10ms;
    for (BenchPlc& plc : plcs) replies_ms.push_back(plc.Poll());
    std::this_thread::sleep_until(next);
  }
  return replies_ms;
}

// libmodbus's own server with nothing else to do: what this computer allows just now.
std::vector<double> PollBareServer(const std::atomic<bool>& done) {
  const int port = FreePort();
  modbus_t* server = modbus_new_tcp("127.0.0.1", port);
  int listening = modbus_tcp_listen(server, 1);
  auto polled = std::async(std::launch::async, PollEvery10Ms, port, 1, std::cref(done));
  modbus_tcp_accept(server, &listening);
  modbus_mapping_t* registers = modbus_mapping_new(0, 0, reg::kEnd, 0);
  std::uint8_t request[MODBUS_TCP_MAX_ADU_LENGTH];
  for (int size = 0; (size = modbus_receive(server, request)) > 0;) modbus_reply(server, request, size, registers);
  modbus_mapping_free(registers);
  modbus_free(server);
  return polled.get();
}

// Returns when the last frame was exposed.
double Watch(std::deque<RpcClient>& subscribers, int lines) {
  Json last;
  for (int line = 0; line < lines; ++line) {
    for (RpcClient& subscriber : subscribers) last = subscriber.NextEvent(60s).value();
  }
  return 1e3 * last.at("exposed_s").get<double>();
}

double CallMs(RpcClient& client, const char* method, int repeats) {
  std::vector<double> times_ms;
  while (std::ssize(times_ms) < repeats) {
    const double asked_ms = SteadyMs();
    client.Call(method);
    times_ms.push_back(SteadyMs() - asked_ms);
  }
  return Median(times_ms);
}

void Time(const Load& load) {
  const Rig rig = RigFor(load);
  std::string cameras;
  for (const RigCamera& camera : rig.cameras) cameras += fmt::format("{}: {{driver: sim}}, ", camera.name);
  const int port = FreePort();
  RunningStation station(
      {ModbusOn(port),
       {"keep", ""},
       {"cameras", "{" + cameras + "}"},
       {"sweep", fmt::format("{{from_us: 1605, to_us: 1785, step_us: {}}}", 180.0 / (load.lines - 1))},
       {"simulation", fmt::format("{{rig: rig.yaml, frames_per_s: {}}}", load.frames_per_s)}},
      false);
  WriteFile(station / "rig.yaml", RigText(rig));
  station.Start();
  RpcClient client(station.socket());
  std::deque<RpcClient> subscribers;
  while (std::ssize(subscribers) < load.clients) {
    subscribers.emplace_back(station.socket()).Call("subscribe", {{"events", {"points"}}});
  }
  std::atomic<bool> done = false;
  auto polled = std::async(std::launch::async, PollEvery10Ms, port, load.clients, std::cref(done));
  auto bare = std::async(std::launch::async, PollBareServer, std::cref(done));
  auto exposed_ms = std::async(std::launch::async, Watch, std::ref(subscribers), load.lines);
  const double used_ms = CpuMs(station.pid(), "capture");
  const Json result = client.Call("sweep");
  const double judged_ms = SteadyMs();
  const double cpu_ms = CpuMs(station.pid(), "capture") - used_ms;
  done = true;
  std::vector<double> replies_ms = polled.get();
  std::vector<double> bare_ms = bare.get();
  fmt::print("{:<14} {:>8.2f} {:>8.0f} {:>7.3f} {:>7.3f} {:>8.3f} {:>7.3f} {:>7.1f} {:>8.1f}  {}\n", load.name,
             cpu_ms / load.lines, judged_ms - exposed_ms.get(), Median(replies_ms), Quantile(replies_ms, 0.99),
             Quantile(bare_ms, 0.99), CallMs(client, "status", 200), CallMs(client, "cloud", 3),
             CallMs(client, "snapshot", 3), result.value("verdict", ""));
}

}  // namespace
}  // namespace stria

int main() {
  fmt::print("Usual: 4 PLCs and 4 subscribers to points, 40 lines, two 640x480 cameras. All in ms.\n");
  fmt::print("{:<14} {:>8} {:>8} {:>7} {:>7} {:>8} {:>7} {:>7} {:>8}\n", "", "CPU/line", "verdict", "Modbus", "99%",
             "bare 99%", "status", "cloud", "snapshot");
  for (const stria::Load& load : {stria::Load{.name = "Usual"},
                                  {.name = "40 + 40 clients", .clients = 40},
                                  {.name = "400 lines", .lines = 400},
                                  {.name = "20 cameras", .cameras = 20, .frames_per_s = 15},
                                  {.name = "2048x1536", .zoom = 3.2, .frames_per_s = 15}}) {
    stria::Time(load);
  }
}
