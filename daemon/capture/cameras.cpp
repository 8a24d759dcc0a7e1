#include "daemon/capture/cameras.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "daemon/capture/capture_thread.h"
#include "daemon/capture/frame_matcher.h"
#include "daemon/capture/pictures.h"
#include "daemon/runtime/log.h"
#include "proto/base/text.h"

namespace stria {

using namespace std::chrono_literals;

struct Cameras::Channel {
  std::unique_ptr<CaptureThread> thread;
  bool open = false;

  FramePtr frozen_picture;  // Until it changes, the camera stays out of use.
  Instant reopened;
  Instant last_change;
  int changes_in_a_row = 0;

  double level = 0.0;
  double usual_level = 0.0;
  Instant last_bright;
  bool dimmed = false;  // It raised camera_dark.

  std::uint64_t lost_when_told = 0;
  Instant quiet_until;

  // Of about the last second.
  double recent_frames = 0.0;
  double recent_damaged = 0.0;

  [[nodiscard]] bool dim() const {
    constexpr double kLitRoomLevel = 20.0;
    return usual_level > kLitRoomLevel && level < 0.25 * usual_level;
  }
  [[nodiscard]] bool newly_dim() const { return dim() && !dimmed; }
};

Cameras::Cameras(EventLoop& loop, Faults& faults, const std::vector<CameraSource>& sources, Duration frame_timeout)
    : faults_(faults), wake_descriptor_(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  readable_ = loop.OnReadable(wake_descriptor_, [this] { Drain(); });
  for (const CameraSource& source : sources) {
    const std::size_t camera = status_.size();
    status_.emplace_back().name = source.name;
    status_.back().exposure_us = source.exposure_us;
    const auto opened = [this, &loop, camera](const CameraFormat& format) {
      loop.Post([this, camera, format] {
        channels_[camera]->open = true;
        status_[camera].format = format;
        if (format.frames_per_s == 0.0 && !channels_[camera]->frozen_picture) BringUp(camera);
      });
    };
    const auto failed = [this, &loop, camera](FaultCode code, const std::string& cause) {
      loop.Post([this, camera, code, cause] {
        channels_[camera]->open = false;
        channels_[camera]->frozen_picture.reset();
        TakeDown(camera, code, cause);
      });
    };
    channels_.emplace_back(std::make_unique<Channel>())->thread = std::make_unique<CaptureThread>(
        CaptureThread::Setup{source.open, frame_timeout, wake_descriptor_, opened, failed});
  }
  health_timer_ = loop.Every(100ms, [this] {
    Drain();
    for (std::size_t camera = 0; camera < status_.size(); ++camera) {
      CountLosses(camera);
      CheckHealth(camera);
    }
  });
}

Cameras::~Cameras() {
  for (const auto& channel : channels_) channel->thread->Close();
  channels_.clear();
  readable_.reset();
  ::close(wake_descriptor_);
}

std::size_t Cameras::IndexOf(const std::string& name) const {
  const auto found = std::ranges::find(status_, name, &CameraStatus::name);
  if (found != status_.end()) return found - status_.begin();
  std::vector<std::string_view> names;
  for (const CameraStatus& camera : status_) names.push_back(camera.name);
  throw Error("the station has no camera '{}'; {}", name, Suggestion(name, names));
}

Subscription Cameras::Tap(const std::vector<std::string>& names, std::function<void(const CapturedSet&)> listener) {
  std::vector<std::size_t> chosen;
  for (const std::string& name : names) chosen.push_back(IndexOf(name));
  return frame_arrived.Connect([this, chosen, listener = std::move(listener), matcher = FrameMatcher(chosen.size())](
                                   std::size_t camera, const FramePtr& frame) mutable {
    for (std::size_t place = 0; place < chosen.size(); ++place) {
      if (chosen[place] == camera) matcher.Add(place, frame, status_[camera].format.frames_per_s);
      if (!status_[chosen[place]].online) matcher.Remove(place);
    }
    // One a frame, since the listener may end the tap. Sets cannot form faster than frames come.
    if (const auto set = matcher.Next()) listener(*set);
  });
}

void Cameras::SetExposure(std::size_t camera, double exposure_us) {
  status_[camera].exposure_us = exposure_us;
  channels_[camera]->usual_level = 0.0;
  channels_[camera]->thread->SetExposure(exposure_us);
}

void Cameras::Doze(bool dozing) {
  for (const auto& channel : channels_) channel->thread->Doze(dozing);
}

void Cameras::ReportFrozen(std::size_t camera) {
  if (!status_[camera].online) return;
  channels_[camera]->frozen_picture = status_[camera].latest;
  TakeDown(camera, FaultCode::kCameraFrozen, "it repeats one picture");
}

void Cameras::Drain() {
  eventfd_t count = 0;
  ::eventfd_read(wake_descriptor_, &count);
  // In turn, so that listeners get frames in about the order that they were taken.
  for (bool any = true; any;) {
    any = false;
    for (std::size_t camera = 0; camera < channels_.size(); ++camera) {
      const FramePtr frame = channels_[camera]->thread->ring().Pop();
      if (frame) Accept(camera, frame);
      any = any || frame;
    }
  }
}

void Cameras::Accept(std::size_t camera, const FramePtr& frame) {
  Channel& channel = *channels_[camera];
  CameraStatus& status = status_[camera];
  if (!channel.open) {
    ++status.stale;
    return;
  }
  const ImageView image = frame->image.view();
  // The first picture of a camera that has been opened again is new, whether or not the camera is alive.
  const FramePtr previous = channel.frozen_picture ? std::exchange(channel.frozen_picture, frame) : status.latest;
  status.repeats = Repeats(image, ViewOf(previous));
  if (status.repeats) {
    channel.changes_in_a_row = 0;
  } else {
    channel.changes_in_a_row = std::min(channel.changes_in_a_row + 1, 1000);
    channel.last_change = Now();
  }
  if (channel.frozen_picture && channel.changes_in_a_row < 2) {
    ++status.stale;
    return;
  }
  channel.frozen_picture.reset();

  const double periods =
      previous ? Seconds(frame->exposure_begin - previous->exposure_begin) * status.format.frames_per_s : 0.0;
  status.regular_frames = std::abs(periods - 1.0) < 0.1 ? std::min(status.regular_frames + 1, 1000) : 0;
  status.latest = frame;
  ++status.frames;
  channel.recent_frames += 1.0;
  channel.level = GreyLevel(image);
  if (!status.online) BringUp(camera);
  frame_arrived.Emit(camera, frame);
}

void Cameras::BringUp(std::size_t camera) {
  CameraStatus& status = status_[camera];
  status.online = status.tried = true;
  channels_[camera]->last_change = channels_[camera]->last_bright = Now();
  LogInfo(fmt::format("camera {} is up: {}x{}", status.name, status.format.width, status.format.height));
  for (const FaultCode code : {FaultCode::kCameraLost, FaultCode::kCameraFrozen, FaultCode::kCameraPackets}) {
    faults_.Clear(code, status.name);
  }
  changed.Emit(camera);
}

void Cameras::TakeDown(std::size_t camera, FaultCode code, const std::string& detail) {
  CameraStatus& status = status_[camera];
  const bool news = status.online || !status.tried;
  status.online = false;
  status.tried = true;
  status.latest.reset();
  channels_[camera]->changes_in_a_row = 0;
  channels_[camera]->recent_damaged = 0.0;
  faults_.Raise({code, status.name, fmt::format("camera {}: {}", status.name, detail)});
  if (news) changed.Emit(camera);
}

void Cameras::CountLosses(std::size_t camera) {
  Channel& channel = *channels_[camera];
  CameraStatus& status = status_[camera];
  status.missed = channel.thread->missed();
  status.dropped = channel.thread->ring().dropped();
  const std::uint64_t lost = status.missed + status.dropped;
  if (lost == channel.lost_when_told || Now() < channel.quiet_until) return;
  LogWarning(
      fmt::format("camera {} has lost {} more frames; in all, {} dropped as the station fell behind, and {} missed",
                  status.name, lost - channel.lost_when_told, status.dropped, status.missed));
  channel.lost_when_told = lost;
  channel.quiet_until = Now() + 10s;
}

void Cameras::CheckHealth(std::size_t camera) {
  Channel& channel = *channels_[camera];
  CameraStatus& status = status_[camera];
  const std::uint64_t newly_damaged = channel.thread->damaged() - status.damaged;
  status.damaged += newly_damaged;
  if (channel.frozen_picture && Now() - channel.reopened > 5s) {
    channel.reopened = Now();
    channel.thread->Reopen();
  }
  if (!status.online) return;
  const auto another = [&](auto holds) {
    for (std::size_t other = 0; other < channels_.size(); ++other) {
      if (other != camera && status_[other].online && holds(*channels_[other])) return true;
    }
    return false;
  };

  channel.recent_frames *= 0.9;
  channel.recent_damaged = 0.9 * channel.recent_damaged + static_cast<double>(newly_damaged);
  if (channel.recent_damaged > std::max(2.0, 0.1 * channel.recent_frames)) {
    faults_.Raise({FaultCode::kCameraPackets, status.name,
                   fmt::format("camera {}: frames arrive incomplete; check its cable and packet size", status.name)});
  } else if (channel.recent_damaged < 0.1) {
    faults_.Clear(FaultCode::kCameraPackets, status.name);
  }

  // When the room's light goes out, several cameras dim together. When a lens is covered, only one does.
  if (channel.newly_dim() && another([](const Channel& other) { return other.newly_dim(); })) {
    for (const auto& each : channels_) {
      if (each->newly_dim()) each->usual_level = each->level;
    }
  }
  // A scan in which it saw the stripe has ended the fault.
  if (channel.dimmed && !faults_.Has(FaultCode::kCameraDark, status.name)) channel.usual_level = channel.level;
  const bool dim = channel.dim();
  if (!dim || !another([](const Channel& other) { return other.level > 0.7 * other.usual_level; })) {
    channel.last_bright = Now();
  }
  if (!dim) {
    channel.usual_level += 0.2 * (channel.level - channel.usual_level);
    if (std::exchange(channel.dimmed, false)) faults_.Clear(FaultCode::kCameraDark, status.name);
  } else if (Now() - channel.last_bright > 1s) {
    channel.dimmed = true;
    faults_.Raise({FaultCode::kCameraDark, status.name, fmt::format("camera {}: it has gone dark", status.name)});
  }

  // A source that replays pictures repeats them on every camera at once.
  if (status.latest && status.latest->exposure_end - channel.last_change > 1s && channel.changes_in_a_row == 0 &&
      another([](const Channel& other) { return other.changes_in_a_row >= 10; })) {
    ReportFrozen(camera);
  }
}

}  // namespace stria
