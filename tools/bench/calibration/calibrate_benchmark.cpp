// Times `stria pose`, `stria markers` and each `stria calibrate`, at the usual size and at ten times that.
//   calibrate_benchmark [FOLDER]    keeps the inputs in FOLDER, for the next run or for a profiler
#include <fmt/format.h>

#include "core/base/error.h"
#include "proto/base/text.h"
#include "tests/support/support.h"
#include "tools/bench/calibration/calibrate_inputs.h"
#include "tools/bench/commands/children_cpu.h"

namespace stria {
namespace {

struct TimedCommand {
  std::string name;       // Its words, up to any comma.
  std::string arguments;  // For the shell, in which $S is "usual" or one of `grown`, and $N is 1 or 10.
  std::vector<std::string> grown;
};

std::vector<TimedCommand> TimedCommands() {
  const std::vector<std::string> arm = {"frames", "pixels", "cameras", "markers"};
  const std::string board = " --board charuco:9x7:12:9:DICT_4X4_50 --out $OUT/rig.yaml";
  const auto repeated = [](const char* words) { return fmt::format("$(yes '{}' | head -n $N)", words); };
  return {
      {"pose", "arm-$S --robot arm-$S/robot.yaml", arm},
      {"pose, --only-moved",
       "arm-$S --robot arm-$S/robot.yaml --only-moved rail shoulder elbow roll pitch twist grip",
       {"frames"}},
      {"markers", "arm-$S/*/*.png --dictionary DICT_4X4_1000", {"frames", "pixels", "markers"}},
      {"markers, finding none", "arm-$S/*1/*.png --dictionary DICT_6X6_50", {"frames", "pixels"}},
      {"calibrate markers", "arm-$S --robot arm-$S/by-eye.yaml --out $OUT/robot.yaml", arm},
      {"calibrate board", "board-$S" + board, {"views", "pixels", "cameras"}},
      {"calibrate world", "board-$S --rig board-$S/rig.yaml" + board, {"views", "pixels", "cameras"}},
      {"calibrate conveyor", "belt-$S --rig belt-$S/rig.yaml --positions " + repeated("0 10 20") + board, {"views"}},
      {"calibrate plane",
       repeated("off1.png on1.png off2.png on2.png off3.png on3.png") + " --rig lone.yaml" + board,
       {"views"}},
      {"calibrate points", "table-$S.csv --out $OUT/rig.yaml", {"points", "cameras"}},
      {"calibrate piece", "wedge-$S --piece piece.yaml --out $OUT/rig.yaml", {"lines"}},
      {"calibrate laser", "gauge-$S --out $OUT/rig.yaml", {"lines"}},
      {"calibrate scale", "gauge-$S --length 25 --out $OUT/rig.yaml", {"lines"}},
      {"calibrate resize", "board-$S/rig.yaml --size 320x240 --out $OUT/rig.yaml", {"cameras"}},
      {"calibrate export", "board-$S/rig.yaml --format ros --out $OUT/$S", {"cameras"}},
      {"calibrate import", "$OUT/$S/*.yaml --out $OUT/rig.yaml", {"cameras"}},
  };
}

void PrintTimes(const std::filesystem::path& inputs) {
  if (!std::filesystem::exists(inputs)) MakeCalibrateInputs(inputs);
  const ScratchFolder out;
  const auto time_ms = [&](const TimedCommand& command, const std::string& size) {
    const std::string line = command.name.substr(0, command.name.find(',')) + " " + command.arguments;
    const double before_ms = ChildrenCpuMs();
    const Finished run =
        RunProgram({"env", "-C", inputs, "S=" + size, size == "usual" ? "N=1" : "N=10", "OUT=" + out.path().string(),
                    "sh", "-c", "exec \"$0\" " + line, BuildPath("bin/stria")});
    if (run.status != 0) throw Error("stria {}, where S={}: {}", line, size, run.err);
    return ChildrenCpuMs() - before_ms;
  };
  std::vector<std::vector<std::string>> rows = {{"Command", "Ten times the", "Usual (ms)", "Ten times (ms)", "Ratio"}};
  for (const TimedCommand& command : TimedCommands()) {
    const double usual_ms = std::min(time_ms(command, "usual"), time_ms(command, "usual"));
    for (const std::string& size : command.grown) {
      const double large_ms = time_ms(command, size);
      rows.push_back({command.name, size == "markers" ? "pixels and markers" : size, fmt::format("{:.0f}", usual_ms),
                      fmt::format("{:.0f}", large_ms), fmt::format("{:.1f}", large_ms / usual_ms)});
    }
  }
  fmt::print(
      "The usual size is 6 poses of an arm with 53 markers from three 720p cameras; and from two 640x480 cameras, 14\n"
      "views of a board, 3 of a belt or a stripe, 30 points or 30 lines. Times are CPU, over all threads.\n{}",
      TextTable(rows));
}

}  // namespace
}  // namespace stria

int main(int argc, char** argv) try {
  const stria::ScratchFolder scratch;
  stria::PrintTimes(argc > 1 ? std::filesystem::absolute(argv[1]) : scratch / "inputs");
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
