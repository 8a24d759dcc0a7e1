#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/capture/captured.h"
#include "daemon/runtime/event_loop.h"
#include "daemon/runtime/faults.h"

namespace stria {

struct CameraSource {
  std::string name;
  std::function<std::unique_ptr<Camera>()> open;
  std::optional<double> exposure_us;  // As configured.
};

struct CameraStatus {
  std::string name;
  bool online = false;  // It is giving frames.
  bool tried = false;   // It has come up or failed at least once.
  CameraFormat format;
  std::optional<double> exposure_us;
  std::uint64_t frames = 0;
  std::uint64_t dropped = 0;  // Because the ring was full.
  std::uint64_t damaged = 0;  // They came incomplete.
  std::uint64_t missed = 0;   // Other gaps in the camera's own count.
  std::uint64_t stale = 0;    // They came while it was frozen or lost.
  bool repeats = false;       // Its latest picture is the one before over again.
  int regular_frames = 0;     // How many in a row have come one period apart.
  FramePtr latest;            // Null while it is offline.
};

// The station's cameras, each on a thread that opens it, and opens it again whenever it fails.
class Cameras {
 public:
  // A free-running camera that gives no frame for `frame_timeout` is at fault.
  Cameras(EventLoop& loop, Faults& faults, const std::vector<CameraSource>& sources, Duration frame_timeout);
  ~Cameras();

  // In the configuration's order.
  [[nodiscard]] const std::vector<CameraStatus>& all() const { return status_; }
  // Throws Error if there is none of that name.
  [[nodiscard]] std::size_t IndexOf(const std::string& name) const;

  // Calls `listener` with each set of these cameras' frames, in this order, matched by time stamp. `info.time_s` is on
  // the steady clock. To work on a set, pass it to the workers, and skip sets until that is done. Throws Error.
  [[nodiscard]] Subscription Tap(const std::vector<std::string>& names,
                                 std::function<void(const CapturedSet&)> listener);

  // It holds for the camera from now on, also when it comes back.
  void SetExposure(std::size_t camera, double exposure_us);
  // While nobody needs frames at once, they are fetched only ten times a second, which saves most wake-ups.
  void Doze(bool dozing);
  // Takes a camera that repeats its picture out of use, and opens it again.
  void ReportFrozen(std::size_t camera);

  Signal<std::size_t, const FramePtr&> frame_arrived;
  // A camera came up or went down.
  Signal<std::size_t> changed;

 private:
  struct Channel;
  void Drain();
  void Accept(std::size_t camera, const FramePtr& frame);
  void TakeDown(std::size_t camera, FaultCode code, const std::string& detail);
  void BringUp(std::size_t camera);
  void CountLosses(std::size_t camera);
  void CheckHealth(std::size_t camera);

  Faults& faults_;
  int wake_descriptor_;
  std::vector<CameraStatus> status_;
  std::vector<std::unique_ptr<Channel>> channels_;
  Subscription readable_;
  Subscription health_timer_;
};

}  // namespace stria
