#include "daemon/main/daemon.h"

#include <getopt.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <thread>

#include "daemon/main/setup.h"
#include "daemon/runtime/log.h"

namespace stria {
namespace {

using namespace std::chrono_literals;

constexpr int kDaemonFailed = 2;

constexpr const char* kUsage = R"(Runs a Stria inspection station. Talk to it with stria.

Usage: striad --config FILE [OPTIONS]
       striad --demo [OPTIONS]

  --config FILE       The station's configuration
  --demo              A simulated station, whose files are written to the state folder
  --check             Check the configuration, its rig and its recipes, and exit
  --socket PATH       Where to listen for stria
  --state DIR         Where to keep results
  --modbus HOST:PORT  Serve a PLC there
  --http HOST:PORT    Serve the web console there
  --help, --version

SIGHUP reloads the rig and the recipes. SIGTERM turns the laser off and exits.
)";

std::map<std::string, int> InheritedSockets() {
  std::map<std::string, int> sockets;
  char** names = nullptr;
  const int count = ::sd_listen_fds_with_names(1, &names);
  for (int i = 0; i < count; ++i) {
    sockets[names[i]] = SD_LISTEN_FDS_START + i;
    std::free(names[i]);
  }
  std::free(names);
  return sockets;
}

// Before any thread starts, so that all of them leave these signals to the descriptor.
int SignalDescriptor() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGQUIT, SIGHUP}) sigaddset(&signals, number);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return ::signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
}

void RunUntil(EventLoop& loop, Duration patience, const std::function<bool()>& reached) {
  const Subscription poll = loop.Every(5ms, [&, deadline = Now() + patience] {
    if (reached() || Now() > deadline) loop.Stop();
  });
  loop.Run();
}

// So that a PLC's answer does not queue behind image work. It needs LimitNICE or root, and is no loss without.
void HurryThisThread() { ::setpriority(PRIO_PROCESS, static_cast<id_t>(::gettid()), -10); }

// Each thread's heap keeps the pages of its greatest burst, as of bulky answers for many clients, unless it is trimmed.
Subscription KeepHeapTrimmed(Station& station) {
  return station.loop.Every(10s, [&station] { station.errands.Run([] { ::malloc_trim(0); }, {}); });
}

void Reload(Station& station) {
  try {
    station.library.Reload("SIGHUP");
  } catch (const std::exception& error) {
    LogError(fmt::format("nothing was reloaded: {}", error.what()));
  }
}

// The laser first. Then the scan gets a moment to store its verdict. A camera that has died can take seconds to
// close, and nobody waits for that.
void ShutDown(Station& station) {
  static std::atomic<bool> laser_closed = false;
  std::thread([] {
    std::this_thread::sleep_for(900ms);
    ::_exit(laser_closed ? 0 : kDaemonFailed);
  }).detach();
  station.control.Close();
  station.stopping.Emit();
  RunUntil(station.loop, 400ms, [&] { return station.control.settled(); });
  station.laser.Close();
  laser_closed = true;
  LogInfo("exiting");
  station.Join();
}

void Serve(DaemonSetup setup) {
  const int signals = SignalDescriptor();
  // Both locks come before any device is touched, so that a second daemon disturbs nothing.
  const LocalSocket socket(setup.socket);
  std::filesystem::create_directories(setup.config.state);
  const FileLock state_lock(setup.config.state / "striad.lock", setup.config.state);

  Station station(std::move(setup.config), std::move(setup.files), setup.devices);
  const Subscription trimming = KeepHeapTrimmed(station);
  bool exiting = false;
  const Subscription on_signal = station.loop.OnReadable(signals, [&] {
    for (signalfd_siginfo info{}; ::read(signals, &info, sizeof info) > 0;) {
      if (info.ssi_signo == SIGHUP) {
        Reload(station);
      } else if (!std::exchange(exiting, true)) {
        station.loop.Stop();
      }
    }
  });
  RunUntil(station.loop, 5s,
           [&] { return station.laser.tried() && std::ranges::all_of(station.cameras.all(), &CameraStatus::tried); });

  std::vector<std::unique_ptr<Service>> services;
  std::unique_ptr<StreamServer> server;
  std::exception_ptr failure;
  try {
    if (!exiting) {
      for (const ServiceStarter& start : setup.services) services.push_back(start(station));
      server = socket.Serve(station.loop, station.hub);
      LogInfo(fmt::format("{} is {}, on {}, with its state in {}", station.config.name, Name(station.control.state()),
                          setup.socket.path.string(), station.config.state.string()));
      HurryThisThread();
      station.loop.Run();
    }
    ShutDown(station);
  } catch (const std::exception&) {
    failure = std::current_exception();
    station.laser.Close();
    station.Join();
  }
  server.reset();
  while (!services.empty()) services.pop_back();
  if (failure) std::rethrow_exception(failure);
}

void Describe(const DaemonSetup& setup) {
  fmt::print("{}: valid; cameras: {}, rig: {}, recipes: {}\n", setup.config.file.string(), setup.config.cameras.size(),
             setup.files.rig ? "yes" : fmt::format("not yet at {}", setup.config.rig.string()),
             setup.files.recipes.size());
}

}  // namespace

int RunDaemon(int argc, char** argv) {
  DaemonOptions options;
  int demo = 0;
  int check = 0;
  int help = 0;
  int version = 0;
  const std::array<std::string*, 5> texts = {&options.config, &options.socket, &options.state, &options.modbus,
                                             &options.http};
  const option known[] = {{"config", required_argument, nullptr, 0}, {"socket", required_argument, nullptr, 0},
                          {"state", required_argument, nullptr, 0},  {"modbus", required_argument, nullptr, 0},
                          {"http", required_argument, nullptr, 0},   {"demo", no_argument, &demo, 1},
                          {"check", no_argument, &check, 1},         {"help", no_argument, &help, 1},
                          {"version", no_argument, &version, 1},     {}};
  int index = 0;
  int outcome = 0;
  while ((outcome = ::getopt_long(argc, argv, "", known, &index)) == 0) {
    if (index < std::ssize(texts)) *texts.at(index) = optarg;
  }
  if (help != 0 || version != 0) {
    std::fputs(help != 0 ? kUsage : "striad " STRIA_VERSION "\n", stdout);
    return 0;
  }
  options.demo = demo != 0;
  if (outcome != -1 || optind != argc || options.demo != options.config.empty()) {
    std::fputs(kUsage, stderr);
    return kDaemonFailed;
  }
  try {
    StartLog();
    options.inherited = InheritedSockets();
    DaemonSetup setup = ReadSetup(options);
    check != 0 ? Describe(setup) : Serve(std::move(setup));
  } catch (const std::exception& error) {
    fmt::print(stderr, "striad: {}\n", error.what());
    return kDaemonFailed;
  }
  return 0;
}

}  // namespace stria
