#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "proto/base/json.h"

// Reads the results through a connection of its own, so that no verdict waits for a browser. Any thread. Both throw.
namespace stria {

struct HistoryQuery {
  std::string recipe;  // Empty for all.
  std::string part;    // Any stretch of the part's id.
  std::int64_t limit = 200;
};

// The newest inspections, oldest first, without their features and their values line by line.
Json ReadHistory(const std::filesystem::path& state, const HistoryQuery& query);

// The CapabilityFigures of each measurement of the newest of those, against its limits. Master parts are left out.
Json ChartFigures(const Json& inspections);

// The whole `inspection` message.
Json ReadStoredInspection(const std::filesystem::path& state, std::int64_t id);

}  // namespace stria
