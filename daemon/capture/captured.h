#pragma once

#include <boost/container/static_vector.hpp>
#include <memory>

#include "core/geometry/frame_set.h"
#include "core/geometry/rig.h"
#include "drivers/device/camera.h"

namespace stria {

// A frame of a capture ring. Any thread may hold one. Holding more than a few makes that camera drop frames, so copy
// what you keep.
using FramePtr = std::shared_ptr<const Frame>;

inline SteadyClock::time_point MidExposure(const Frame& frame) {
  return frame.exposure_begin + (frame.exposure_end - frame.exposure_begin) / 2;
}

inline ImageView ViewOf(const FramePtr& frame) { return frame ? frame->image.view() : ImageView{}; }

template <typename T>
using PerCamera = boost::container::static_vector<T, kMaxCameras>;

// The frames of one moment. A camera that gave none has null.
struct CapturedSet {
  FrameInfo info;
  PerCamera<FramePtr> frames;

  // Reuses the memory of `views`.
  void View(FrameSet& views) const {
    views.info = info;
    views.images.clear();
    for (const FramePtr& frame : frames) views.images.push_back(ViewOf(frame));
  }
  [[nodiscard]] FrameSet View() const {
    FrameSet views;
    View(views);
    return views;
  }
};

}  // namespace stria
