#include "drivers/aravis/aravis_camera.h"

#include <atomic>
#include <cmath>

#include "drivers/aravis/aravis_discovery.h"
#include "drivers/aravis/clock_follower.h"
#include "drivers/aravis/link_probe.h"
#include "drivers/device/frame_clock.h"

namespace stria {
namespace {

using namespace std::chrono_literals;

constexpr int kStreamBuffers = 8;
// With the kernel's default, nearly every frame loses packets.
constexpr int kLeastSocketBufferBytes = 4 << 20;
// The first frame is often lost, since the socket's buffer grows only on the first packet.
constexpr int kWarmUpFrames = 3;

// In the order of PixelFormat.
constexpr std::array<ArvPixelFormat, kPixelFormatNames.size()> kGenicamFormats = {ARV_PIXEL_FORMAT_MONO_8,
                                                                                  ARV_PIXEL_FORMAT_MONO_10,
                                                                                  ARV_PIXEL_FORMAT_MONO_12,
                                                                                  ARV_PIXEL_FORMAT_MONO_16,
                                                                                  ARV_PIXEL_FORMAT_YUV_411_PACKED,
                                                                                  ARV_PIXEL_FORMAT_YUV_422_PACKED,
                                                                                  ARV_PIXEL_FORMAT_YUV_422_YUYV_PACKED,
                                                                                  ARV_PIXEL_FORMAT_YUV_444_PACKED,
                                                                                  ARV_PIXEL_FORMAT_RGB_8_PACKED,
                                                                                  ARV_PIXEL_FORMAT_BGR_8_PACKED,
                                                                                  ARV_PIXEL_FORMAT_BAYER_RG_8,
                                                                                  ARV_PIXEL_FORMAT_BAYER_GR_8,
                                                                                  ARV_PIXEL_FORMAT_BAYER_GB_8,
                                                                                  ARV_PIXEL_FORMAT_BAYER_BG_8};

class AravisCamera final : public Camera {
 public:
  explicit AravisCamera(const AravisOptions& options)
      : capture_(options.capture), camera_(ConnectAravisCamera(options)) {
    g_signal_connect(arv_camera_get_device(camera()), "control-lost", G_CALLBACK(OnControlLost), &lost_);
    Stop();
    SetImage();
    SetTiming();
    SetLinear();
    SetOthers(options);
    OpenStream();
    Start();
    WarmUp();
    if (capture_.trigger != Trigger::kNone) AwaitTriggers(options.trigger_source);
    if (arv_camera_is_gv_device(camera()) != FALSE) probe_.emplace(arv_camera_get_device(camera()));
  }
  ~AravisCamera() override {
    // Each request to a camera that is gone takes seconds to fail, so none is made that can be spared.
    if (!lost_ && !silent_) arv_camera_stop_acquisition(camera(), error_.out());
  }
  AravisCamera(const AravisCamera&) = delete;
  AravisCamera& operator=(const AravisCamera&) = delete;

  [[nodiscard]] CameraFormat format() const override { return format_; }

  GrabStatus Grab(Frame& frame, std::chrono::milliseconds timeout) override {
    const auto deadline = SteadyClock::now() + timeout;
    if (beat_ && SteadyClock::now() > trigger_expiry_) {
      if (!beat_->Wait(0s, timeout)) return GrabStatus::kTimeout;
      arv_camera_software_trigger(camera(), error_.out());
      if (error_.failed()) lost_ = true;
      trigger_expiry_ = SteadyClock::now() + exposure_ + 300ms;
    }
    if (lost_) return GrabStatus::kLost;
    const auto left = std::chrono::ceil<std::chrono::microseconds>(deadline - SteadyClock::now());
    ArvBuffer* buffer = arv_stream_timeout_pop_buffer(stream_.get(), std::max<std::int64_t>(left.count(), 1));
    silent_ = buffer == nullptr && capture_.trigger != Trigger::kHardware;
    if (buffer == nullptr && probe_ && probe_->silent()) lost_ = true;
    if (buffer == nullptr) return lost_ ? GrabStatus::kLost : GrabStatus::kTimeout;
    trigger_expiry_ = {};
    const GrabStatus status = Unpack(buffer, frame);
    arv_stream_push_buffer(stream_.get(), buffer);
    return status;
  }

