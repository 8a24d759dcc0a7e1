#include "tools/bench/station/process_use.h"

#include <fmt/format.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <string>

namespace stria {

double SteadyMs() {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double CpuMs(pid_t process, std::string_view but) {
  double total_ns = 0.0;
  for (const auto& thread : std::filesystem::directory_iterator(fmt::format("/proc/{}/task", process))) {
    std::string name;
    double ns = 0.0;
    std::ifstream(thread.path() / "comm") >> name;
    std::ifstream(thread.path() / "schedstat") >> ns;
    if (name != but) total_ns += ns;
  }
  return total_ns / 1e6;
}

double PeakMb(pid_t process) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string word; status >> word && word != "VmHWM:";) continue;
  double kib = 0.0;
  status >> kib;
  return kib * 1024 / 1e6;
}

}  // namespace stria
