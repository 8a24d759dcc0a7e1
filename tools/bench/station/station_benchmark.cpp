// The real daemon's latency, allocations, memory and idle cost, from where its clients stand.
#include <fmt/format.h>

#include <csignal>
#include <cstdlib>
#include <future>
#include <thread>

#include "core/base/statistics.h"
#include "proto/base/files.h"
#include "tools/bench/station/bench_plc.h"
#include "tools/bench/station/process_use.h"

namespace stria {
namespace {

using namespace std::chrono_literals;

constexpr int kLines = 100;
const RunningStation::Section kHundredLines = {"sweep", "{from_us: 1605, to_us: 1783.2, step_us: 1.8}"};
const RunningStation::Section kDefaultKeep = {"keep", ""};

void PrintRow(const std::string& what, const std::string& figure, const char* target) {
  fmt::print("{:<58} {:<42} {}\n", what, figure, target);
}

double ExposedMs(const Json& profile) { return 1e3 * profile.at("exposed_s").get<double>(); }

void TimeVerdicts(const char* what, const RunningStation& station, int port) {
  RpcClient watcher(station.socket());
  watcher.Call("subscribe", {{"events", {"profile"}}});
  BenchPlc plc(port);
  std::vector<double> waits_ms;
  for (int sweep = 0; sweep < 5; ++sweep) {
    auto read_ms = std::async(std::launch::async, [&] { return plc.Sweep(); });
    Json last;
    for (int line = 0; line < kLines; ++line) last = watcher.NextEvent(30s).value();
    waits_ms.push_back(read_ms.get() - ExposedMs(last));
  }
  PrintRow(fmt::format("Last of {} lines to the PLC's verdict, {}", kLines, what),
           fmt::format("median {:.1f} ms, worst of 5 {:.1f}", Median(waits_ms), Quantile(waits_ms, 1.0)), "30 ms");
}

void TimeRest(const RunningStation& station) {
  station.Call("stop");
  std::this_thread::sleep_for(1s);
  const double began_ms = SteadyMs();
  const double used_ms = CpuMs(station.pid());
  std::this_thread::sleep_for(5s);
  PrintRow("Stopped, with both cameras streaming",
           fmt::format("{:.2f}% of a core", 100 * (CpuMs(station.pid()) - used_ms) / (SteadyMs() - began_ms)), "1%");
}

void TimeProfiles(const RunningStation& station) {
  RpcClient client(station.socket());
  client.Call("subscribe", {{"events", {"profile"}}});
  std::vector<double> ages_ms;
  client.on_event = [&](const Json& profile) { ages_ms.push_back(SteadyMs() - ExposedMs(profile)); };
  while (ages_ms.size() < 1000) client.Call("sweep");
  PrintRow(fmt::format("Frame to a subscriber's profile, {} of them", ages_ms.size()),
           fmt::format("median {:.2f} ms, 99% {:.2f}, worst {:.2f}", Median(ages_ms), Quantile(ages_ms, 0.99),
                       Quantile(ages_ms, 1.0)),
           "2 ms at 99%");
}

std::int64_t AllocationsOf(const RunningStation& station) {
  const std::string before = ReadFile(station / "log");
  ::kill(station.pid(), SIGUSR1);
  std::string log;
  if (!Eventually([&] { return (log = ReadFile(station / "log")).find('#', before.size()) != std::string::npos; })) {
    throw Error("the allocation probe is silent");
  }
  return std::stoll(log.substr(log.rfind('#') + 1));
}

// Over the middle of sweeps, in the whole process. A message for a client is built on the heap, so none listens.
void CountAllocations(const RunningStation& station, double sweep_s) {
  const std::chrono::duration<double> tenth(sweep_s / 10);
  std::vector<std::int64_t> counts;
  for (int sweep = 0; sweep < 4; ++sweep) {
    auto swept = std::async(std::launch::async, [&] { return station.Call("sweep"); });
    std::this_thread::sleep_for(tenth);
    const std::int64_t before = AllocationsOf(station);
    std::this_thread::sleep_for(7 * tenth);
    counts.push_back(AllocationsOf(station) - before);
    if (swept.get().at("verdict") != "pass") throw Error("the replayed block did not pass");
  }
  PrintRow("Allocations over about 70 lines, in each of 4 warm sweeps", fmt::format("{}", fmt::join(counts, ", ")),
           "0");
}

void Run() {
  PrintRow("Two 640x480 cameras", "Measured", "Target");
  const ScratchFolder folder;
  const std::string recording = folder / "block";
  const int port = FreePort();
  {
    const RunningStation station({kHundredLines, kDefaultKeep, ModbusOn(port)});
    TimeVerdicts("free cameras", station, port);
    PrintRow("Most memory in those sweeps, with the simulator's", fmt::format("{:.0f} MB", PeakMb(station.pid())),
             "200 MB");
    TimeRest(station);
  }
  {
    const RunningStation station({kHundredLines, kDefaultKeep, ModbusOn(port), {"simulation", "{in_phase: true}"}});
    TimeVerdicts("in phase", station, port);
    if (const Finished made = station.Stria({"record", recording}); made.status != 0) throw Error("{}", made.err);
  }
  // Replayed from memory, since the simulator renders and allocates on the cameras' threads.
  const std::string camera = fmt::format("{{driver: replay, recording: {}, frames_per_s: 60}}", recording);
  RunningStation station({kHundredLines,
                          kDefaultKeep,
                          {"cameras", fmt::format("{{left: {0}, right: {0}}}", camera)},
                          {"laser", fmt::format("{{driver: replay, recording: {}}}", recording)}},
                         false);
  ::setenv("LD_PRELOAD", BuildPath("lib/liballocation_probe.so").c_str(), 1);
  station.Start();
  ::unsetenv("LD_PRELOAD");
  station.Call("sweep");
  TimeProfiles(station);
  CountAllocations(station, kLines / 60.0);
}

}  // namespace
}  // namespace stria

int main() { stria::Run(); }
