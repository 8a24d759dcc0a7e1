// Preloaded into a program, this makes Highway use no better an instruction set than STRIA_SIMD names.
#include <hwy/targets.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

[[gnu::constructor]] void CapInstructionSet() {
  const char* name = std::getenv("STRIA_SIMD");
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    // Better targets have lower bits.
    if (name != nullptr && std::string_view(name) == hwy::TargetName(target)) return hwy::DisableTargets(target - 1);
  }
  std::fputs("STRIA_SIMD must be one of:", stderr);
  for (const auto target : hwy::SupportedAndGeneratedTargets()) std::fprintf(stderr, " %s", hwy::TargetName(target));
  std::fputs("\n", stderr);
  std::_Exit(2);
}

}  // namespace