  bool SetExposure(std::chrono::microseconds exposure) override {
    const auto wanted_us = static_cast<double>(exposure.count());
    double least_us = 0.0;
    double most_us = 0.0;
    arv_camera_get_exposure_time_bounds(camera(), &least_us, &most_us, error_.out());
    if (error_.failed() || wanted_us < least_us || wanted_us > most_us || wanted_us * format_.frames_per_s > 1e6) {
      return false;
    }
    arv_camera_set_exposure_time(camera(), wanted_us, error_.out());
    if (error_.failed()) return false;
    follower_.Allow(std::max<SteadyClock::duration>(exposure - exposure_, 0s));
    exposure_ = exposure;
    return true;
  }

  bool SetGain(double gain_db) override {
    double least_db = 0.0;
    double most_db = 0.0;
    arv_camera_get_gain_bounds(camera(), &least_db, &most_db, error_.out());
    if (error_.failed() || gain_db < least_db || gain_db > most_db) return false;
    arv_camera_set_gain(camera(), gain_db, error_.out());
    return !error_.failed();
  }

 private:
  // On a thread of Aravis.
  static void OnControlLost(ArvDevice* /*device*/, std::atomic<bool>* lost) { *lost = true; }

  [[nodiscard]] ArvCamera* camera() const { return camera_.get(); }
  [[nodiscard]] ArvPixelFormat genicam_format() const {
    return kGenicamFormats[static_cast<std::size_t>(capture_.pixel_format)];
  }

  void Start() {
    arv_camera_start_acquisition(camera(), error_.out());
    error_.Require("start the camera");
  }
  void Stop() {
    arv_camera_stop_acquisition(camera(), error_.out());
    error_.Require("stop the camera");
  }

  void SetImage() {
    arv_camera_set_pixel_format(camera(), genicam_format(), error_.out());
    error_.Require(fmt::format("set pixel_format {}", NameOf(capture_.pixel_format)));

    // The largest size depends on the offset, so that goes to zero first.
    PixelBox whole;
    int least = 0;
    arv_camera_set_region(camera(), 0, 0, -1, -1, error_.out());
    arv_camera_get_width_bounds(camera(), &least, &whole.width, error_.out());
    arv_camera_get_height_bounds(camera(), &least, &whole.height, error_.out());
    error_.Require("read the sensor's size");
    const PixelBox box = capture_.region.empty() ? whole : capture_.region;
    if (box.x + box.width > whole.width || box.y + box.height > whole.height) {
      throw Error("size and offset must lie within the sensor's {}x{}", whole.width, whole.height);
    }
    arv_camera_set_region(camera(), box.x, box.y, box.width, box.height, error_.out());
    error_.Require("set size and offset");
    PixelBox taken;
    arv_camera_get_region(camera(), &taken.x, &taken.y, &taken.width, &taken.height, error_.out());
    error_.Require("read size and offset");
    if (taken.x != box.x || taken.y != box.y || taken.width != box.width || taken.height != box.height) {
      throw Error("the nearest that the camera takes is size: [{}, {}] and offset: [{}, {}]", taken.width, taken.height,
                  taken.x, taken.y);
    }
    format_ = {box.width, box.height, ChannelsOf(capture_.pixel_format), 0.0};
  }

  void SetTiming() {
    // A camera that adapts to the scene would brighten the dark and burn out the stripe.
    if (arv_camera_is_exposure_auto_available(camera(), error_.out()) != FALSE) {
      arv_camera_set_exposure_time_auto(camera(), ARV_AUTO_OFF, error_.out());
      error_.Require("turn automatic exposure off");
    }
    if (arv_camera_is_gain_auto_available(camera(), error_.out()) != FALSE) {
      arv_camera_set_gain_auto(camera(), ARV_AUTO_OFF, error_.out());
      error_.Require("turn automatic gain off");
    }
    arv_camera_set_acquisition_mode(camera(), ARV_ACQUISITION_MODE_CONTINUOUS, error_.out());
    error_.Require("set continuous acquisition");
    arv_camera_set_frame_rate(camera(), capture_.frames_per_s, error_.out());  // This also turns the triggers off.
    error_.Require("set frames_per_s");
    format_.frames_per_s = arv_camera_get_frame_rate(camera(), error_.out());
    error_.Require("read the frame rate");
    if (!(format_.frames_per_s > 0.0)) throw Error("the camera reports no frame rate");
  }

