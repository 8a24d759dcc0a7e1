#pragma once

#include <string>
#include <vector>

#include "core/base/image.h"
#include "core/geometry/frame_set.h"
#include "proto/base/json.h"

namespace stria {

// The `frames` message: a line of frames.jsonl, and `images`, which has each camera's raw pixels or null.
Json FramesMessage(const FrameSet& frames, const std::vector<std::string>& cameras);

struct ReceivedFrames {
  FrameInfo info;
  std::vector<std::string> cameras;
  std::vector<Image> images;
};
ReceivedFrames ParseFramesMessage(const Json& message);

}  // namespace stria
