#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "daemon/store/database.h"
#include "proto/base/json.h"

namespace stria {

constexpr const char* kStoreFileName = "results.db";

// SQL for an inspection's message without its features and its values line by line, which are most of it.
constexpr const char* kBriefMessage =
    "json_set(json_remove(message, '$.features'), '$.measurements', (SELECT json_group_object(key, json_remove(value,"
    " '$.lines')) FROM json_each(message, '$.measurements')))";

// The present, in UTC, as 2027-01-04T11:48:21.123Z. These sort as text.
std::string TimeStamp();

// The text of a recipe or a rig.
struct Document {
  std::string kind;  // "recipe", "rig", or "reference" for the file that a recipe names.
  std::string name;
  std::string text;
};

// Empty members match everything.
struct ResultFilter {
  std::int64_t after_id = 0;
  std::optional<std::int64_t> id;
  std::string recipe;
  std::string part;
  std::string verdict;
  std::string since;  // Time stamps, or their beginnings. `since` is included and `until` is not.
  std::string until;
  int limit = 1000;
  bool newest = false;  // Which end the limit keeps. Results always come oldest first.
  bool brief = false;   // See kBriefMessage.
};

// The station's permanent record: inspections, the exact recipes and rigs, who changed them, and what must survive a
// restart. Each call is on disk when it returns. One thread at a time. Everything throws StoreError.
class Store {
 public:
  // Makes the file if there is none. Inspections that were begun and never finished become final, as they stand.
  explicit Store(const std::filesystem::path& folder);
  // Reads beside the one that writes, and never delays it.
  enum ReadOnly : std::uint8_t { kReadOnly };
  Store(const std::filesystem::path& folder, ReadOnly /*tag*/) : database_(folder / kStoreFileName, true) {}

  // Takes the next id for a sweep. `unfinished` is the `inspection` message that stands if Finish never comes. Returns
  // it with its `id` and the recipe's `revision`.
  Json Begin(Json unfinished, const Document& recipe, const Document& rig);
  void Finish(const Json& message, const Document& rig);

  // Finished `inspection` messages. They finish in the order of their ids.
  [[nodiscard]] std::vector<Json> Results(const ResultFilter& filter);
  // {"recipe": text, "rig": text} as that inspection used them, or null.
  [[nodiscard]] Json DocumentsOf(std::int64_t id);

  // Logs `document` as coming into force, unless it already is. Returns its revision, which counts the different
  // texts of that name.
  int Adopt(const Document& document, const std::string& who);
  void LogChange(const std::string& who, const std::string& kind, const std::string& name);
  // The newest `change` messages, oldest first.
  [[nodiscard]] std::vector<Json> Changes(int limit);

  void Remember(const std::string& key, const Json& value);
  // Null if nothing was remembered.
  [[nodiscard]] Json Recall(const std::string& key);

  [[nodiscard]] Database& database() { return database_; }

 private:
  std::int64_t Keep(const Document& document);
  [[nodiscard]] int Revision(std::int64_t document);

  std::filesystem::path last_id_file_;
  Database database_;
};

}  // namespace stria
