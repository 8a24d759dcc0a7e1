#include "daemon/store/store.h"

#include <fmt/chrono.h>
#include <sqlite3.h>

#include <algorithm>
#include <fstream>

namespace stria {
namespace {

constexpr std::int64_t kSchemaVersion = 1;

constexpr const char* kSchema[] = {
    "CREATE TABLE documents (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL,"
    " revision INTEGER NOT NULL, text TEXT NOT NULL)",
    "CREATE INDEX documents_by_name ON documents (kind, name)",
    "CREATE TABLE inspections (id INTEGER PRIMARY KEY, finished INTEGER NOT NULL, time TEXT NOT NULL,"
    " part TEXT NOT NULL, recipe TEXT NOT NULL, verdict TEXT NOT NULL, message TEXT NOT NULL,"
    " recipe_document INTEGER NOT NULL REFERENCES documents, rig_document INTEGER NOT NULL REFERENCES documents)",
    "CREATE INDEX inspections_unfinished ON inspections (id) WHERE finished = 0",
    "CREATE INDEX inspections_by_part ON inspections (part)",
    "CREATE INDEX inspections_by_time ON inspections (time)",
    "CREATE TABLE changes (id INTEGER PRIMARY KEY, time TEXT NOT NULL, who TEXT NOT NULL, kind TEXT NOT NULL,"
    " name TEXT NOT NULL, document INTEGER REFERENCES documents)",
    "CREATE TABLE memory (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
};

Json StoredJson(const std::string& text) {
  Json value = Json::parse(text, nullptr, false);
  if (value.is_discarded()) throw StoreError(false, "the store holds a record that cannot be read");
  return value;
}

}  // namespace

std::string TimeStamp() {
  using namespace std::chrono;
  const auto ms = duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count();
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(static_cast<std::time_t>(ms / 1000)), ms % 1000);
}

Store::Store(const std::filesystem::path& folder)
    : last_id_file_(folder / "last-id"), database_(folder / kStoreFileName) {
  const std::int64_t version = database_.Integer("PRAGMA user_version");
  if (version > kSchemaVersion) {
    throw StoreError(false, fmt::format("{} has schema {}, from a newer Stria; this one reads up to {}",
                                        (folder / kStoreFileName).string(), version, kSchemaVersion));
  }
  database_.Run("PRAGMA journal_mode = WAL");
  database_.Run("PRAGMA synchronous = FULL");
  database_.Transaction([&] {
    if (version == 0) {
      for (const char* statement : kSchema) database_.Run(statement);
      database_.Run(fmt::format("PRAGMA user_version = {}", kSchemaVersion));
    }
    database_.Run("UPDATE inspections SET finished = 1 WHERE finished = 0");
    // Also proves that the store can be written.
    Remember("opened", TimeStamp());
  });
}

