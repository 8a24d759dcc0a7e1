#include <fmt/format.h>

#include <charconv>
#include <fstream>

#include "proto/base/files.h"
#include "proto/base/json_text.h"
#include "proto/base/text.h"
#include "proto/report/study_report.h"
#include "proto/rpc/client.h"
#include "tools/cli/command.h"

namespace stria {
namespace {

constexpr int kMaxRepeats = 1000;
constexpr std::size_t kMaxReadingsBytes = std::size_t{256} << 20;

struct StudyArguments {
  std::string log;
  std::optional<int> repeat;
  std::string part;
  std::string appraiser;
  std::vector<std::string> true_values;
  std::string report;
};

std::vector<Json> ReadInspections(const std::string& path) {
  std::vector<Json> inspections;
  ReadJsonLines(path, kMaxReadingsBytes, [&](const Json& message) {
    if (message.value("type", Json()) == "inspection") inspections.push_back(StudiedPart(message));
  });
  if (inspections.empty()) throw Error("{}: holds no inspections, as 'stria sweep --json' prints them", path);
  return inspections;
}

std::map<std::string, double> ParseTrueValues(const std::vector<std::string>& pairs) {
  std::map<std::string, double> values;
  for (const std::string& pair : pairs) {
    const std::size_t sign = pair.rfind('=');
    const char* end = pair.data() + pair.size();
    double& value = values[pair.substr(0, sign)];
    const auto parsed = std::from_chars(pair.data() + sign + 1, end, value);
    if (sign == std::string::npos || parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(value)) {
      throw Error("--true takes a measurement and its value, as height=20.002, not '{}'", pair);
    }
  }
  return values;
}

// Each reading is in the log before the next is taken.
std::vector<Json> TakeReadings(const StudyArguments& arguments, const std::string& socket) {
  const int count = arguments.repeat.value_or(25);
  if (count < 1 || count > kMaxRepeats) throw Error("--repeat must be from 1 to {}", kMaxRepeats);
  RpcClient client(socket);
  std::ofstream log;
  if (!arguments.log.empty()) log.open(arguments.log, std::ios::app);
  if (!log) throw Error("cannot write {}", arguments.log);
  std::vector<Json> inspections;
  for (int i = 1; i <= count; ++i) {
    Json inspection = client.Call("sweep", arguments.part.empty() ? Json::object() : Json{{"part", arguments.part}});
    if (inspection["type"] != "inspection") throw Error("the station has no recipe to measure with");
    for (const auto& item : inspection["measurements"].items()) {
      if (item.value()["value"].is_null())
        throw Error("reading {} has no {}: {}", i, Printable(item.key()), item.value().value("reason", ""));
    }
    inspection["operator"] = arguments.appraiser;
    if (log.is_open() && !(log << JsonLine(inspection) << std::endl)) throw Error("cannot write {}", arguments.log);
    inspections.push_back(StudiedPart(inspection));
    fmt::print(stderr, "Reading {} of {}\n", i, count);
  }
  return inspections;
}

int RunStudy(const StudyArguments& arguments, const GlobalOptions& global) {
  const std::map<std::string, double> true_values = ParseTrueValues(arguments.true_values);
  const bool measures = arguments.repeat || arguments.log.empty();
  const std::vector<Json> inspections =
      measures ? TakeReadings(arguments, global.socket) : ReadInspections(arguments.log);
  if (measures && !arguments.log.empty()) {
    fmt::print(stderr, "When every part is in the log, run: stria study {}\n", arguments.log);
    return kExitDone;
  }
  const Json study = StudyMessage(inspections, true_values);
  if (!arguments.report.empty()) WriteFile(arguments.report, StudyHtml(study, inspections));
  fmt::print("{}", global.json ? JsonLine(study) + '\n' : StudyText(study));
  return study["capable"] == true ? kExitDone : kExitNotPassed;
}

const CommandGroup kStudyCommands(32, [](Command stria) {
  const auto arguments = std::make_shared<StudyArguments>();
  stria.Sub("study", "Repeat a measurement: bias, Cg and Cgk of one part, or a gauge R&R of several")
      .Option("LOG", &arguments->log, "Inspections as JSON Lines. With --repeat they are added to it, and else studied")
      .Option("--repeat", &arguments->repeat, "How many times to inspect the part. With no LOG the default is 25")
      .Option("--part", &arguments->part, "Which part this is")
      .Option("--operator", &arguments->appraiser, "Who placed it")
      .Option("--true", &arguments->true_values, "The part's certified values, as NAME=VALUE")
      .Option("--report", &arguments->report, "Write an .html report")
      .Example("stria study --true height=20.002 --report type1.html")
      .Example("stria study rr.jsonl --repeat 1 --part 7 --operator B")
      .Example("stria study rr.jsonl --report rr.html")
      .Run([arguments](const GlobalOptions& global) { return RunStudy(*arguments, global); });
});

}  // namespace
}  // namespace stria