  // An edge is placed where the stripe is half as bright, so grey levels must be in proportion to the light.
  void SetLinear() {
    const auto feature = [this](const char* name) {
      const bool available = arv_camera_is_feature_available(camera(), name, error_.out()) != FALSE;
      return available ? arv_device_get_feature(arv_camera_get_device(camera()), name) : nullptr;
    };
    for (const char* name : {"GammaEnable", "LUTEnable", "SharpeningEnable"}) {
      if (!ARV_IS_GC_BOOLEAN(feature(name)) || arv_camera_get_boolean(camera(), name, error_.out()) == FALSE) continue;
      arv_camera_set_boolean(camera(), name, FALSE, error_.out());
      error_.Require(fmt::format("turn {} off", name));
    }
    if (ARV_IS_GC_BOOLEAN(feature("GammaEnable")) || !ARV_IS_GC_FLOAT(feature("Gamma"))) return;
    if (arv_camera_get_float(camera(), "Gamma", error_.out()) == 1.0) return;
    arv_camera_set_float(camera(), "Gamma", 1.0, error_.out());
    error_.Require("set Gamma to 1");
  }

  void SetOthers(const AravisOptions& options) {
    if (options.packet_bytes) {
      if (arv_camera_is_gv_device(camera()) == FALSE) throw Error("packet_bytes is only for GigE cameras");
      arv_camera_gv_set_packet_size(camera(), *options.packet_bytes, error_.out());
      error_.Require("set packet_bytes");
      arv_camera_gv_set_packet_size_adjustment(camera(), ARV_GV_PACKET_SIZE_ADJUSTMENT_NEVER);
    }
    for (const auto& [name, value] : options.features) {
      ArvGcNode* node = arv_device_get_feature(arv_camera_get_device(camera()), name.c_str());
      if (!ARV_IS_GC_FEATURE_NODE(node)) throw Error("the camera has no feature called {}", name);
      arv_gc_feature_node_set_value_from_string(ARV_GC_FEATURE_NODE(node), value.c_str(), error_.out());
      error_.Require(fmt::format("set {} to {}", name, value));
    }
    const double exposure_us = arv_camera_get_exposure_time(camera(), error_.out());
    exposure_ = FromSeconds(error_.failed() ? 1.0 / format_.frames_per_s : 1e-6 * exposure_us);
  }

  void OpenStream() {
    const guint payload_bytes = arv_camera_get_payload(camera(), error_.out());
    error_.Require("read the size of a frame");
    stream_.reset(arv_camera_create_stream(camera(), nullptr, nullptr, error_.out()));
    error_.Require("open the stream");
    if (ARV_IS_GV_STREAM(stream_.get())) {
      g_object_set(stream_.get(), "socket-buffer", ARV_GV_STREAM_SOCKET_BUFFER_FIXED, "socket-buffer-size",
                   std::max(kLeastSocketBufferBytes, 2 * static_cast<int>(payload_bytes)), nullptr);
    }
    for (int i = 0; i < kStreamBuffers; ++i)
      arv_stream_push_buffer(stream_.get(), arv_buffer_new_allocate(payload_bytes));
  }

