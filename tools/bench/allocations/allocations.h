#pragma once

#include <cstdint>

// A program that calls either of these has every call of glibc's allocator counted: those of `new`, Eigen and OpenCV
// alike. It cannot be built with a sanitizer, which replaces the allocator too.
namespace stria {

std::int64_t AllocationsSoFar();
// By the calling thread.
std::int64_t ThreadAllocationsSoFar();

}  // namespace stria