Json Store::Begin(Json unfinished, const Document& recipe, const Document& rig) {
  // A store that has been deleted or set aside for an older one no longer shows which ids were given out.
  int moved = 0;
  sqlite3_file_control(database_.handle(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  if (moved != 0) throw StoreError(false, fmt::format("{} was moved or deleted while in use", kStoreFileName));
  std::int64_t id = 0;
  std::ifstream(last_id_file_) >> id;
  database_.Transaction([&] {
    id = std::max(id, database_.Integer("SELECT max(id) FROM inspections")) + 1;
    const std::int64_t recipe_document = Keep(recipe);
    unfinished["id"] = id;
    unfinished["revision"] = Revision(recipe_document);
    database_.Run("INSERT INTO inspections VALUES (?, 0, ?, ?, ?, ?, ?, ?, ?)",
                  {id, unfinished.value("time", ""), unfinished.value("part", ""), recipe.name,
                   unfinished.value("verdict", ""), JsonLine(unfinished), recipe_document, Keep(rig)});
  });
  // In place and of one width, so that it is never empty.
  std::fstream(last_id_file_, std::filesystem::exists(last_id_file_) ? std::ios::in | std::ios::out : std::ios::out)
      << fmt::format("{:019}\n", id);
  return unfinished;
}

void Store::Finish(const Json& message, const Document& rig) {
  database_.Transaction([&] {
    database_.Run(
        "UPDATE inspections SET finished = 1, verdict = ?, message = ?, rig_document = ? WHERE id = ? AND finished = 0",
        {message.value("verdict", ""), JsonLine(message), Keep(rig), message.at("id").get<std::int64_t>()});
    if (sqlite3_changes(database_.handle()) != 1) throw StoreError(false, "the store was reopened during the scan");
  });
}

std::vector<Json> Store::Results(const ResultFilter& filter) {
  std::string sql =
      fmt::format("SELECT {} FROM inspections WHERE finished = 1 AND id > ?", filter.brief ? kBriefMessage : "message");
  std::vector<SqlValue> values = {filter.after_id};
  const auto require = [&](const char* condition, const std::string& value) {
    if (value.empty()) return;
    sql += fmt::format(" AND {} ?", condition);
    values.emplace_back(value);
  };
  require("id =", filter.id ? std::to_string(*filter.id) : "");
  require("recipe =", filter.recipe);
  require("part =", filter.part);
  require("verdict =", filter.verdict);
  require("time >=", filter.since);
  require("time <", filter.until);
  sql += fmt::format(" ORDER BY id {} LIMIT {}", filter.newest ? "DESC" : "", filter.limit);
  std::vector<Json> results;
  database_.Run(sql, values, [&](const SqlRow& row) { results.push_back(StoredJson(row.Text(0))); });
  if (filter.newest) std::ranges::reverse(results);
  return results;
}

Json Store::DocumentsOf(std::int64_t id) {
  Json texts;
  database_.Run(
      "SELECT kind, text FROM inspections JOIN documents ON documents.id IN (recipe_document, rig_document)"
      " WHERE inspections.id = ?",
      {id}, [&](const SqlRow& row) { texts[row.Text(0)] = row.Text(1); });
  return texts;
}

int Store::Adopt(const Document& document, const std::string& who) {
  std::int64_t id = 0;
  database_.Transaction([&] {
    id = Keep(document);
    if (id != database_.Integer("SELECT document FROM changes WHERE kind = ? AND name = ? ORDER BY id DESC LIMIT 1",
                                {document.kind, document.name})) {
      database_.Run("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?)",
                    {TimeStamp(), who, document.kind, document.name, id});
    }
  });
  return Revision(id);
}

void Store::LogChange(const std::string& who, const std::string& kind, const std::string& name) {
  database_.Run("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, NULL)", {TimeStamp(), who, kind, name});
}

std::vector<Json> Store::Changes(int limit) {
  std::vector<Json> changes;
  database_.Run(
      "SELECT time, who, changes.kind, changes.name, revision FROM changes"
      " LEFT JOIN documents ON documents.id = document ORDER BY changes.id DESC LIMIT ?",
      {std::int64_t{limit}}, [&](const SqlRow& row) {
        changes.push_back({{"type", "change"},
                           {"time", row.Text(0)},
                           {"who", row.Text(1)},
                           {"kind", row.Text(2)},
                           {"name", row.Text(3)},
                           {"revision", row.Integer(4) > 0 ? Json(row.Integer(4)) : Json()}});
      });
  std::ranges::reverse(changes);
  return changes;
}

void Store::Remember(const std::string& key, const Json& value) {
  database_.Run("INSERT OR REPLACE INTO memory VALUES (?, ?)", {key, JsonLine(value)});
}

Json Store::Recall(const std::string& key) {
  Json value;
  database_.Run("SELECT value FROM memory WHERE key = ?", {key},
                [&](const SqlRow& row) { value = StoredJson(row.Text(0)); });
  return value;
}

std::int64_t Store::Keep(const Document& document) {
  const std::vector<SqlValue> values = {document.kind, document.name, document.text};
  const std::int64_t id =
      database_.Integer("SELECT id FROM documents WHERE kind = ? AND name = ? AND text = ?", values);
  return id != 0 ? id
                 : database_.Integer(
                       "INSERT INTO documents SELECT NULL, ?1, ?2, count(*) + 1, ?3 FROM documents"
                       " WHERE kind = ?1 AND name = ?2 RETURNING id",
                       values);
}

int Store::Revision(std::int64_t document) {
  return static_cast<int>(database_.Integer("SELECT revision FROM documents WHERE id = ?", {document}));
}

}  // namespace stria
