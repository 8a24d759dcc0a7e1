#include "drivers/dc1394/dc1394_camera.h"

#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <set>

#include "core/base/error.h"
#include "drivers/dc1394/iidc_bus.h"
#include "drivers/dc1394/iidc_mode.h"
#include "drivers/device/frame_clock.h"

namespace stria {
namespace {

constexpr std::uint32_t kDmaFrames = 8;
constexpr int kBusBandwidthUnits = 4915;

// Marks a camera as this process's.
class IidcClaim {
 public:
  IidcClaim(const IidcBus& bus, std::uint64_t guid) : guid_(guid) {
    const std::lock_guard lock(mutex_);
    // After a crash the kernel frees the channels while the cameras go on sending on them.
    for (const std::uint64_t other : claimed_.empty() ? bus.guids() : std::vector<std::uint64_t>{}) {
      if (const IidcHandle camera = bus.Open(other)) dc1394_video_set_transmission(camera.get(), DC1394_OFF);
    }
    if (!claimed_.insert(guid).second) throw Error("camera {:016x} is open already; is its guid given twice?", guid);
  }
  ~IidcClaim() {
    const std::lock_guard lock(mutex_);
    claimed_.erase(guid_);
  }
  IidcClaim(const IidcClaim&) = delete;
  IidcClaim& operator=(const IidcClaim&) = delete;

 private:
  static inline std::mutex mutex_;
  static inline std::set<std::uint64_t> claimed_;
  std::uint64_t guid_;
};

// The kernel's ring of frames, with the channel and the bandwidth that fill it.
class IidcStream {
 public:
  explicit IidcStream(dc1394camera_t* camera) : camera_(camera) {
    const dc1394error_t result = dc1394_capture_setup(camera, kDmaFrames, DC1394_CAPTURE_FLAGS_DEFAULT);
    if (result == DC1394_NO_BANDWIDTH || result == DC1394_NO_ISO_CHANNEL) {
      std::uint32_t units = 0;
      dc1394_video_get_bandwidth_usage(camera, &units);
      throw Error(
          "the FireWire bus is full: this camera needs {} of its {} bandwidth units; use mono8 or a lower "
          "frames_per_s, or give the camera a card of its own",
          units, kBusBandwidthUnits);
    }
    RequireIidc(result, "set up its stream");
    descriptor_ = dc1394_capture_get_fileno(camera);
  }
  ~IidcStream() {
    dc1394_video_set_transmission(camera_, DC1394_OFF);
    // The kernel refuses every ioctl on an unplugged camera, and the library then gives up before it frees anything.
    // A card has only a few receive contexts, so a few such leaks would be the end of capture.
    if (dc1394_capture_stop(camera_) != DC1394_IOCTL_FAILURE) return;
    if (!ring_.empty()) ::munmap(ring_.data(), ring_.size());
    ::close(descriptor_);
  }
  IidcStream(const IidcStream&) = delete;
  IidcStream& operator=(const IidcStream&) = delete;

  // Passes the oldest waiting frame to `use`, and returns what that does.
  template <typename Use>
  GrabStatus Take(std::chrono::milliseconds timeout, const Use& use) {
    pollfd waiting{descriptor_, POLLIN, 0};
    if (::poll(&waiting, 1, static_cast<int>(timeout.count())) <= 0) return GrabStatus::kTimeout;
    dc1394video_frame_t* frame = nullptr;
    if ((waiting.revents & (POLLERR | POLLHUP)) != 0 ||
        dc1394_capture_dequeue(camera_, DC1394_CAPTURE_POLICY_POLL, &frame) != DC1394_SUCCESS) {
      return GrabStatus::kLost;
    }
    if (frame == nullptr) return GrabStatus::kTimeout;
    ring_ = {frame->image - frame->id * frame->total_bytes, kDmaFrames * frame->total_bytes};
    const GrabStatus status = use(*frame);
    return dc1394_capture_enqueue(camera_, frame) == DC1394_SUCCESS ? status : GrabStatus::kLost;
  }

 private:
  dc1394camera_t* camera_;
  int descriptor_ = -1;
  std::span<std::uint8_t> ring_;
};

class Dc1394Camera final : public Camera {
 public:
  explicit Dc1394Camera(const Dc1394Options& options)
      : capture_(options.capture), camera_(bus_.Open(options.guid)), claim_(bus_, options.guid) {
    if (!camera_) {
      throw Error(
          "no FireWire camera has the guid {:016x} ({} found); check its cable, and that this user is in group "
          "video",
          options.guid, bus_.guids().size());
    }
    RequireIidc(dc1394_video_set_transmission(camera_.get(), DC1394_OFF), "stop sending");
    format_ = SetIidcMode(camera_.get(), options);
    period_ = FromSeconds(1.0 / format_.frames_per_s);
    HoldLevels(options);
    SetLinear(options.gamma);
    const bool has_trigger = Feature(DC1394_FEATURE_TRIGGER).available == DC1394_TRUE;
    if (capture_.trigger == Trigger::kHardware && !has_trigger) throw Error("the camera has no trigger input");
    if (has_trigger) RequireIidc(dc1394_external_trigger_set_power(camera_.get(), DC1394_OFF), "run free");

    stream_.emplace(camera_.get());
    RequireIidc(dc1394_video_set_transmission(camera_.get(), DC1394_ON), "start sending");
    WarmUp(options.format7.has_value());
    if (capture_.trigger == Trigger::kHardware) AwaitTriggers(options.trigger_source);
  }

