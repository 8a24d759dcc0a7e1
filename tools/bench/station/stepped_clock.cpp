// Preloaded into a program, this moves its wall clock, and no other clock, by the seconds in the file that
// STRIA_CLOCK_STEP names: one int64, which may be changed in place while the program runs.
// libfaketime 0.9.10 will not do, since it also moves the deadlines of timerfds on the monotonic clock.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/time.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace {

const std::atomic<std::int64_t>* MapStep() {
  const char* path = std::getenv("STRIA_CLOCK_STEP");
  const int file = path == nullptr ? -1 : ::open(path, O_RDONLY | O_CLOEXEC);
  void* mapped = ::mmap(nullptr, sizeof(std::int64_t), PROT_READ, MAP_SHARED, file, 0);
  if (mapped == MAP_FAILED) std::abort();
  return static_cast<const std::atomic<std::int64_t>*>(mapped);
}

}  // namespace

// NOLINTBEGIN: the names are glibc's.
extern "C" {

int clock_gettime(clockid_t clock, timespec* now) {
  static const auto real = reinterpret_cast<int (*)(clockid_t, timespec*)>(::dlsym(RTLD_NEXT, "clock_gettime"));
  static const auto* const step_s = MapStep();
  const int outcome = real(clock, now);
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) now->tv_sec += *step_s;
  return outcome;
}

int gettimeofday(timeval* now, void* /*zone*/) {
  timespec exact{};
  const int outcome = clock_gettime(CLOCK_REALTIME, &exact);
  *now = {exact.tv_sec, exact.tv_nsec / 1000};
  return outcome;
}

time_t time(time_t* now) {
  timespec exact{};
  clock_gettime(CLOCK_REALTIME, &exact);
  return now != nullptr ? *now = exact.tv_sec : exact.tv_sec;
}
}
// NOLINTEND
