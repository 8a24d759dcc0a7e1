#include "daemon/capture/capture_thread.h"

#include <pthread.h>
#include <sys/eventfd.h>

#include <cmath>

namespace stria {
namespace {

// Enough for what a sweep, the laser's check and a few taps hold at once, with half a second to spare.
constexpr std::size_t kRingFrames = 32;
constexpr std::chrono::milliseconds kGrabTimeout{100};
constexpr std::chrono::seconds kFirstFrameAllowance{2};

}  // namespace

CaptureThread::CaptureThread(Setup setup)
    : setup_(std::move(setup)), ring_(std::make_shared<FrameRing>(kRingFrames)), thread_([this] { Run(); }) {}

CaptureThread::~CaptureThread() {
  Close();
  thread_.join();
}

void CaptureThread::Close() { closing_ = true; }

void CaptureThread::Run() {
  ::pthread_setname_np(::pthread_self(), "capture");
  while (!closing_) {
    std::unique_ptr<Camera> camera;  // It outlives the report, since closing a dead camera can take seconds.
    try {
      reopen_ = false;
      camera = setup_.open();
      ring_->Prepare(camera->format());
      setup_.opened(camera->format());
      Stream(*camera);
    } catch (const std::exception& error) {
      setup_.failed(FaultCode::kCameraLost, error.what());
    }
    camera.reset();
    for (int pause = 0; pause < 3 && !closing_; ++pause) std::this_thread::sleep_for(kGrabTimeout);
  }
}

void CaptureThread::Stream(Camera& camera) {
  const bool free_running = camera.format().frames_per_s > 0.0;
  Instant deadline = Now() + setup_.frame_timeout + kFirstFrameAllowance;
  std::optional<std::uint64_t> sequence;
  std::uint64_t damaged = 0;  // Since that frame.
  double exposure_us = 0.0;
  while (!closing_ && !reopen_) {
    if (const double wanted_us = exposure_us_; wanted_us != exposure_us) {
      exposure_us = wanted_us;
      camera.SetExposure(std::chrono::microseconds(std::lround(exposure_us)));
    }
    Frame& frame = ring_->Writable();
    const GrabStatus status = camera.Grab(frame, kGrabTimeout);
    if (status == GrabStatus::kLost) return setup_.failed(FaultCode::kCameraLost, "it has gone; check its cable");
    if (status == GrabStatus::kFrame) {
      if (sequence && frame.sequence > *sequence + damaged) missed_ += frame.sequence - *sequence - 1 - damaged;
      sequence = frame.sequence;
      deadline = Now() + setup_.frame_timeout;
      damaged = 0;
      if (ring_->Push() && (!dozing_ || ring_->waiting() >= kRingFrames / 4))
        ::eventfd_write(setup_.wake_descriptor, 1);
      continue;
    }
    if (status == GrabStatus::kDamaged) {
      ++damaged_;
      ++damaged;
    }
    if (free_running && Now() > deadline) {
      return damaged > 0 ? setup_.failed(FaultCode::kCameraPackets, "every frame arrives incomplete")
                         : setup_.failed(FaultCode::kCameraFrozen, "it gives no frames");
    }
  }
}

}  // namespace stria
