#include <fmt/chrono.h>

#include <algorithm>
#include <charconv>
#include <ctime>

#include "proto/base/files.h"
#include "proto/base/text.h"
#include "proto/rpc/client.h"
#include "proto/scan/scan_messages.h"
#include "tools/cli/command.h"
#include "tools/cli/store/result_summary.h"
#include "tools/cli/store/result_table.h"

namespace stria {
namespace {

struct ResultsArguments {
  std::optional<int> id;
  std::string recipe;
  std::string part;
  std::string verdict;
  std::string since;
  std::string until;
  std::optional<int> last;
  bool csv = false;
  bool statistics = false;
  std::string documents;
};

// A moment as the store writes it, in UTC. It is given as an age, such as 8h, or as a date with perhaps a time, which
// is local unless it ends in Z.
std::string StoredTime(std::string_view option, const std::string& text) {
  const auto stamp = [](std::time_t time) { return fmt::format("{:%Y-%m-%dT%H:%M:%S}", fmt::gmtime(time)); };
  int count = 0;
  const char* unit = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  for (const auto& [letter, seconds] : {std::pair{"m", 60}, {"h", 3600}, {"d", 86400}}) {
    if (count > 0 && count <= 10'000 && std::string_view(unit) == letter)
      return stamp(std::time(nullptr) - std::time_t{count} * seconds);
  }
  for (const char* pattern :
       {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    std::tm fields{};
    const char* end = ::strptime(text.c_str(), pattern, &fields);
    if (end == nullptr || fields.tm_year < 70) continue;
    std::string_view rest = end;
    const std::string_view fraction =
        rest.substr(0, rest.starts_with('.') ? rest.find_first_not_of("0123456789", 1) : 0);
    rest.remove_prefix(fraction.size());
    const int day = fields.tm_mday;
    fields.tm_isdst = -1;
    const std::time_t time = rest == "Z" ? ::timegm(&fields) : std::mktime(&fields);
    if ((rest.empty() || rest == "Z") && fields.tm_mday == day) return stamp(time) + std::string(fraction);
  }
  throw Error("{} is '{}'; give 2027-01-04, '2027-01-04 06:00', 2027-01-04T05:00Z, or an age such as 30m, 8h or 7d",
              option, Printable(text));
}

Json ResultsFilter(const ResultsArguments& arguments) {
  Json filter = Json::object();
  if (arguments.id) filter["id"] = *arguments.id;
  if (!arguments.recipe.empty()) filter["recipe"] = arguments.recipe;
  if (!arguments.part.empty()) filter["part"] = arguments.part;
  if (!arguments.since.empty()) filter["since"] = StoredTime("--since", arguments.since);
  if (!arguments.until.empty()) filter["until"] = StoredTime("--until", arguments.until);
  if (arguments.verdict.empty()) return filter;
  const std::vector<std::string_view> verdicts(kStoredVerdicts.begin(), kStoredVerdicts.end());
  if (std::ranges::count(verdicts, arguments.verdict) == 0) {
    throw Error("--verdict is '{}'; {}", Printable(arguments.verdict), Suggestion(arguments.verdict, verdicts));
  }
  filter["verdict"] = arguments.verdict;
  return filter;
}

// Oldest first, a page at a time, so that a long export never holds up the station's store.
void ForEachResult(RpcClient& client, Json filter, std::optional<int> last,
                   const std::function<void(const Json&)>& use) {
  constexpr std::size_t kPage = 200;
  constexpr int kMostLast = 1000;
  if (last && (*last < 1 || *last > kMostLast)) throw Error("--last takes 1 to {}; for more, use --since", kMostLast);
  filter["limit"] = last.value_or(kPage);
  filter["newest"] = last.has_value();
  while (true) {
    const Json page = client.Call("results", filter);
    for (const Json& inspection : page) use(inspection);
    if (last || page.size() < kPage) return;
    filter["after_id"] = page.back().at("id");
  }
}

void SaveDocuments(RpcClient& client, const ResultsArguments& arguments) {
  if (!arguments.id) throw Error("--documents needs an inspection's ID");
  const Json texts = client.Call("documents", {{"id", *arguments.id}});
  const std::filesystem::path folder = arguments.documents;
  if (std::filesystem::exists(folder / "recipe.yaml") || std::filesystem::exists(folder / "rig.yaml")) {
    throw Error("{}: already holds a recipe.yaml or a rig.yaml", folder.string());
  }
  std::filesystem::create_directories(folder);
  for (const std::string kind : {"recipe", "rig"})
    WriteFile(folder / (kind + ".yaml"), texts.at(kind).get<std::string>());
}

void PrintStatistics(const std::vector<Json>& messages, bool csv, bool json) {
  if (csv) return fmt::print("{}", StatisticsCsv(messages));
  if (messages.empty() && !json) fmt::print("No inspection matches.\n");
  for (const Json& message : messages) fmt::print("{}\n", json ? JsonLine(message) : StatisticsText(message));
}

int ShowResults(const ResultsArguments& arguments, const GlobalOptions& options) {
  constexpr int kScreenful = 20;
  if (arguments.csv && options.json) throw Error("give --csv or --json, not both");
  if (arguments.statistics && !arguments.verdict.empty()) throw Error("--stats needs every verdict, so drop --verdict");
  Json filter = ResultsFilter(arguments);
  RpcClient client(options.socket);
  if (!arguments.documents.empty()) SaveDocuments(client, arguments);
  const bool for_people = !arguments.csv && !options.json && !arguments.statistics;
  const bool cut_short = for_people && filter.empty() && !arguments.last;
  filter["brief"] = !arguments.id && (arguments.statistics || !options.json);

  ResultSummary summary;
  ResultTable table(arguments.csv);
  Json latest;
  ForEachResult(client, filter, cut_short ? kScreenful : arguments.last, [&](const Json& inspection) {
    if (arguments.id) latest = inspection;
    if (arguments.statistics) return summary.Add(inspection);
    options.json ? fmt::print("{}\n", JsonLine(inspection)) : table.Add(inspection);
  });
  if (arguments.id && latest.is_null()) throw Error("there is no inspection {}", *arguments.id);

  if (arguments.statistics) {
    PrintStatistics(summary.Messages(), arguments.csv, options.json);
  } else if (for_people && arguments.id) {
    fmt::print("{}", InspectionText(latest));
  } else if (for_people && table.size() == 0) {
    fmt::print("No inspection matches.\n");
  } else if (!options.json) {
    fmt::print("{}", table.Text());
    if (cut_short && table.size() == kScreenful) fmt::print("These are the newest. For more, use --last or --since.\n");
  }
  return kExitDone;
}

const CommandGroup kResultsCommand(6, [](Command stria) {
  const auto arguments = std::make_shared<ResultsArguments>();
  stria.Sub("results", "Show the stored inspections, export them, or give yield and Cpk")
      .Option("ID", &arguments->id, "One inspection, in full")
      .Option("--recipe", &arguments->recipe, "Only of this recipe")
      .Option("--part", &arguments->part, "Only of this part id")
      .Option("--verdict", &arguments->verdict, "Only pass, rework, scrap or invalid")
      .Option("--since", &arguments->since, "From a local date and time, or an age such as 8h")
      .Option("--until", &arguments->until, "Up to one")
      .Option("--last", &arguments->last, "Only the newest so many")
      .Option("--csv", &arguments->csv, "Print CSV that is safe to open in a spreadsheet")
      .Option("--stats", &arguments->statistics, "Print yield, Cpk and Ppk instead")
      .Option("--documents", &arguments->documents, "Save the recipe and rig that ID used in this folder")
      .Example("stria results --verdict scrap --since 8h")
      .Example("stria results --recipe block --since 2027-01-04 --csv > block.csv")
      .Example("stria results --stats --since 7d")
      .Run([arguments](const GlobalOptions& options) { return ShowResults(*arguments, options); });
});

}  // namespace
}  // namespace stria
