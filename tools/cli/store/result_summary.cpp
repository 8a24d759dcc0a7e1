#include "tools/cli/store/result_summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "proto/base/text.h"
#include "proto/report/capability.h"
#include "tools/cli/store/result_table.h"

namespace stria {
namespace {

constexpr std::int64_t kFewestForCapability = 30;
constexpr std::array kStatisticsColumns = {"unit", "count",    "lower", "upper", "least",
                                           "mean", "greatest", "sigma", "cpk",   "ppk"};

}  // namespace

void ResultSummary::Add(const Json& inspection) {
  if (inspection.value("master", false)) return;
  Group& group = groups_[{inspection.at("recipe"), inspection.value("revision", 0)}];
  ++group.verdicts[inspection.at("verdict")];
  for (const auto& [name, measurement] : inspection.at("measurements").items()) {
    auto found = std::ranges::find(group.measurements, name, [](const auto& entry) { return entry.first; });
    if (found == group.measurements.end()) found = group.measurements.insert(found, {name, {measurement, {}}});
    if (measurement.at("value").is_number()) found->second.values.push_back(measurement["value"]);
  }
}

std::vector<Json> ResultSummary::Messages() const {
  std::vector<Json> messages;
  for (const auto& [key, group] : groups_) {
    Json message = {{"type", "statistics"}, {"recipe", key.first}, {"revision", key.second}, {"parts", 0}};
    std::int64_t parts = 0;
    for (const char* verdict : kStoredVerdicts) {
      const std::int64_t count = group.verdicts.contains(verdict) ? group.verdicts.at(verdict) : 0;
      message[verdict] = count;
      parts += count;
    }
    message["parts"] = parts;
    message["yield_percent"] = Rounded(100.0 * message["pass"].get<double>() / static_cast<double>(parts), 2);
    message["measurements"] = Json::object();
    for (const auto& [name, series] : group.measurements)
      message["measurements"][name] = CapabilityFigures(series.first, series.values);
    messages.push_back(std::move(message));
  }
  return messages;
}

std::string StatisticsText(const Json& message) {
  const auto cell = [&](const char* key) { return CellOf(message[key]); };
  std::vector<std::vector<std::string>> rows = {{"measurement"}};
  rows[0].insert(rows[0].end(), kStatisticsColumns.begin(), kStatisticsColumns.end());
  for (const auto& [name, figures] : message["measurements"].items()) {
    std::vector<std::string>& row = rows.emplace_back(1, Printable(name));
    for (const std::string_view column : kStatisticsColumns) {
      row.push_back(Printable(CellOf(figures[column], column.ends_with("pk") ? 2 : 4, "-")));
    }
  }
  return fmt::format(
      "{}, revision {}: yield {}% of {} parts ({} pass, {} rework, {} scrap, {} invalid)\n{}{}",
      Printable(cell("recipe")), cell("revision"), cell("yield_percent"), cell("parts"), cell("pass"), cell("rework"),
      cell("scrap"), cell("invalid"), TextTable(rows),
      message["parts"] < kFewestForCapability ? "Cpk and Ppk say little with fewer than 30 parts.\n" : "");
}

std::string StatisticsCsv(const std::vector<Json>& messages) {
  const std::vector<std::string> shared = {"recipe", "revision", "parts",   "pass",
                                           "rework", "scrap",    "invalid", "yield_percent"};
  std::vector<std::string> cells = shared;
  cells.emplace_back("measurement");
  cells.insert(cells.end(), kStatisticsColumns.begin(), kStatisticsColumns.end());
  std::string text = CsvRow(cells);
  for (const Json& message : messages) {
    for (const auto& [name, figures] : message["measurements"].items()) {
      cells.clear();
      for (const std::string& key : shared) cells.push_back(CellOf(message[key]));
      cells.push_back(name);
      for (const char* column : kStatisticsColumns) cells.push_back(CellOf(figures[column]));
      text += CsvRow(cells);
    }
  }
  return text;
}

}  // namespace stria
