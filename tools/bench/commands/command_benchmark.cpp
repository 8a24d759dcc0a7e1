// Times `stria` commands and the console's requests, at the usual size and at ten times that.
//   command_benchmark [FOLDER]    keeps the inputs in FOLDER, for the next run or for a profiler
#include <fmt/format.h>

#include <fstream>
#include <sstream>
#include <thread>

#include "drivers/sim/stock.h"
#include "proto/base/files.h"
#include "proto/base/text.h"
#include "tests/daemon/station/running_station.h"
#include "tools/bench/commands/children_cpu.h"
#include "tools/bench/commands/inputs.h"

namespace stria {
namespace {

namespace fs = std::filesystem;

struct Cost {
  std::string work;
  std::string grows;
  double ms = 0.0;
  double peak_mb = 0.0;
};

double CpuMs(pid_t process) {
  clockid_t clock{};
  timespec time{};
  ::clock_getcpuclockid(process, &clock);
  ::clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec * 1'000'000'000 + time.tv_nsec) / 1e6;
}

double PeakMb(pid_t process) {
  const std::string status = ReadFile(fmt::format("/proc/{}/status", process));
  return std::stod(status.substr(status.find("VmHWM:") + 6)) / 1000.0;
}

// Each figure is the CPU time of the command and of the station together.
class CommandTimer {
 public:
  // Commands run in a scratch folder, where `given` is the inputs of this size and `usual` those of the usual one.
  CommandTimer(const fs::path& inputs, int scale) : scale_(scale) {
    fs::create_directory_symlink(inputs / std::to_string(scale), scratch_ / "given");
    fs::create_directory_symlink(inputs / "1", scratch_ / "usual");
  }

  std::vector<Cost> Run() {
    Time("--version", "-", "--version");
    TimeScans();
    TimeStore();
    TimeLiveView();
    return costs_;
  }

 private:
  void TimeScans() {
    for (const std::string more : {"lines", "pixels", "cameras"})
      Time("scan --recipe", more, "scan given/" + more + " --recipe given/block.yaml");
    Time("scan --overlay", "lines", "scan given/lines --overlay found");
    Time("scan CLOUD --recipe", "lines", "scan given/block.ply --recipe given/block.yaml");
    for (const std::string option : {"--json --points", "--cloud a.ply", "--cloud a.csv", "--mesh a.stl",
                                     "--height-map a.csv", "--height-map a.tif"})
      Time("scan CLOUD " + option, "lines", "scan given/block.ply " + option);
    Time("scan CLOUD --report a.html", "lines", "scan given/block.ply --recipe given/block.yaml --report a.html");
    Time("scan CLOUD, against CAD", "lines", "scan given/block.ply --recipe usual/cad.yaml");
    Time("scan CLOUD, against CAD", "triangles", "scan usual/block.ply --recipe given/cad.yaml");
    Time("check, of a text STL", "triangles", "check given/text-cad.yaml");
    Time("teach CLOUD", "lines", "teach given/block.ply --out taught.yaml");
    Time("scan CLOUD, against that", "lines", "scan given/block.ply --recipe taught.yaml");
    Time("verify sphere", "lines", "verify sphere given/sphere.ply --diameter 20 --limit 0.1");
    Time("verify flat", "lines", "verify flat given/block.ply --limit 0.5");
    Time("study --report", "results", "study given/readings.jsonl --report a.html");
  }

  void TimeStore() {
    fs::copy(scratch_ / "given/state", scratch_ / "state", fs::copy_options::recursive);
    const RunningStation station({{"state", scratch_ / "state"},
                                  {"rig", scratch_ / "usual/lines/rig.yaml"},
                                  {"recipe", ""},
                                  {"simulation", "{frames_per_s: 1}"},
                                  {"web", fmt::format("{{listen: '{}'}}", address_)}});
    for (const std::string words : {"status", "changes", "results", "results --part 7", "results --verdict scrap",
                                    "results --json", "results --csv", "results --stats"})
      Time(words, "results", words + " --socket " + station.socket(), station.pid());
    Fetch(station, "history, 200", "results", "history", {{"recipe", "block"}});
    Fetch(station, "history, 5,000", "results", "history", {{"recipe", "block"}, {"limit", 5000}});
    Fetch(station, "history, with no match", "results", "history", {{"part", "none"}});
    Fetch(station, "part", "lines", "part", {{"id", 1}});
    for (const std::string name : {"cloud.ply", "mesh.stl", "report.html"})
      Fetch(station, name, "lines", "file", {{"id", 1}, {"name", name}});
    Time("backup", "results", "backup a.backup --config " + (station / "station.yaml").string());
    Time("restore", "results", "restore a.backup --config new/station.yaml --state new/state --replace");
  }

