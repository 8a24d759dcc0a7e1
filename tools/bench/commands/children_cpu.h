#pragma once

#include <sys/resource.h>

namespace stria {

// The CPU time of the programs that this one has run to their end.
inline double ChildrenCpuMs() {
  rusage usage{};
  ::getrusage(RUSAGE_CHILDREN, &usage);
  const auto ms = [](const timeval& time) { return static_cast<double>(time.tv_sec * 1'000'000 + time.tv_usec) / 1e3; };
  return ms(usage.ru_utime) + ms(usage.ru_stime);
}

}  // namespace stria
