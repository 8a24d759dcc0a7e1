// How soon a client of the real daemon hears of each fault, on the simulated station.
#include <csignal>
#include <future>
#include <thread>

#include "tests/daemon/station/running_station.h"
#include "tools/bench/station/process_use.h"

namespace stria {
namespace {

using namespace std::chrono_literals;

// From a fault in mid-sweep until a client hears of it.
void TimeFault(const Json& fault) {
  RunningStation station({{"safety", ""}});
  RpcClient watcher(station.socket());
  watcher.Call("subscribe", {{"events", {"fault"}}});
  auto swept = std::async([&] { return ErrorOf([&] { station.Call("sweep", {{"step_us", 1}}); }); });
  if (!Eventually([&] { return station.Lit(); })) throw Error("the laser stays dark");
  std::this_thread::sleep_for(500ms);
  const double began_ms = SteadyMs();
  station.Call("simulate", fault);
  const auto event = watcher.NextEvent(10s);
  const double noticed_ms = SteadyMs() - began_ms;
  const double signalled_ms = SteadyMs();
  station.Signal(SIGTERM);
  fmt::print("{:<14} {:<16} after {:4.0f} ms; SIGTERM to exit {:3.0f} ms\n", fault.back().get<std::string>(),
             event ? event->value("name", "") : "NOT NOTICED", noticed_ms, SteadyMs() - signalled_ms);
}

}  // namespace
}  // namespace stria

int main() {
  for (const char* fault : {"unplugged", "silent", "frozen", "blacked-out", "lost-packets"}) {
    stria::TimeFault({{"camera", "right"}, {"fault", fault}});
  }
  for (const char* fault : {"unplugged", "dead-laser", "stuck-servo"}) stria::TimeFault({{"controller_fault", fault}});
}