  void TimeLiveView() {
    std::vector<std::string> cameras;
    for (const RigCamera& camera : StockRig({.cameras = 2 * scale_}).cameras)
      cameras.push_back(camera.name + ": {driver: sim}");
    const RunningStation station({{"cameras", fmt::format("{{{}}}", fmt::join(cameras, ", "))},
                                  {"simulation", fmt::format("{{cameras: {}, frames_per_s: 1}}", cameras.size())},
                                  {"web", fmt::format("{{listen: '{}'}}", address_)}});
    std::this_thread::sleep_for(std::chrono::seconds(2));  // For every camera's first frame.
    Fetch(station, "live", "cameras", "live", Json::object());
  }

  void Time(const std::string& work, const std::string& grows, const std::string& arguments, pid_t station = 0) {
    std::vector<std::string> words = {"env", "-C", scratch_.path(), "time", "-qf%M", "-opeak", BuildPath("bin/stria")};
    std::istringstream split(arguments);
    words.insert(words.end(), std::istream_iterator<std::string>(split), {});
    const auto spent_ms = [&] { return ChildrenCpuMs() + (station != 0 ? CpuMs(station) : 0.0); };
    const double before_ms = spent_ms();
    if (const Finished run = RunProgram(words); run.status > 1) throw Error("stria {}: {}", arguments, run.err);
    costs_.push_back({work, grows, spent_ms() - before_ms, std::stod(ReadFile(scratch_ / "peak")) / 1000.0});
  }

  void Fetch(const RunningStation& station, const std::string& work, const std::string& grows,
             const std::string& resource, const Json& params) {
    std::ofstream(fmt::format("/proc/{}/clear_refs", station.pid())) << 5;  // Forgets the peak so far.
    const double before_ms = CpuMs(station.pid());
    const Finished run = RunProgram({"curl", "-sS", "--fail-with-body", "--noproxy", "*", "-d", JsonLine(params),
                                     fmt::format("http://{}/data/{}", address_, resource)});
    if (run.status != 0) throw Error("{}: {}{}", work, run.err, run.out);
    costs_.push_back({"console: " + work, grows, CpuMs(station.pid()) - before_ms, PeakMb(station.pid())});
  }

  const int scale_;
  const ScratchFolder scratch_;
  const std::string address_ = fmt::format("127.0.0.1:{}", FreePort());
  std::vector<Cost> costs_;
};

void PrintCosts(const fs::path& inputs) {
  for (const int scale : {1, 10}) {
    if (!fs::exists(inputs / std::to_string(scale))) MakeCommandInputs(inputs / std::to_string(scale), scale);
  }
  const std::vector<Cost> usual = CommandTimer(inputs, 1).Run();
  const std::vector<Cost> large = CommandTimer(inputs, 10).Run();
  std::vector<std::vector<std::string>> rows = {
      {"Work", "Ten times the", "Usual (ms)", "Ten times (ms)", "Ratio", "Usual (MB)", "Ten times (MB)"}};
  const auto whole = [](double value) { return fmt::format("{:.0f}", value); };
  for (std::size_t i = 0; i < usual.size(); ++i) {
    rows.push_back({usual[i].work, usual[i].grows, whole(usual[i].ms), whole(large[i].ms),
                    fmt::format("{:.1f}", large[i].ms / usual[i].ms), whole(usual[i].peak_mb),
                    whole(large[i].peak_mb)});
  }
  fmt::print(
      "The usual size is 60 lines of two 640x480 cameras, 50,000 triangles, 5,000 stored results and 90 in a study.\n"
      "Times are CPU, the station's included. Memory is the command's peak, or for the console the station's.\n{}",
      TextTable(rows));
}

}  // namespace
}  // namespace stria

int main(int argc, char** argv) try {
  const stria::ScratchFolder scratch;
  stria::PrintCosts(argc > 1 ? std::filesystem::absolute(argv[1]) : scratch.path());
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
