#include "daemon/station/scan_watch.h"

#include <algorithm>
#include <cmath>

#include "daemon/capture/pictures.h"
#include "daemon/station/station.h"

namespace stria {
namespace {

int PixelKey(const StripeSample& sample, int dx = 0, int dy = 0) {
  return (static_cast<int>(std::lround(sample.y)) + dy) * 2 * kMaxImageSidePx +
         static_cast<int>(std::lround(sample.x)) + dx;
}

// Whether most of `stripe` lies within a pixel of `anchor`.
bool Overlies(const Stripe& stripe, const std::vector<int>& anchor) {
  int tried = 0;
  int near = 0;
  for (std::size_t index = 0; index < stripe.samples.size(); index += 1 + stripe.samples.size() / 32) {
    bool found = false;
    for (const auto& [dx, dy] : {std::pair{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}}) {
      found = found || std::ranges::binary_search(anchor, PixelKey(stripe.samples[index], dx, dy));
    }
    ++tried;
    near += found ? 1 : 0;
  }
  return near > 0.8 * tried;
}

}  // namespace

bool ScanWatch::Streak::Lasts(bool holds, double time_s) {
  if (!holds || sets == 0) since_s = time_s;
  sets = holds ? sets + 1 : 0;
  return sets >= 4 && time_s - since_s >= 1.0;
}

ScanWatch::ScanWatch(Station& station, const Rig& rig, bool expect_stripe)
    : station_(station), expect_stripe_(expect_stripe) {
  for (const std::size_t camera : station.CamerasOf(rig)) {
    const CameraFormat& format = station.cameras.all()[camera].format;
    views_.emplace_back().camera = camera;
    views_.back().anchor.reserve(std::size_t{2} * (format.width + format.height));
  }
}

void ScanWatch::DropRepeats(CapturedSet& set) {
  PerCamera<bool> repeated;
  bool any_changed = false;
  for (std::size_t place = 0; place < views_.size(); ++place) {
    const FramePtr& frame = set.frames[place];
    const FramePtr previous = std::exchange(views_[place].previous, frame);
    repeated.push_back(Repeats(ViewOf(frame), ViewOf(previous)));
    any_changed = any_changed || (frame && !repeated.back());
  }
  // If every picture repeats, so may the scene: that is for CheckServo.
  for (std::size_t place = 0; any_changed && place < views_.size(); ++place) {
    View& view = views_[place];
    view.repeats = repeated[place] ? view.repeats + 1 : 0;
    if (repeated[place]) set.frames[place].reset();
    if (view.repeats == 3) station_.cameras.ReportFrozen(view.camera);
  }
}

void ScanWatch::Check(const Observation& observation, const PerCamera<bool>& present) {
  const double time_s = observation.profile.info.time_s;
  const bool seen = std::ranges::any_of(observation.stripes, [](const Stripe& s) { return !s.samples.empty(); });
  for (std::size_t place = 0; seen && place < views_.size(); ++place) {
    if (!present[place]) continue;
    const std::string& name = station_.cameras.all()[views_[place].camera].name;
    const bool blind = observation.stripes[place].samples.empty();
    if (!blind) station_.faults.Clear(FaultCode::kCameraDark, name);
    if (views_[place].blind.Lasts(blind, time_s)) {
      station_.faults.Raise({FaultCode::kCameraDark, name,
                             fmt::format("camera {}: it misses the stripe that another sees; is it covered?", name)});
    }
  }
  ++lit_sets_;
  blank_sets_ += seen ? 0 : 1;
  if (blank_.Lasts(!seen, time_s)) RaiseDeadLaser();
  if (seen && observation.profile.info.servo_us) CheckServo(observation);
}

void ScanWatch::Finish() {
  if (4 * blank_sets_ > lit_sets_) RaiseDeadLaser();
}

void ScanWatch::RaiseDeadLaser() {
  if (!expect_stripe_) return;
  station_.faults.Raise({.code = FaultCode::kLaserDead,
                         .source = "",
                         .detail = "no camera sees the stripe; check the laser, its interlock, the lenses and the "
                                   "sweep's range, then run: stria clear",
                         .stops = true,
                         .latched = true});
}

void ScanWatch::CheckServo(const Observation& observation) {
  const double pulse_us = *observation.profile.info.servo_us;
  // A frozen camera must not make a moving stripe seem still.
  bool moved = !anchor_us_;
  for (std::size_t place = 0; place < views_.size(); ++place) {
    const Stripe& stripe = observation.stripes[place];
    moved = moved || (!stripe.samples.empty() && !Overlies(stripe, views_[place].anchor));
  }
  if (moved) {
    anchor_us_ = pulse_us;
    sets_since_anchor_ = 0;
    for (std::size_t place = 0; place < views_.size(); ++place) {
      std::vector<int>& anchor = views_[place].anchor;
      anchor.clear();
      for (const StripeSample& sample : observation.stripes[place].samples) anchor.push_back(PixelKey(sample));
      std::ranges::sort(anchor);
    }
  } else if (++sets_since_anchor_ >= 2 && std::abs(pulse_us - *anchor_us_) > station_.config.sweep->slack_us) {
    station_.faults.Raise({.code = FaultCode::kServoStuck,
                           .source = "",
                           .detail = fmt::format("the stripe stayed still from {} to {} us; check the servo and its "
                                                 "power, then run: stria clear",
                                                 *anchor_us_, pulse_us),
                           .stops = true,
                           .latched = true});
  }
}

}  // namespace stria
