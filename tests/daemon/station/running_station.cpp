#include "tests/daemon/station/running_station.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <thread>

#include "proto/base/files.h"

namespace stria {

using namespace std::chrono_literals;

bool Eventually(const std::function<bool()>& reached) {
  for (const auto deadline = std::chrono::steady_clock::now() + 2min; std::chrono::steady_clock::now() < deadline;) {
    if (reached()) return true;
    std::this_thread::sleep_for(20ms);
  }
  return false;
}

int FreePort() {
  const int probe = ::socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  auto* any = reinterpret_cast<sockaddr*>(&address);
  if (::bind(probe, any, size) != 0 || ::getsockname(probe, any, &size) != 0) throw Error("no port is free");
  ::close(probe);
  return ntohs(address.sin_port);
}

RunningStation::RunningStation(std::initializer_list<Section> sections, bool start) {
  const Finished prepared = RunProgram({BuildPath("bin/striad"), "--demo", "--check", "--state", folder_.path()});
  if (prepared.status != 0) throw Error("striad --demo --check: {}", prepared.err);
  std::map<std::string, std::string> all = sections;
  all.insert({{"format", "stria-station/1"},
              {"state", "."},
              {"socket", "{path: socket}"},
              {"recipe", "block"},
              {"cameras", "{left: {driver: sim, exposure_us: 8000}, right: {driver: sim, exposure_us: 8000}}"},
              {"laser", "{driver: sim}"},
              {"sweep", "{from_us: 1605, to_us: 1785, step_us: 10}"},
              {"keep", "{failed_frames_mb: 0}"},
              // A busy test machine must not pass for a frozen camera.
              {"safety", "{frame_timeout_s: 60, scan_s: 600}"}});
  std::string text;
  for (const auto& [key, value] : all) text += value.empty() ? "" : fmt::format("{}: {}\n", key, value);
  WriteFile(folder_ / "station.yaml", text);
  if (start) Start();
}

RunningStation::~RunningStation() {
  if (pid_ != 0) {
    // 2 is a machine too busy to close the laser's controller in time. That can hide a sanitizer's status.
    const int status = Signal(SIGTERM);
    EXPECT_TRUE(status == 0 || status == 2) << status;
    EXPECT_EQ(ReadFile(folder_ / "log").find("ThreadSanitizer"), std::string::npos);
  }
  if (testing::Test::HasFailure() && std::filesystem::exists(folder_ / "log"))
    fmt::print("{}", ReadFile(folder_ / "log"));
}

void RunningStation::Start() {
  const std::string program = BuildPath("bin/striad");
  const std::string config = folder_ / "station.yaml";
  const std::string log = folder_ / "log";
  pid_ = ::fork();
  if (pid_ == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::dup2(::open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), STDERR_FILENO);
    ::execl(program.c_str(), "striad", "--config", config.c_str(), nullptr);
    ::_exit(127);
  }
  const bool up = Eventually([&] {
    if (::waitpid(pid_, nullptr, WNOHANG) != 0) {
      pid_ = 0;
      throw Error("striad ended: {}", ReadFile(log));
    }
    try {
      // On a busy machine the daemon answers before a slow camera has opened.
      const Json status = Call("status");
      const Json cameras = status.value("cameras", Json::object());
      return !status.at("faults").empty() ||
             std::ranges::all_of(cameras, [](const Json& camera) { return camera.at("online") == true; });
    } catch (const NoDaemon&) {
      return false;
    }
  });
  if (!up) throw Error("striad does not answer");
}

int RunningStation::Signal(int number) {
  int status = 0;
  ::kill(pid_, number);
  ::waitpid(std::exchange(pid_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

Json RunningStation::Call(const std::string& method, const Json& params) const {
  return RpcClient(socket()).Call(method, params, 10min);
}

Finished RunningStation::Stria(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), {"--socket", socket()});
  return RunStria(std::move(arguments));
}

bool RunningStation::Reaches(const std::string& key, const Json& value) const {
  return Eventually([&] { return Call("status").at(key) == value; });
}

bool RunningStation::HasFault(const std::string& name) const {
  return std::ranges::any_of(Call("status").at("faults"), [&](const Json& fault) { return fault["name"] == name; });
}

bool RunningStation::Lit() const { return Call("simulate").at("lit_lasers") != 0; }

}  // namespace stria
