// Feeds libFuzzer's bytes to the reader that STRIA_FUZZ names.
#include <cstdlib>

#include "core/base/error.h"
#include "proto/base/files.h"
#include "tools/fuzzers/reader.h"

namespace {

stria::Reader chosen;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  stria::Readers readers = stria::FileReaders();
  readers.merge(stria::StationReaders());
  chosen = readers.at(std::getenv("STRIA_FUZZ"));
  int count = 0;
  for (const std::string& seed : chosen.prepare()) {
    chosen.read(seed);  // A seed that is refused would lead nowhere, so that ends the run.
    stria::WriteFile(fmt::format("corpus/seed-{}", ++count), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    chosen.read({reinterpret_cast<const char*>(data), size});
  } catch (const stria::Error&) {
    return 0;
  }
  return 0;
}
