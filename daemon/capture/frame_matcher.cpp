#include "daemon/capture/frame_matcher.h"

#include <algorithm>

namespace stria {
namespace {

constexpr double kSilenceS = 0.5;
// Triggered cameras expose together, but their frames are stamped as they arrive.
constexpr double kTriggeredToleranceS = 0.008;

double MidExposureS(const FramePtr& frame) {
  return std::chrono::duration<double>(MidExposure(*frame).time_since_epoch()).count();
}

}  // namespace

void FrameMatcher::Add(std::size_t camera, FramePtr frame, double frames_per_s) {
  Stream& stream = streams_[camera];
  // A little over half a period, so that cameras in exact antiphase keep the same partners.
  stream.tolerance_s = frames_per_s > 0.0 ? 0.6 / frames_per_s : kTriggeredToleranceS;
  const double time_s = MidExposureS(frame);
  // After a pause of them all, such as a conveyor's, none is more silent than the others.
  if (!first_s_ || time_s - newest_s_ > kSilenceS) first_s_ = time_s;
  stream.last_s = time_s;
  stream.removed = false;
  newest_s_ = std::max(newest_s_, time_s);
  stream.frames.push_back(std::move(frame));
}

void FrameMatcher::Remove(std::size_t camera) {
  Stream& stream = streams_[camera];
  stream.frames.clear();
  stream.last_s.reset();
  stream.removed = true;
}

std::optional<CapturedSet> FrameMatcher::Next() {
  for (bool dropped = true; dropped;) {
    std::optional<double> latest_s;
    for (const Stream& stream : streams_) {
      if (!stream.frames.empty()) {
        latest_s = std::max(latest_s.value_or(0.0), MidExposureS(stream.frames.front()));
      } else if (!stream.removed &&
                 newest_s_ - std::max(stream.last_s.value_or(0.0), first_s_.value_or(0.0)) < kSilenceS) {
        return std::nullopt;
      }
    }
    if (!latest_s) return std::nullopt;
    dropped = false;
    for (Stream& stream : streams_) {
      if (!stream.frames.empty() && *latest_s - MidExposureS(stream.frames.front()) > stream.tolerance_s) {
        stream.frames.pop_front();
        dropped = true;
      }
    }
  }
  CapturedSet set;
  set.info.frame = sets_++;
  int count = 0;
  for (Stream& stream : streams_) {
    FramePtr& frame = set.frames.emplace_back();
    if (stream.frames.empty()) continue;
    frame = std::move(stream.frames.front());
    stream.frames.pop_front();
    set.info.time_s += (MidExposureS(frame) - set.info.time_s) / ++count;
  }
  return set;
}

}  // namespace stria