  [[nodiscard]] CameraFormat format() const override { return format_; }

  GrabStatus Grab(Frame& frame, std::chrono::milliseconds timeout) override {
    return stream_->Take(timeout, [&](const dc1394video_frame_t& raw) {
      const SteadyClock::time_point first_packet = SteadyFromWall(std::chrono::microseconds(raw.timestamp));
      // The bus does not number frames, so losses show only in their times.
      const bool timed = format_.frames_per_s > 0.0 && sequence_ > 0;
      sequence_ += timed ? std::clamp<std::int64_t>((first_packet - last_packet_ + period_ / 2) / period_, 1, 1000) : 1;
      last_packet_ = first_packet;
      frame.sequence = sequence_;
      frame.exposure_begin = first_packet - capture_.latency - exposure_.value_or(period_);
      frame.exposure_end = first_packet + kBusCycle;
      const RawPixels pixels{{raw.image, raw.image_bytes}, format_.width, format_.height, capture_.pixel_format, true};
      return raw.timestamp != 0 && ConvertPixels(pixels, frame.image) ? GrabStatus::kFrame : GrabStatus::kDamaged;
    });
  }

  bool SetExposure(std::chrono::microseconds exposure) override {
    if (format_.frames_per_s > 0.0 && exposure > period_) return false;
    if (!SetAbsolute(DC1394_FEATURE_SHUTTER, std::chrono::duration<double>(exposure).count())) return false;
    ReadExposure();
    return true;
  }
  bool SetGain(double gain_db) override { return SetAbsolute(DC1394_FEATURE_GAIN, gain_db); }

 private:
  // Time stamps are rounded down to this.
  static constexpr std::chrono::microseconds kBusCycle{125};

  [[nodiscard]] dc1394feature_info_t Feature(dc1394feature_t id) const {
    dc1394feature_info_t info{};
    info.id = id;
    if (dc1394_feature_get(camera_.get(), &info) != DC1394_SUCCESS) info.available = DC1394_FALSE;
    return info;
  }

  // A camera that adapts to the scene would brighten the dark and burn out the stripe.
  void HoldLevels(const Dc1394Options& options) {
    for (const dc1394feature_t id : {DC1394_FEATURE_BRIGHTNESS, DC1394_FEATURE_EXPOSURE, DC1394_FEATURE_WHITE_BALANCE,
                                     DC1394_FEATURE_SHUTTER, DC1394_FEATURE_GAIN}) {
      const dc1394feature_info_t info = Feature(id);
      if (info.available != DC1394_TRUE || info.current_mode == DC1394_FEATURE_MODE_MANUAL) continue;
      RequireIidc(dc1394_feature_set_mode(camera_.get(), id, DC1394_FEATURE_MODE_MANUAL), "leave automatic exposure");
    }
    if (options.shutter) SetRegister(DC1394_FEATURE_SHUTTER, "shutter", *options.shutter);
    if (options.gain) SetRegister(DC1394_FEATURE_GAIN, "gain", *options.gain);
    ReadExposure();
  }

  // An edge is placed where the stripe is half as bright, so grey levels must be in proportion to the light.
  void SetLinear(std::optional<int> gamma_register) {
    const auto switch_off = [this](const dc1394feature_info_t& info) {
      return info.available == DC1394_TRUE && info.on_off_capable == DC1394_TRUE &&
             dc1394_feature_set_power(camera_.get(), info.id, DC1394_OFF) == DC1394_SUCCESS;
    };
    switch_off(Feature(DC1394_FEATURE_SHARPNESS));
    if (gamma_register) return SetRegister(DC1394_FEATURE_GAMMA, "gamma", *gamma_register);
    const dc1394feature_info_t gamma = Feature(DC1394_FEATURE_GAMMA);
    if (gamma.available != DC1394_TRUE || switch_off(gamma) || SetAbsolute(DC1394_FEATURE_GAMMA, 1.0)) return;
    // A register with two or three values chooses among curves, and the first is taken to be none.
    if (gamma.max - gamma.min <= 2) return SetRegister(DC1394_FEATURE_GAMMA, "gamma", gamma.min);
    throw Error(
        "the camera's gamma cannot be switched off; give 'gamma', the value from {} to {} that its manual "
        "calls linear",
        gamma.min, gamma.max);
  }

