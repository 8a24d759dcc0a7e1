// Preloaded into a program, this makes SIGUSR1 print how often it has called the allocator, on standard error.
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>

#include "tools/bench/allocations/allocations.h"

namespace {

void PrintAllocations(int /*signal*/) {
  std::array<char, 40> line = {'#'};
  char* end = std::to_chars(line.data() + 1, &line.back(), stria::AllocationsSoFar()).ptr;
  *end++ = '\n';
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, line.data(), end - line.data());
}

[[gnu::constructor]] void Install() { std::signal(SIGUSR1, PrintAllocations); }

}  // namespace
