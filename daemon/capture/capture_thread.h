#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <thread>

#include "daemon/capture/frame_ring.h"
#include "daemon/runtime/event_loop.h"
#include "proto/rpc/codes.h"

namespace stria {

// Opens one camera, fills its ring, and opens it again whenever it fails. Any thread may call it.
class CaptureThread {
 public:
  struct Setup {
    std::function<std::unique_ptr<Camera>()> open;
    Duration frame_timeout;
    int wake_descriptor = -1;  // An eventfd, written after each frame.
    // Both run on the capture thread, and only when the camera comes or goes.
    std::function<void(const CameraFormat&)> opened;
    std::function<void(FaultCode, const std::string& cause)> failed;
  };
  explicit CaptureThread(Setup setup);
  ~CaptureThread();

  // Begins what the destructor waits for.
  void Close();
  void Reopen() { reopen_ = true; }
  // Wakes the station only when several frames wait.
  void Doze(bool dozing) { dozing_ = dozing; }
  void SetExposure(double exposure_us) { exposure_us_ = exposure_us; }

  [[nodiscard]] FrameRing& ring() const { return *ring_; }
  [[nodiscard]] std::uint64_t damaged() const { return damaged_; }
  [[nodiscard]] std::uint64_t missed() const { return missed_; }

 private:
  void Run();
  void Stream(Camera& camera);

  const Setup setup_;
  const std::shared_ptr<FrameRing> ring_;
  std::atomic<bool> closing_ = false;
  std::atomic<bool> reopen_ = false;
  std::atomic<bool> dozing_ = false;
  std::atomic<double> exposure_us_ = 0.0;  // 0 leaves the configured one.
  std::atomic<std::uint64_t> damaged_ = 0;
  std::atomic<std::uint64_t> missed_ = 0;
  std::thread thread_;
};

}  // namespace stria
