#pragma once

#include <algorithm>
#include <string_view>

namespace stria {

// The first line of `text`, which loses it and its end. That may be LF, CR LF or CR.
inline std::string_view TakeLine(std::string_view& text) {
  const std::string_view line(text.begin(),
                              std::ranges::find_if(text, [](char end) { return end == '\n' || end == '\r'; }));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

}  // namespace stria
