#include <algorithm>
#include <cmath>
#include <deque>

#include "daemon/station/scan_source.h"
#include "daemon/station/station.h"

namespace stria {
namespace {

class ConveyorSource final : public ScanSource, public std::enable_shared_from_this<ConveyorSource> {
 public:
  ConveyorSource(Station& station, const Rig& rig, std::optional<double> length_mm, Sink sink)
      : station_(station),
        config_(*station.config.conveyor),
        travel_(rig.conveyor.value_or(config_.direction)),
        length_mm_(length_mm),
        sink_(std::move(sink)) {
    std::vector<std::string> names;
    for (const RigCamera& camera : rig.cameras) {
      const FramePtr& latest = station.cameras.all()[station.cameras.IndexOf(camera.name)].latest;
      in_use_.push_back(station.Usable(camera));
      first_sequences_.push_back(latest ? std::optional(latest->sequence) : std::nullopt);
      last_sequences_.emplace_back();
      names.push_back(camera.name);
    }
    subscriptions_ = {station.cameras.Tap(names, [this](const CapturedSet& set) { Take(set); }),
                      station.cameras.changed.Connect([this, places = station.CamerasOf(rig)](std::size_t camera) {
                        // A camera that fails sits out the rest of the scan.
                        for (std::size_t place = 0; place < places.size(); ++place) {
                          in_use_[place] = in_use_[place] && places[place] != camera;
                        }
                      }),
                      station.loop.Every(std::chrono::milliseconds(20), [this] { Deliver(); })};
  }

  void Light(int laser) {
    station_.laser.Order(laser, std::nullopt, [weak = weak_from_this()](std::optional<Instant> lit) {
      const auto self = weak.lock();
      if (self && lit) self->lit_ = *lit + std::chrono::milliseconds(5);
    });
  }

  [[nodiscard]] std::optional<double> progress() const override {
    if (!length_mm_) return std::nullopt;
    return std::min(1.0, std::abs(last_mm_.value_or(0.0)) / *length_mm_);
  }

  // A lost frame leaves no line, so the inspection's coverage does not show it.
  [[nodiscard]] std::string lapse() const override {
    constexpr std::uint64_t kMostLostInARow = 2;
    if (most_lost_ <= kMostLostInARow && 10 * lost_ <= lost_ + delivered_) return {};
    return fmt::format("{} of {} frames were lost, up to {} in a row, so some of the part went by unseen", lost_,
                       lost_ + delivered_, most_lost_);
  }

 private:
  // How many frames every camera of `set` has lost since the set before.
  std::uint64_t LostBefore(const CapturedSet& set) {
    std::optional<std::uint64_t> lost;
    for (std::size_t place = 0; place < set.frames.size(); ++place) {
      if (!set.frames[place]) continue;
      const std::uint64_t sequence = set.frames[place]->sequence;
      const std::optional<std::uint64_t> last = std::exchange(last_sequences_[place], sequence);
      if (last && sequence > *last) lost = std::min(lost.value_or(sequence), sequence - *last - 1);
    }
    return lost.value_or(0);
  }

  static Instant TimeOf(const CapturedSet& set) { return Instant(FromSeconds(set.info.time_s)); }

  void Take(CapturedSet set) {
    bool any = false;
    for (std::size_t place = 0; place < set.frames.size(); ++place) {
      FramePtr& frame = set.frames[place];
      if (!in_use_[place]) frame.reset();
      if (!frame) continue;
      if (!first_sequences_[place]) first_sequences_[place] = frame->sequence - 1;
      if (!lit_ || frame->exposure_begin < *lit_) return;
      any = true;
    }
    if (any) waiting_.push_back(std::move(set));
    Deliver();
  }

