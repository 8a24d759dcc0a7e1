#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace stria {

// Something that takes outside input, together with whatever uses what it read. Both run in a folder of their own.
struct Reader {
  // Makes any files that `read` needs, and gives good inputs to start from.
  std::function<std::vector<std::string>()> prepare;
  // An Error is a right answer. Any other exception, a crash or a hang is a finding.
  std::function<void(const std::string&)> read;
};
using Readers = std::map<std::string, Reader>;

// Writes a new file, since the system flushes one that is cut short and written again.
inline void Put(const char* name, std::string_view bytes) {
  std::filesystem::remove(name);
  std::ofstream(name, std::ios::binary) << bytes;
}

Readers FileReaders();
Readers StationReaders();

}  // namespace stria
