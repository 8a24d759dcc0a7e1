#pragma once

#include <boost/circular_buffer.hpp>
#include <optional>
#include <vector>

#include "daemon/capture/captured.h"

namespace stria {

// Groups the frames of cameras that share no clock into sets, each frame with those nearest to it in time. A frame
// with no partner is dropped. A camera that has been silent for half a second is left out.
class FrameMatcher {
 public:
  explicit FrameMatcher(std::size_t cameras) : streams_(cameras) {}

  // `frames_per_s` is 0 for a triggered camera.
  void Add(std::size_t camera, FramePtr frame, double frames_per_s);
  // Sets no longer wait for that camera, until its next frame.
  void Remove(std::size_t camera);
  // `info.time_s` is the mean of the exposures' middles, on the steady clock.
  [[nodiscard]] std::optional<CapturedSet> Next();

 private:
  static constexpr std::size_t kMaxWaitingFrames = 6;
  struct Stream {
    boost::circular_buffer<FramePtr> frames{kMaxWaitingFrames};  // One more pushes the oldest out.
    double tolerance_s = 0.0;
    std::optional<double> last_s;
    bool removed = false;
  };
  std::vector<Stream> streams_;
  std::optional<double> first_s_;
  double newest_s_ = 0.0;
  std::int64_t sets_ = 0;
};

}  // namespace stria
