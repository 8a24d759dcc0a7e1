#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "daemon/runtime/recycled.h"
#include "daemon/runtime/signal.h"
#include "drivers/device/frame_clock.h"

namespace boost::asio {
class io_context;
}

namespace stria {

using Instant = std::chrono::steady_clock::time_point;
using Duration = std::chrono::steady_clock::duration;

inline Instant Now() { return std::chrono::steady_clock::now(); }
inline double Seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

// The station's thread: one Asio context run by one thread, and so one strand. Nothing that runs on it may block.
// Every class of the daemon belongs to this thread unless it says otherwise.
class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  // For sockets. Include <utility> before Asio's headers.
  [[nodiscard]] boost::asio::io_context& io() { return *io_; }

  // Any thread.
  void Post(Callback<> action);
  void Stop();

  [[nodiscard]] Subscription At(Instant when, Callback<> action);
  [[nodiscard]] Subscription Every(Duration period, Callback<> action);
  // `descriptor` stays the caller's, and must outlive the subscription. `action` must drain it.
  [[nodiscard]] Subscription OnReadable(int descriptor, Callback<> action);

  // Until Stop. What a handler throws comes out here.
  void Run();

 private:
  std::unique_ptr<boost::asio::io_context> io_;
};

}  // namespace stria
