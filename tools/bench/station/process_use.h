#pragma once

#include <sys/types.h>

#include <string_view>

namespace stria {

// The steady clock, which a profile's `exposed_s` is on.
double SteadyMs();

// The CPU time of a process's living threads, less those named `but`.
double CpuMs(pid_t process, std::string_view but = "");
// The most memory that it has had resident.
double PeakMb(pid_t process);

}  // namespace stria
