#include "daemon/runtime/event_loop.h"

#include <utility>
// Asio 1.74 needs <utility> first.
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

namespace stria {
namespace {

// Asio takes the memory for a pending operation from its handler's allocator.
template <typename Handler>
struct Recycling : Handler {
  using allocator_type = RecyclingAllocator;  // NOLINT(readability-identifier-naming)
  explicit Recycling(Handler handler) : Handler(std::move(handler)) {}
  [[nodiscard]] allocator_type get_allocator() const noexcept { return Recycled(); }
};

struct LoopTimer {
  boost::asio::steady_timer timer;
  Callback<> action;
  Duration period;  // Zero for once.
};

void Arm(const std::shared_ptr<LoopTimer>& timer, Instant when) {
  timer->timer.expires_at(when);
  timer->timer.async_wait(Recycling([weak = std::weak_ptr(timer)](boost::system::error_code error) {
    const auto self = weak.lock();
    if (error || !self) return;
    if (self->period != Duration::zero()) Arm(self, Now() + self->period);
    self->action();
  }));
}

struct LoopReader {
  LoopReader(boost::asio::io_context& io, int descriptor, Callback<> its_action)
      : stream(io, descriptor), action(std::move(its_action)) {}
  ~LoopReader() { stream.release(); }

  boost::asio::posix::stream_descriptor stream;
  Callback<> action;
};

void Arm(const std::shared_ptr<LoopReader>& reader) {
  reader->stream.async_wait(boost::asio::posix::stream_descriptor::wait_read,
                            Recycling([weak = std::weak_ptr(reader)](boost::system::error_code error) {
                              const auto self = weak.lock();
                              if (error || !self) return;
                              self->action();
                              Arm(self);
                            }));
}

}  // namespace

EventLoop::EventLoop() : io_(std::make_unique<boost::asio::io_context>(1)) {}
EventLoop::~EventLoop() = default;

void EventLoop::Post(Callback<> action) { boost::asio::post(*io_, Recycling(std::move(action))); }
void EventLoop::Stop() { io_->stop(); }

Subscription EventLoop::At(Instant when, Callback<> action) {
  auto timer = MakeRecycled<LoopTimer>(LoopTimer{boost::asio::steady_timer(*io_), std::move(action), Duration::zero()});
  Arm(timer, when);
  return timer;
}

Subscription EventLoop::Every(Duration period, Callback<> action) {
  auto timer = MakeRecycled<LoopTimer>(LoopTimer{boost::asio::steady_timer(*io_), std::move(action), period});
  Arm(timer, Now() + period);
  return timer;
}

Subscription EventLoop::OnReadable(int descriptor, Callback<> action) {
  auto reader = std::make_shared<LoopReader>(*io_, descriptor, std::move(action));
  Arm(reader);
  return reader;
}

void EventLoop::Run() {
  const auto keep_running = boost::asio::make_work_guard(*io_);
  io_->restart();
  io_->run();
}

}  // namespace stria
