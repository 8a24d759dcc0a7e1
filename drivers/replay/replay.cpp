#include "drivers/replay/replay.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/error.h"
#include "drivers/device/frame_clock.h"

namespace stria {

class ReplayDeck::Player final : public Camera {
 public:
  Player(std::shared_ptr<ReplayDeck> deck, std::size_t camera, double frames_per_s)
      : deck_(std::move(deck)), camera_(camera), clock_(deck_->epoch_, frames_per_s) {
    const std::size_t count = deck_->recording_.frames().size();
    Image first;
    for (std::size_t index = 0; first.empty() && index < count; ++index) first = deck_->recording_.Read(index, camera_);
    if (first.empty()) throw Error("{}: a camera has no images", deck_->folder_.string());
    format_ = {first.width(), first.height(), first.channels(), frames_per_s};
    // The last place is for darkness.
    const auto each_bytes = static_cast<std::size_t>(first.stride()) * first.height();
    const bool fits = each_bytes * count * deck_->recording_.cameras().size() <= kMaxDecodedBytes;
    decoded_.resize(fits ? count + 1 : 1);
  }

  [[nodiscard]] CameraFormat format() const override { return format_; }

  GrabStatus Grab(Frame& frame, std::chrono::milliseconds timeout) override {
    const std::optional<std::int64_t> number = clock_.Wait(kExposure, timeout);
    if (!number) return GrabStatus::kTimeout;
    frame.sequence = *number;
    frame.exposure_begin = clock_.Begin(*number);
    frame.exposure_end = SteadyClock::now();
    const std::optional<std::size_t> index = deck_->Choose(*number);
    repeats_ = std::exchange(shown_, index) == index ? repeats_ + 1 : 0;
    try {
      frame.image.Assign(Decode(index).view());
    } catch (const Error&) {
      return GrabStatus::kDamaged;
    }
    // A held frame must not look like a frozen camera, so the lowest bit of one corner pixel changes.
    if (repeats_ % 2 == 1) frame.image.row(0)[0] ^= 1U;
    return GrabStatus::kFrame;
  }

  bool SetExposure(std::chrono::microseconds /*exposure*/) override { return false; }
  bool SetGain(double /*gain_db*/) override { return false; }

 private:
  static constexpr std::chrono::microseconds kExposure{100};

  // A recording of up to this size is decoded only once.
  static constexpr std::size_t kMaxDecodedBytes = 256'000'000;

  struct Decoded {
    std::optional<std::size_t> index;
    Image image;
  };

  const Image& Decode(std::optional<std::size_t> index) {
    Decoded& kept = decoded_[index ? *index % decoded_.size() : decoded_.size() - 1];
    if (!kept.image.empty() && kept.index == index) return kept.image;
    Image image =
        index ? deck_->recording_.Read(*index, camera_) : Image(format_.width, format_.height, format_.channels);
    if (image.width() != format_.width || image.height() != format_.height || image.channels() != format_.channels) {
      throw Error("an image is missing, or unlike the first");
    }
    kept = {index, std::move(image)};
    return kept.image;
  }

  std::shared_ptr<ReplayDeck> deck_;
  std::size_t camera_;
  FrameClock clock_;
  CameraFormat format_;
  std::vector<Decoded> decoded_;
  std::optional<std::size_t> shown_;
  std::uint64_t repeats_ = 0;
};

class ReplayDeck::Remote final : public LaserController {
 public:
  explicit Remote(std::shared_ptr<ReplayDeck> deck) : deck_(std::move(deck)) {
    deck_->lit_ = false;
    deck_->controlled_ = true;
  }
  ~Remote() override { deck_->lit_ = false; }
  Remote(const Remote&) = delete;
  Remote& operator=(const Remote&) = delete;

  void SetLaser(int number) override { deck_->lit_ = number != 0; }
  bool StepServo(double target_us) override {
    deck_->pulse_us_ = std::clamp(target_us, limits().min_us, limits().max_us);
    return true;
  }
  [[nodiscard]] double servo_us() const override { return deck_->pulse_us_; }
  [[nodiscard]] ServoLimits limits() const override { return deck_->limits_; }
  void AssumeServo(double /*pulse_us*/) override {}
  void KeepAlive() override {}

 private:
  std::shared_ptr<ReplayDeck> deck_;
};

ReplayDeck::ReplayDeck(const std::filesystem::path& folder) : folder_(folder), recording_(folder) {
  std::vector<double> pulses_us;
  for (const FrameInfo& info : recording_.frames()) {
    if (info.laser && info.servo_us) pulses_us.push_back(*info.servo_us);
  }
  if (!pulses_us.empty()) limits_ = {std::ranges::min(pulses_us), std::ranges::max(pulses_us)};
  pulse_us_ = limits_.min_us;
}

std::optional<std::size_t> ReplayDeck::Choose(std::int64_t number) const {
  const std::vector<FrameInfo>& frames = recording_.frames();
  if (!controlled_) return static_cast<std::size_t>(number) % frames.size();
  const bool lit = lit_;
  const double pulse_us = pulse_us_;
  const auto miss_us = [&](std::size_t index) { return std::abs(frames[index].servo_us.value_or(0.0) - pulse_us); };
  std::optional<std::size_t> best;
  for (std::size_t index = 0; index < frames.size(); ++index) {
    if (frames[index].laser == lit && (!best || (lit && miss_us(index) < miss_us(*best)))) best = index;
  }
  return best;
}

std::unique_ptr<Camera> ReplayDeck::OpenCamera(const std::string& name, double frames_per_s) {
  const auto found = std::ranges::find(recording_.cameras(), name);
  if (found == recording_.cameras().end()) throw Error("{}: has no camera called '{}'", folder_.string(), name);
  return std::make_unique<Player>(shared_from_this(), found - recording_.cameras().begin(), frames_per_s);
}

std::unique_ptr<LaserController> ReplayDeck::OpenController() { return std::make_unique<Remote>(shared_from_this()); }

}  // namespace stria