  // Proves that whole frames arrive, and ties the camera's clock to ours.
  void WarmUp() {
    const auto deadline = SteadyClock::now() + 3s + FromSeconds(kWarmUpFrames / format_.frames_per_s);
    Frame frame;
    int damaged = 0;
    for (int whole = 0; whole < kWarmUpFrames;) {
      const GrabStatus status = Grab(frame, 100ms);
      whole += status == GrabStatus::kFrame ? 1 : 0;
      damaged += status == GrabStatus::kDamaged ? 1 : 0;
      if (status != GrabStatus::kLost && SteadyClock::now() < deadline) continue;
      if (damaged > 0) throw Error("frames arrive incomplete; check the cable, the MTU and net.core.rmem_max");
      throw Error("the camera answers, but no frames arrive; check the firewall, and packet_bytes against the MTU");
    }
  }

  void AwaitTriggers(const std::string& source) {
    Stop();
    const bool software = capture_.trigger == Trigger::kSoftware;
    arv_camera_set_trigger(camera(), software ? "Software" : source.c_str(), error_.out());
    error_.Require("set the trigger");
    // Frames that were under way had no trigger.
    Frame frame;
    for (int i = 0; i < 2 * kStreamBuffers && Grab(frame, 100ms) != GrabStatus::kTimeout; ++i) {
    }
    last_id_.reset();
    Start();
    format_.frames_per_s = software ? capture_.frames_per_s : 0.0;
    if (software) beat_.emplace(SteadyClock::time_point(), capture_.frames_per_s);
  }

  GrabStatus Unpack(ArvBuffer* buffer, Frame& frame) {
    // GigE Vision counts from 1 to 65535 and round again, unless it uses 64 bits, as USB3 Vision does.
    const std::uint64_t id = arv_buffer_get_frame_id(buffer);
    std::uint64_t advance = 1;
    if (last_id_ && id > *last_id_) advance = id - *last_id_;
    if (last_id_ && id < *last_id_ && *last_id_ <= 0xffff)
      advance = std::max<std::uint64_t>(id + 0xffff - *last_id_, 1);
    last_id_ = id;
    frame.sequence = sequence_ += advance;

    if (arv_buffer_get_status(buffer) != ARV_BUFFER_STATUS_SUCCESS ||
        arv_buffer_get_payload_type(buffer) != ARV_BUFFER_PAYLOAD_TYPE_IMAGE ||
        arv_buffer_get_image_width(buffer) != format_.width || arv_buffer_get_image_height(buffer) != format_.height ||
        arv_buffer_get_image_pixel_format(buffer) != genicam_format()) {
      return GrabStatus::kDamaged;
    }
    // If the wall clock has jumped since the first packet, the time of popping is all that is known.
    const auto now = SteadyClock::now();
    auto arrival = SteadyFromWall(std::chrono::nanoseconds(arv_buffer_get_system_timestamp(buffer)));
    if (arrival > now || arrival < now - 1s) arrival = now;
    frame.exposure_end = follower_.Undelayed(std::chrono::nanoseconds(arv_buffer_get_timestamp(buffer)), arrival);
    frame.exposure_begin = frame.exposure_end - capture_.latency - exposure_;

    std::size_t size = 0;
    const auto* bytes = static_cast<const std::uint8_t*>(arv_buffer_get_data(buffer, &size));
    return ConvertPixels({{bytes, size}, format_.width, format_.height, capture_.pixel_format}, frame.image)
               ? GrabStatus::kFrame
               : GrabStatus::kDamaged;
  }

  CaptureOptions capture_;
  std::atomic<bool> lost_ = false;  // Outlives the camera, whose thread writes it.
  GlibError error_;
  GObjectPtr<ArvCamera> camera_;
  GObjectPtr<ArvStream> stream_;
  std::optional<LinkProbe> probe_;
  CameraFormat format_;
  SteadyClock::duration exposure_{};
  ClockFollower follower_;
  std::optional<FrameClock> beat_;          // Of software triggers.
  SteadyClock::time_point trigger_expiry_;  // Until then, the last trigger's frame is awaited.
  std::optional<std::uint64_t> last_id_;
  std::uint64_t sequence_ = 0;
  bool silent_ = false;
};

}  // namespace

std::unique_ptr<Camera> OpenAravisCamera(const AravisOptions& options) {
  return std::make_unique<AravisCamera>(options);
}

}  // namespace stria
