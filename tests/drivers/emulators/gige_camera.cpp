#include "tests/drivers/emulators/gige_camera.h"

#include <arv.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "drivers/aravis/glib_support.h"
#include "drivers/device/capture_options.h"
#include "drivers/sim/sim_imager.h"
#include "proto/base/files.h"
#include "tests/drivers/emulators/encode_pixels.h"
#include "tests/support/support.h"

namespace stria {
namespace {

constexpr const char* kPrivateNetworkVariable = "STRIA_PRIVATE_NETWORK";

PixelFormat FormatOfFake(ArvPixelFormat format) {
  if (format == ARV_PIXEL_FORMAT_MONO_16) return PixelFormat::kMono16;
  if (format == ARV_PIXEL_FORMAT_RGB_8_PACKED) return PixelFormat::kRgb8;
  if (format == ARV_PIXEL_FORMAT_BAYER_RG_8) return PixelFormat::kBayerRggb;
  if (format == ARV_PIXEL_FORMAT_BAYER_GB_8) return PixelFormat::kBayerGbrg;
  return PixelFormat::kMono8;
}

constexpr guint32 kGammaRegister = 0x400;

// The fake camera's description, with a switch for gamma.
std::string GenicamWithGamma() {
  const GObjectPtr<ArvFakeCamera> plain(arv_fake_camera_new("plain"));
  std::size_t size = 0;
  const char* text = arv_fake_camera_get_genicam_xml(plain.get(), &size);
  std::string xml(text, size);
  return xml.insert(xml.rfind("</RegisterDescription>"),
                    fmt::format(R"(<Boolean Name="GammaEnable"><pValue>GammaRegister</pValue></Boolean>
<IntReg Name="GammaRegister"><Address>{}</Address><Length>4</Length><AccessMode>RW</AccessMode><pPort>Device</pPort>
<Sign>Unsigned</Sign><Endianess>BigEndian</Endianess></IntReg>)",
                                kGammaRegister));
}

}  // namespace

bool InPrivateNetwork() { return std::getenv(kPrivateNetworkVariable) != nullptr; }

bool EnterPrivateNetwork() {
  if (InPrivateNetwork()) return true;
  std::vector<std::string> words = {
      "unshare",
      "-rn",
      "sh",
      "-c",
      fmt::format("PATH=$PATH:/usr/sbin; ip link set lo up && ip address add {}/8 dev lo && ip address add {}/8 dev lo "
                  "&& {}=1 exec \"$@\"",
                  GigeCamera::Address(0), GigeCamera::Address(1), kPrivateNetworkVariable),
      "sh",
      "true"};
  if (RunProgram(words).status != 0) return false;
  words.back() = std::filesystem::read_symlink("/proc/self/exe");
  std::ifstream arguments("/proc/self/cmdline");
  std::string word;
  std::getline(arguments, word, '\0');
  while (std::getline(arguments, word, '\0')) words.push_back(word);
  std::vector<char*> argv;
  for (std::string& each : words) argv.push_back(each.data());
  argv.push_back(nullptr);
  ::execvp(argv[0], argv.data());
  return false;
}

struct GigeCamera::Fake {
  // The exposure ends at the frame's time stamp.
  static void Fill(ArvBuffer* buffer, void* self, guint32 exposure_us, guint32 gain_db, ArvPixelFormat format) {
    const auto end = SteadyFromWall(std::chrono::nanoseconds(arv_buffer_get_timestamp(buffer)));
    const Image& image =
        static_cast<Fake*>(self)->imager.Expose(end - std::chrono::microseconds(exposure_us), end, gain_db);
    PixelBox box;
    arv_buffer_get_image_region(buffer, &box.x, &box.y, &box.width, &box.height);
    guint32 gamma = 0;
    arv_fake_camera_read_register(arv_gv_fake_camera_get_fake_camera(static_cast<Fake*>(self)->camera.get()),
                                  kGammaRegister, &gamma);
    const std::vector<std::uint8_t> bytes = EncodePixels(image, box, FormatOfFake(format), false, gamma != 0);
    std::memcpy(const_cast<void*>(arv_buffer_get_data(buffer, nullptr)), bytes.data(), bytes.size());
  }

  SimImager imager;
  GObjectPtr<ArvGvFakeCamera> camera;
};

GigeCamera::GigeCamera(const std::shared_ptr<SimStation>& station, int camera) {
  if (!InPrivateNetwork()) throw Error("a GigE camera may only be emulated in a private network");
  const RigCamera& seen = station->options().rig.cameras.at(camera);
  const ScratchFolder folder;
  WriteFile(folder / "camera.xml", GenicamWithGamma());
  fake_ =
      std::make_unique<Fake>(SimImager(station, seen.name),
                             GObjectPtr<ArvGvFakeCamera>(arv_gv_fake_camera_new_full(
                                 Address(camera).c_str(), Serial(camera).c_str(), (folder / "camera.xml").c_str())));
  if (arv_gv_fake_camera_is_running(fake_->camera.get()) == FALSE)
    throw Error("no camera starts at {}", Address(camera));
  ArvFakeCamera* inner = arv_gv_fake_camera_get_fake_camera(fake_->camera.get());
  arv_fake_camera_write_register(inner, ARV_FAKE_CAMERA_REGISTER_SENSOR_WIDTH, seen.lens.width);
  arv_fake_camera_write_register(inner, ARV_FAKE_CAMERA_REGISTER_SENSOR_HEIGHT, seen.lens.height);
  arv_fake_camera_write_register(inner, ARV_FAKE_CAMERA_REGISTER_WIDTH, 64);
  arv_fake_camera_write_register(inner, ARV_FAKE_CAMERA_REGISTER_HEIGHT, 64);
  arv_fake_camera_write_register(inner, kGammaRegister, 1);
  arv_fake_camera_set_trigger_frequency(inner, 200.0);
  arv_fake_camera_set_fill_pattern(inner, Fake::Fill, fake_.get());
}

GigeCamera::~GigeCamera() = default;

void GigeCamera::LosePackets(double share) { g_object_set(fake_->camera.get(), "gvsp-lost-ratio", share, nullptr); }

}  // namespace stria
