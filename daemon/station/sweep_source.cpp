#include <algorithm>
#include <cmath>
#include <deque>

#include "daemon/station/scan_source.h"
#include "daemon/station/station.h"

namespace stria {
namespace {

// A frame arrives long after its exposure: 30 ms on FireWire. So where the cameras keep time, the servo moves on as
// soon as their next exposures must have ended, and the frames are matched to each hold afterwards by their stamps. A
// frame that turns out not to lie within its hold is never used: the step is taken again.
class SweepSource final : public ScanSource, public std::enable_shared_from_this<SweepSource> {
 public:
  SweepSource(Station& station, const Rig& rig, int laser, std::vector<double> pulses_us, Sink sink)
      : station_(station),
        laser_(laser),
        pulses_us_(std::move(pulses_us)),
        sink_(std::move(sink)),
        cameras_(station.CamerasOf(rig)) {
    for (const RigCamera& camera : rig.cameras) in_use_.push_back(station.Usable(camera));
    subscriptions_ = {station.cameras.frame_arrived.Connect(
                          [this](std::size_t camera, const FramePtr& frame) { Take(camera, frame); }),
                      station.cameras.changed.Connect([this](std::size_t) { Advance(); })};
  }

  [[nodiscard]] std::optional<double> progress() const override {
    return static_cast<double>(delivered_) / static_cast<double>(steps());
  }

  void Move() {
    const double pulse_us = Pulse(next_);
    const Duration settle = station_.laser.SettleTime(pulse_us);
    station_.laser.Order(next_ == 0 ? 0 : laser_, pulse_us,
                         [weak = weak_from_this(), move = ++moves_, settle](std::optional<Instant> arrived) {
                           const auto self = weak.lock();
                           if (self && arrived && move == self->moves_) self->Hold(*arrived + settle);
                         });
  }

 private:
  // The laser was still over [from, until]. `until` is none while it still is.
  struct Window {
    std::size_t step = 0;
    Instant from;
    std::optional<Instant> until;
    PerCamera<FramePtr> frames;
    bool missed = false;
  };

  // Step 0 is the dark one.
  [[nodiscard]] std::size_t steps() const { return pulses_us_.size() + 1; }
  [[nodiscard]] double Pulse(std::size_t step) const { return pulses_us_[step == 0 ? 0 : step - 1]; }
  [[nodiscard]] const CameraStatus& Status(std::size_t place) const { return station_.cameras.all()[cameras_[place]]; }

  void Hold(Instant from) {
    windows_.push_back({next_++, from, std::nullopt, PerCamera<FramePtr>(cameras_.size())});
    const std::optional<Instant> exposed = PredictExposed(from);
    if (exposed && next_ < steps() && next_ > cautious_until_ && windows_.size() <= kMaxOpenWindows) {
      release_ = station_.loop.At(*exposed, [this] { Release(); });
    }
  }

  void Release() {
    release_.reset();
    windows_.back().until = Now();
    if (next_ < steps()) Move();
  }

  // When every camera will have finished an exposure that began after `from`.
  [[nodiscard]] std::optional<Instant> PredictExposed(Instant from) const {
    constexpr std::chrono::microseconds kJitter{1000};
    Instant exposed = from;
    for (std::size_t place = 0; place < cameras_.size(); ++place) {
      if (!in_use_[place]) continue;
      const CameraStatus& camera = Status(place);
      if (!camera.latest || camera.regular_frames < 4) return std::nullopt;
      const double period_s = 1.0 / camera.format.frames_per_s;
      const double periods = std::ceil(Seconds(from + kJitter - camera.latest->exposure_begin) / period_s);
      exposed = std::max(exposed, camera.latest->exposure_end + FromSeconds(periods * period_s) + kJitter);
    }
    return exposed;
  }

  void Take(std::size_t camera, const FramePtr& frame) {
    const auto place = static_cast<std::size_t>(std::ranges::find(cameras_, camera) - cameras_.begin());
    if (place == cameras_.size() || !in_use_[place]) return;
    for (Window& window : windows_) {
      if (window.frames[place] || frame->exposure_begin < window.from) continue;
      if (window.until && frame->exposure_end > *window.until) {
        window.missed = true;
      } else {
        window.frames[place] = frame;
      }
    }
    Advance();
  }

