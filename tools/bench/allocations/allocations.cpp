#include "tools/bench/allocations/allocations.h"

#include <atomic>
#include <cerrno>
#include <cstddef>

namespace stria {
namespace {

std::atomic<std::int64_t> all_allocations = 0;
thread_local std::int64_t thread_allocations = 0;

void* Counted(void* block) {
  all_allocations.fetch_add(1, std::memory_order_relaxed);  // A tally, which orders nothing.
  ++thread_allocations;
  return block;
}

}  // namespace

std::int64_t AllocationsSoFar() { return all_allocations.load(std::memory_order_relaxed); }
std::int64_t ThreadAllocationsSoFar() { return thread_allocations; }

}  // namespace stria

// NOLINTBEGIN: the names are glibc's.
extern "C" {

void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* block, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);

void* malloc(std::size_t size) { return stria::Counted(__libc_malloc(size)); }
void* calloc(std::size_t count, std::size_t size) { return stria::Counted(__libc_calloc(count, size)); }
void* realloc(void* block, std::size_t size) { return stria::Counted(__libc_realloc(block, size)); }
void* memalign(std::size_t alignment, std::size_t size) { return stria::Counted(__libc_memalign(alignment, size)); }
void* aligned_alloc(std::size_t alignment, std::size_t size) { return memalign(alignment, size); }
int posix_memalign(void** block, std::size_t alignment, std::size_t size) {
  return (*block = memalign(alignment, size)) != nullptr ? 0 : ENOMEM;
}
}
// NOLINTEND