  void SetRegister(dc1394feature_t id, std::string_view name, std::uint32_t value) {
    const dc1394feature_info_t info = Feature(id);
    if (info.available != DC1394_TRUE) throw Error("the camera has no {}", name);
    if (value < info.min || value > info.max)
      throw Error("the camera's {} runs from {} to {}", name, info.min, info.max);
    if (info.absolute_capable == DC1394_TRUE) {
      RequireIidc(dc1394_feature_set_absolute_control(camera_.get(), id, DC1394_OFF), "take register values");
    }
    RequireIidc(dc1394_feature_set_value(camera_.get(), id, value), fmt::format("take the {}", name));
  }

  bool SetAbsolute(dc1394feature_t id, double value) {
    const dc1394feature_info_t info = Feature(id);
    const auto wanted = static_cast<float>(value);
    return info.available == DC1394_TRUE && info.absolute_capable == DC1394_TRUE && wanted >= info.abs_min &&
           wanted <= info.abs_max &&
           dc1394_feature_set_absolute_control(camera_.get(), id, DC1394_ON) == DC1394_SUCCESS &&
           dc1394_feature_set_absolute_value(camera_.get(), id, wanted) == DC1394_SUCCESS;
  }

  void ReadExposure() {
    const dc1394feature_info_t info = Feature(DC1394_FEATURE_SHUTTER);
    const bool known =
        info.available == DC1394_TRUE && info.absolute_capable == DC1394_TRUE && info.abs_control == DC1394_ON;
    exposure_ = known ? std::optional(FromSeconds(info.abs_value)) : std::nullopt;
  }

  // Proves that frames arrive. In Format 7 the sensor may be slower than its packets, so the rate is measured.
  void WarmUp(bool measure_rate) {
    std::vector<std::uint64_t> times_us;
    const auto note = [&](const dc1394video_frame_t& raw) {
      times_us.push_back(raw.timestamp);
      return GrabStatus::kFrame;
    };
    const auto patience = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::seconds(2) + 2 * period_);
    while (times_us.size() < (measure_rate ? 5U : 1U)) {
      if (stream_->Take(patience, note) != GrabStatus::kFrame) throw Error("the camera answers, but sends no frames");
    }
    if (!measure_rate) return;
    std::uint64_t least_us = times_us[1] - times_us[0];
    for (std::size_t i = 2; i < times_us.size(); ++i) least_us = std::min(least_us, times_us[i] - times_us[i - 1]);
    period_ = std::max<SteadyClock::duration>(period_, std::chrono::microseconds(least_us));
    format_.frames_per_s = 1.0 / std::chrono::duration<double>(period_).count();
  }

  void AwaitTriggers(int source) {
    dc1394camera_t* camera = camera_.get();
    RequireIidc(dc1394_external_trigger_set_mode(camera, DC1394_TRIGGER_MODE_0), "take trigger mode 0");
    RequireIidc(dc1394_external_trigger_set_source(
                    camera, static_cast<dc1394trigger_source_t>(DC1394_TRIGGER_SOURCE_0 + source)),
                "take that trigger_source");
    RequireIidc(dc1394_external_trigger_set_power(camera, DC1394_ON), "wait for triggers");
    // Frames that were under way had no trigger.
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(2 * period_);
    for (std::uint32_t i = 0; i < kDmaFrames; ++i) {
      if (stream_->Take(wait, [](const auto&) { return GrabStatus::kFrame; }) != GrabStatus::kFrame) break;
    }
    format_.frames_per_s = 0.0;
  }

  CaptureOptions capture_;
  IidcBus bus_;
  IidcHandle camera_;
  IidcClaim claim_;
  std::optional<IidcStream> stream_;
  CameraFormat format_;
  SteadyClock::duration period_{};
  std::optional<SteadyClock::duration> exposure_;  // If unknown, it may fill the whole period.
  std::uint64_t sequence_ = 0;
  SteadyClock::time_point last_packet_;
};

}  // namespace

std::unique_ptr<Camera> OpenDc1394Camera(const Dc1394Options& options) {
  return std::make_unique<Dc1394Camera>(options);
}

std::vector<FoundCamera> FindDc1394Cameras() {
  const IidcBus bus;
  std::vector<FoundCamera> found;
  for (const std::uint64_t guid : bus.guids()) {
    const IidcHandle camera = bus.Open(guid);
    if (!camera) continue;
    const auto text = [](const char* name) { return name == nullptr ? "" : name; };
    found.push_back({"dc1394", "FireWire", text(camera->vendor), text(camera->model), fmt::format("{:016x}", guid), "",
                     DescribeIidcModes(camera.get())});
  }
  return found;
}

}  // namespace stria