  // How far the conveyor had gone since the scan began.
  [[nodiscard]] ConveyorPosition TravelAt(const CapturedSet& set, Instant time) {
    if (config_.source == PositionSource::kTrigger) {
      const auto place = std::ranges::find_if(set.frames, [](const FramePtr& frame) { return frame != nullptr; });
      const auto triggers = (*place)->sequence - first_sequences_[place - set.frames.begin()].value_or(0);
      return {static_cast<double>(triggers) * config_.mm_per_frame, 0.0};
    }
    if (config_.source == PositionSource::kSpeed) {
      const double mm = config_.speed_mm_per_s * Seconds(time - began_);
      return {mm, config_.speed_error * mm};
    }
    const ConveyorPosition now = station_.conveyor.At(time).value_or(ConveyorPosition{});
    if (!origin_mm_) origin_mm_ = station_.conveyor.At(began_).value_or(ConveyorPosition{}).mm;
    return {now.mm - *origin_mm_, now.sigma_mm};
  }

  // A reported position is best fitted between reports, so a set waits a little for those that follow it.
  [[nodiscard]] bool Ripe(const CapturedSet& set) const {
    using namespace std::chrono_literals;
    const auto reported = station_.conveyor.last_report();
    return config_.source != PositionSource::kPlc ||
           (reported && (*reported > TimeOf(set) + 100ms || Now() > TimeOf(set) + 400ms));
  }

  void Deliver() {
    constexpr std::size_t kMaxWaiting = 16;
    const std::weak_ptr<ConveyorSource> alive = weak_from_this();
    if (std::ranges::count(in_use_, true) == 0) return Sink(sink_).blind();
    while (!waiting_.empty() && (Ripe(waiting_.front()) || waiting_.size() > kMaxWaiting)) {
      CapturedSet set = std::move(waiting_.front());
      waiting_.pop_front();
      const ConveyorPosition position = TravelAt(set, TimeOf(set));
      // Cameras that run free see the part at different places.
      double skew_mm = 0.0;
      for (const FramePtr& frame : set.frames) {
        if (frame) skew_mm = std::max(skew_mm, std::abs(TravelAt(set, MidExposure(*frame)).mm - position.mm));
      }
      const std::uint64_t lost = LostBefore(set);
      constexpr double kStandstillMm = 0.005;
      if (last_mm_ && std::abs(position.mm - *last_mm_) < kStandstillMm) continue;
      last_mm_ = position.mm;
      ++delivered_;
      lost_ += lost;
      most_lost_ = std::max(most_lost_, lost);
      set.info.shift_mm = travel_ * position.mm;
      set.info.shift_sigma_mm = std::hypot(position.sigma_mm, skew_mm);
      set.info.time_s = Seconds(TimeOf(set) - began_);
      const Sink sink = sink_;
      sink.add(std::move(set));
      if (alive.expired()) return;
      if (length_mm_ && std::abs(position.mm) >= *length_mm_) return sink.end();
    }
  }

  Station& station_;
  const ConveyorConfig& config_;
  const Vec3 travel_;
  const std::optional<double> length_mm_;
  const Sink sink_;
  const Instant began_ = Now();
  std::vector<bool> in_use_;
  std::vector<std::optional<std::uint64_t>> first_sequences_;
  std::vector<std::optional<std::uint64_t>> last_sequences_;
  std::uint64_t delivered_ = 0;
  std::uint64_t lost_ = 0;
  std::uint64_t most_lost_ = 0;
  std::optional<Instant> lit_;
  std::optional<double> origin_mm_;
  std::optional<double> last_mm_;
  std::pmr::deque<CapturedSet> waiting_{Recycled()};
  std::vector<Subscription> subscriptions_;
};

}  // namespace

std::shared_ptr<ScanSource> StartConveyorScan(Station& station, const Rig& rig, int laser,
                                              std::optional<double> length_mm, ScanSource::Sink sink) {
  auto source = std::make_shared<ConveyorSource>(station, rig, length_mm, std::move(sink));
  source->Light(laser);
  return source;
}

}  // namespace stria
