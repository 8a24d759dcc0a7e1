#include "proto/base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include <algorithm>
#include "core/base/error.h"

namespace stria {
namespace {

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

std::string LastCause() { return std::generic_category().message(errno); }

bool WriteAll(const std::filesystem::path& path, std::string_view bytes, bool sync) {
  const OpenFile file(std::fopen(path.c_str(), "wbe"), &std::fclose);
  return file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
         std::fflush(file.get()) == 0 && (!sync || ::fsync(::fileno(file.get())) == 0);
}

}  // namespace

std::string ReadFile(const std::filesystem::path& path, std::size_t max_bytes) {
  const OpenFile file(std::fopen(path.c_str(), "rbe"), &std::fclose);
  if (!file) throw Error("{}: {}", path.string(), LastCause());
  const auto require_within = [&](std::size_t size) {
    if (size <= max_bytes) return;
    throw Error("{}: is larger than the limit of {:g} MiB", path.string(), static_cast<double>(max_bytes) / (1 << 20));
  };
  // A pipe or a device has no size, and is read to its end in growing steps.
  struct stat status {};
  ::fstat(::fileno(file.get()), &status);
  require_within(status.st_size);
  std::string bytes(status.st_size + 1, '\0');
  std::size_t size = 0;
  while ((size += std::fread(&bytes[size], 1, bytes.size() - size, file.get())) == bytes.size()) {
    require_within(size);
    bytes.resize(std::min(2 * size + 4096, max_bytes + 1));
  }
  bytes.resize(size);
  if (std::ferror(file.get()) != 0) throw Error("{}: {}", path.string(), LastCause());
  return bytes;
}

void WriteFile(const std::filesystem::path& path, std::string_view bytes) {
  struct stat old {};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  // A device or a pipe, such as /dev/stdout, is written to and never replaced.
  if (exists && !S_ISREG(old.st_mode)) {
    if (!WriteAll(path, bytes, false)) throw Error("cannot write {}: {}", path.string(), LastCause());
    return;
  }
  const std::filesystem::path target = exists ? std::filesystem::canonical(path) : std::filesystem::absolute(path);
  const std::string draft = fmt::format("{}.{}.part", target.string(), ::gettid());
  if (!WriteAll(draft, bytes, true) || (exists && ::chmod(draft.c_str(), old.st_mode) != 0) ||
      std::rename(draft.c_str(), target.c_str()) != 0) {
    const std::string cause = LastCause();
    ::unlink(draft.c_str());
    throw Error("cannot write {}: {}", path.string(), cause);
  }
  if (const int folder = ::open(target.parent_path().c_str(), O_RDONLY | O_CLOEXEC); folder >= 0) {
    ::fsync(folder);
    ::close(folder);
  }
}

}  // namespace stria
