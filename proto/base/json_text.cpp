#include "proto/base/json_text.h"

#include <array>

#include "core/base/error.h"
#include "proto/base/files.h"
#include "proto/base/lines.h"
#include "proto/base/text.h"

namespace stria {
namespace {

constexpr std::size_t kMaxJsonDepth = 32;
constexpr int kMaxJsonKeys = 4096;
constexpr std::size_t kMaxJsonLineBytes = std::size_t{16} << 20;

// Copying or printing JSON recurses, and an ordered object looks its keys up one by one. The parser's own callback
// could tell both, but makes it search an array again after each object in it.
void RequireModestShape(std::string_view text) {
  std::array<int, kMaxJsonDepth + 1> keys{};
  std::size_t depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '"') {
      quoted = !quoted;
    } else if (quoted) {
      i += letter == '\\' ? 1 : 0;
    } else if (letter == '[' || letter == '{') {
      if (++depth > kMaxJsonDepth) throw Error("nested deeper than {}", kMaxJsonDepth);
      keys[depth] = 0;
    } else if ((letter == ']' || letter == '}') && depth > 0) {
      --depth;
    } else if (letter == ':' && ++keys[depth] > kMaxJsonKeys) {
      throw Error("more than {} keys in one object", kMaxJsonKeys);
    }
  }
}

// Without the library's "[json.exception.type_error.302] ", its count of the lines of one line, and the end of a long
// quotation.
std::string CauseOf(const Json::exception& error) {
  constexpr std::string_view kFirstLine = "line 1, ";
  std::string text = error.what();
  if (const std::size_t at = text.find(kFirstLine); at != std::string::npos) text.erase(at, kFirstLine.size());
  return Printable(text.substr(text.find(' ') + 1, 200));
}

}  // namespace

Json ParseJson(std::string_view text) {
  RequireModestShape(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    throw Error("not valid JSON: {}", CauseOf(error));
  }
}

void ReadJsonLines(const std::filesystem::path& path, std::size_t max_bytes, const std::function<void(Json&)>& take) {
  const std::string text = ReadFile(path, max_bytes);
  if (text.find('\0') != std::string::npos) throw Error("{}: is not UTF-8 text; save it as that", path.string());
  std::string_view rest = text;
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = TakeLine(rest);
    if (line.find_first_not_of(" \t") == std::string_view::npos) continue;
    try {
      if (line.size() > kMaxJsonLineBytes) throw Error("longer than the limit of {} MiB", kMaxJsonLineBytes >> 20);
      Json object = ParseJson(line);
      if (!object.is_object()) throw Error("each line must be one JSON object");
      take(object);
    } catch (const Json::exception& error) {
      throw Error("{}:{}: {}", path.string(), number, CauseOf(error));
    } catch (const Error& error) {
      throw Error("{}:{}: {}", path.string(), number, error.what());
    }
  }
}

}  // namespace stria