  [[nodiscard]] bool Complete(const Window& window) const {
    for (std::size_t place = 0; place < cameras_.size(); ++place) {
      if (in_use_[place] && !window.frames[place]) return false;
    }
    return std::ranges::any_of(window.frames, [](const FramePtr& frame) { return frame != nullptr; });
  }

  void Advance() {
    const std::weak_ptr<SweepSource> alive = weak_from_this();
    // A camera that fails sits out the rest of the sweep.
    for (std::size_t place = 0; place < cameras_.size(); ++place)
      in_use_[place] = in_use_[place] && Status(place).online;
    if (std::ranges::count(in_use_, true) == 0) return Sink(sink_).blind();
    while (!windows_.empty() && Complete(windows_.front())) {
      if (!windows_.front().until) Release();
      CapturedSet set = SetOf(std::move(windows_.front()));
      windows_.pop_front();
      const bool last = ++delivered_ == steps();
      const Sink sink = sink_;
      sink.add(std::move(set));
      if (alive.expired()) return;
      if (last) return sink.end();
    }
    if (!windows_.empty() && windows_.front().missed) {
      next_ = windows_.front().step;
      cautious_until_ = next_ + kCautiousSteps;
      windows_.clear();
      release_.reset();
      Move();
    }
  }

  [[nodiscard]] CapturedSet SetOf(Window window) const {
    CapturedSet set{.info = {}, .frames = std::move(window.frames)};
    set.info.laser = window.step > 0;
    set.info.servo_us = Pulse(window.step);
    set.info.time_s = Seconds(window.from - began_);
    return set;
  }

  static constexpr std::size_t kMaxOpenWindows = 3;
  static constexpr std::size_t kCautiousSteps = 4;

  Station& station_;
  const int laser_;
  const std::vector<double> pulses_us_;
  const Sink sink_;
  const std::vector<std::size_t> cameras_;
  const Instant began_ = Now();
  std::vector<bool> in_use_;
  std::pmr::deque<Window> windows_{Recycled()};
  std::size_t next_ = 0;
  std::size_t delivered_ = 0;
  std::size_t cautious_until_ = 0;
  std::uint64_t moves_ = 0;
  Subscription release_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace

std::vector<double> PlanSweep(const Station& station, const ScanRequest& request, const Recipe* recipe) {
  const SweepRange usual = recipe != nullptr && recipe->sweep ? *recipe->sweep : station.config.sweep->range;
  const double from_us = request.from_us.value_or(usual.from_us);
  const double to_us = request.to_us.value_or(usual.to_us);
  const double step_us = request.step_us.value_or(usual.step_us);
  const double low_us = std::min(from_us, to_us);
  const double high_us = std::max(from_us, to_us);
  const ServoLimits limits = station.laser.source()->limits;
  if (low_us < limits.min_us || high_us > limits.max_us) {
    throw Refused(Refusal::kBadValue, fmt::format("the sweep from {} to {} us leaves the servo's travel, {} to {} us",
                                                  from_us, to_us, limits.min_us, limits.max_us));
  }
  const double count = std::floor((high_us - low_us) / step_us + 1e-9) + 1;
  if (!(step_us > 0.0 && count <= kMaxProfilesPerScan)) {
    throw Refused(Refusal::kBadValue, fmt::format("a sweep has at most {} steps", kMaxProfilesPerScan));
  }
  std::vector<double> pulses_us;
  for (int step = 0; step < count; ++step) pulses_us.push_back(low_us + step * step_us);
  if (station.laser.servo_us() > (pulses_us.front() + pulses_us.back()) / 2) std::ranges::reverse(pulses_us);
  return pulses_us;
}

std::shared_ptr<ScanSource> StartSweep(Station& station, const Rig& rig, int laser, std::vector<double> pulses_us,
                                       ScanSource::Sink sink) {
  auto source = std::make_shared<SweepSource>(station, rig, laser, std::move(pulses_us), std::move(sink));
  source->Move();
  return source;
}

}  // namespace stria
