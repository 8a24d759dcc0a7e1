#include "daemon/web/history.h"

#include <algorithm>
#include <map>

#include "daemon/store/store.h"
#include "proto/report/capability.h"

namespace stria {

Json ReadHistory(const std::filesystem::path& state, const HistoryQuery& query) {
  Json inspections = Json::array();
  Database(state / kStoreFileName, true)
      .Run(fmt::format("SELECT {} FROM inspections WHERE finished = 1 AND (?1 = '' OR recipe = ?1)"
                       " AND instr(part, ?2) > 0 ORDER BY id DESC LIMIT ?3",
                       kBriefMessage),
           {query.recipe, query.part, query.limit},
           [&](const SqlRow& row) { inspections.push_back(Json::parse(row.Text(0))); });
  std::reverse(inspections.begin(), inspections.end());
  return inspections;
}

Json ChartFigures(const Json& inspections) {
  std::map<std::string, std::vector<double>> values;
  const Json* newest = nullptr;
  for (const Json& inspection : inspections) {
    if (inspection.value("master", false)) continue;
    newest = &inspection.at("measurements");
    for (const auto& item : newest->items()) {
      if (item.value().at("value").is_number()) values[item.key()].push_back(item.value().at("value"));
    }
  }
  Json figures = Json::object();
  if (newest == nullptr) return figures;
  for (const auto& item : newest->items()) figures[item.key()] = CapabilityFigures(item.value(), values[item.key()]);
  return figures;
}

Json ReadStoredInspection(const std::filesystem::path& state, std::int64_t id) {
  Json message;
  Database(state / kStoreFileName, true)
      .Run("SELECT message FROM inspections WHERE finished = 1 AND id = ?", {id},
           [&](const SqlRow& row) { message = Json::parse(row.Text(0)); });
  if (message.is_null()) throw Error("there is no inspection {}", id);
  return message;
}

}  // namespace stria
