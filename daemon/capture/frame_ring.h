#pragma once

#include <atomic>
#include <boost/lockfree/spsc_queue.hpp>
#include <cstdint>
#include <memory>
#include <vector>

#include "daemon/capture/captured.h"

namespace stria {

// Carries one camera's frames to the station's thread with no lock, copy or allocation on the capture side. When every
// frame is queued or in use, the newest is dropped and counted. Make it with std::make_shared.
class FrameRing : public std::enable_shared_from_this<FrameRing> {
 public:
  explicit FrameRing(std::size_t frames) : slots_(frames), filled_(frames) {}

  // Capture thread only. Shapes the idle frames, so that filling them allocates nothing.
  void Prepare(const CameraFormat& format);
  // Capture thread only. The frame to fill next. It stays the same until Push.
  [[nodiscard]] Frame& Writable() noexcept;
  // Capture thread only. Hands that frame over, or counts a drop and returns false if it was the spare.
  bool Push() noexcept;
  // Capture thread only. How many frames have yet to be popped.
  [[nodiscard]] std::size_t waiting() const { return slots_.size() - filled_.write_available(); }

  // One consumer thread only. Null if nothing waits. Any thread may drop the result, which frees the frame.
  [[nodiscard]] FramePtr Pop();
  // Any thread.
  [[nodiscard]] std::uint64_t dropped() const { return dropped_.load(std::memory_order_relaxed); }

 private:
  struct Slot {
    Frame frame;
    std::atomic<bool> taken = false;
  };
  std::vector<Slot> slots_;
  boost::lockfree::spsc_queue<Slot*> filled_;
  Slot* writing_ = nullptr;
  Frame spare_;
  std::atomic<std::uint64_t> dropped_ = 0;
};

}  // namespace stria
