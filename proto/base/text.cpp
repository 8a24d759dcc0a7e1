#include "proto/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>

namespace stria {
namespace {

bool IsNumber(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0.0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), value);
  return problem == std::errc() && end == text.end();
}

std::size_t CountCharacters(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

std::size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j - 1]));
      const std::size_t replaced = diagonal + (same ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string TextTable(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  std::vector<bool> numeric;
  for (std::size_t r = 0; r < rows.size(); ++r) {
    widths.resize(std::max(widths.size(), rows[r].size()));
    numeric.resize(widths.size(), rows.size() > 1);
    for (std::size_t c = 0; c < rows[r].size(); ++c) {
      const std::string& cell = rows[r][c];
      widths[c] = std::max(widths[c], CountCharacters(cell));
      if (r > 0 && !cell.empty() && cell != "-" && !IsNumber(cell)) numeric[c] = false;
    }
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t c = 0; c < row.size(); ++c) {
      const std::string padding(widths[c] - CountCharacters(row[c]), ' ');
      line += (numeric[c] ? padding + Printable(row[c]) : Printable(row[c]) + padding) + "  ";
    }
    table += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return table;
}

std::string CsvRow(const std::vector<std::string>& cells) {
  std::string line;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) line += ',';
    const std::size_t first = cell.find_first_not_of(" \t\r\n");
    const bool formula = first != std::string::npos && cell.find_first_of("=+-@") == first && !IsNumber(cell);
    const bool quoted = formula || cell.find_first_of(",;\"\t\r\n") != std::string::npos;
    if (quoted) line += formula ? "\"'" : "\"";
    for (const char letter : cell) line.append(letter == '"' ? 2 : 1, letter);
    if (quoted) line += '"';
  }
  return line + "\r\n";
}

std::string Lowered(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered)
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + ('a' - 'A')) : letter;
  return lowered;
}

std::string Printable(std::string_view text) {
  std::string printable(text);
  std::ranges::replace_if(
      printable, [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; }, '?');
  return printable;
}

std::string Suggestion(std::string_view word, std::span<const std::string_view> choices) {
  if (choices.empty()) return "there are none";
  const auto distance = [&](std::string_view choice) { return EditDistance(word.substr(0, 100), choice); };
  const std::string_view nearest = *std::ranges::min_element(choices, {}, distance);
  if (distance(nearest) <= std::min<std::size_t>(2, nearest.size() / 2)) {
    return fmt::format("did you mean '{}'?", nearest);
  }
  return fmt::format("use one of: {}", fmt::join(choices, ", "));
}

}  // namespace stria
