#include <fstream>

#include "tests/drivers/emulators/firewire_bus.h"
#include "tests/drivers/hardware/grabbing.h"

namespace stria {
namespace {

std::unique_ptr<Camera> OpenFirewire(int camera, const std::string& more = "") {
  return OpenConfigured(fmt::format("{{driver: dc1394, guid: 0x{:016x}, {}}}", FirewireBus::Guid(camera), more));
}

std::string FirewireRefusal(int camera, const std::string& more = "") {
  return ErrorOf([&] { OpenFirewire(camera, more); });
}

TEST(Dc1394, MonoModesCarryEveryPixel) {
  const auto station = QuietStation(false);
  const FirewireBus bus(station);
  EXPECT_EQ(Unlikeness(NextFrame(*OpenFirewire(0)), *station), 0.0) << "automatic exposure and gamma must be off";
  EXPECT_EQ(Unlikeness(NextFrame(*OpenFirewire(0, "pixel_format: mono16")), *station), 0.0);
  const auto window = OpenFirewire(0, "format7: 0, size: [320, 200], offset: [160, 100], frames_per_s: 60");
  EXPECT_NEAR(window->format().frames_per_s, 30.0, 0.2) << "the sensor is slower than its packets";
  EXPECT_EQ(Unlikeness(NextFrame(*window), *station, {160, 100, 320, 200}), 0.0);
}

TEST(Dc1394, ColourModesKeepARedStripeRed) {
  const auto station = QuietStation(true);
  const FirewireBus bus(station);
  EXPECT_EQ(Unlikeness(NextFrame(*OpenFirewire(0, "pixel_format: rgb8")), *station), 0.0);
  for (const std::string format : {"yuv411", "yuv422, frames_per_s: 15", "bayer-grbg, format7: 0"}) {
    const cv::Scalar light = StripeLight(NextFrame(*OpenFirewire(0, "pixel_format: " + format)));
    EXPECT_GT(light[2], 50'000) << format;
    EXPECT_GT(light[2], 3 * std::max(light[0], light[1])) << format;
  }
}

TEST(Dc1394, SaysWhenTwoCamerasExceedTheBus) {
  const FirewireBus bus(QuietStation(false));
  {
    const auto left = OpenFirewire(0, "pixel_format: yuv422");
    EXPECT_THAT(FirewireRefusal(1, "pixel_format: yuv422"),
                HasSubstr("bus is full: this camera needs 2572 of its 4915"));
    EXPECT_THAT(FirewireRefusal(0), HasSubstr("open already"));
    EXPECT_TRUE(Reaches(*OpenFirewire(1), GrabStatus::kFrame));
    EXPECT_FALSE(NextFrame(*left).image.empty());
  }
  EXPECT_EQ(bus.free_bandwidth_units(), 4915);
}

TEST(Dc1394, AConsumerCameraSaysWhatItLacks) {
  const auto station = QuietStation(false);
  const FirewireBus bus(station, false);
  EXPECT_THAT(FirewireRefusal(0, "pixel_format: rgb8"), HasSubstr("640x480 rgb8 at 15, 640x480 mono8 at 15/30"));
  EXPECT_THAT(FirewireRefusal(0, "format7: 0"), HasSubstr("has no format7 0"));
  EXPECT_THAT(FirewireRefusal(0, "trigger: hardware"), HasSubstr("no trigger input"));
  EXPECT_THAT(FirewireRefusal(0, "exposure_us: 5000"), HasSubstr("refused exposure_us"));
  EXPECT_THAT(FirewireRefusal(0, "shutter: 300"), HasSubstr("runs from 0 to 255"));
  EXPECT_THAT(FirewireRefusal(7), HasSubstr("no FireWire camera has the guid 0814436102630a07 (2 found)"));
  EXPECT_GT(Unlikeness(NextFrame(*OpenFirewire(0, "shutter: 80, gamma: 1")), *station), 0.5);
  const Frame frame = NextFrame(*OpenFirewire(0, "shutter: 40, gain: 60"));
  EXPECT_LT(Unlikeness(frame, *station), 0.02) << "half the time at twice the gain";
  EXPECT_GT(frame.exposure_end - frame.exposure_begin, 33ms) << "an unknown exposure may fill the frame";
}

TEST(Dc1394, ATriggeredCameraGivesOneFrameForEachPulse) {
  FirewireBus bus(QuietStation(false));
  const auto camera = OpenFirewire(0, "trigger: hardware, exposure_us: 8000");
  EXPECT_EQ(camera->format().frames_per_s, 0.0);
  Frame frame;
  ASSERT_TRUE(Reaches(*camera, GrabStatus::kTimeout));
  for (int pulse = 0; pulse < 3; ++pulse) {
    bus.FireTrigger();
    EXPECT_EQ(camera->Grab(frame, 30s), GrabStatus::kFrame);
    EXPECT_EQ(camera->Grab(frame, 80ms), GrabStatus::kTimeout);
  }
}

TEST(Dc1394, UnpluggingLeavesNoDescriptorOrMapping) {
  const auto station = QuietStation(false);
  FirewireBus bus(station);
  const auto held = [] {
    std::ifstream maps("/proc/self/maps");
    int rings = 0;
    for (std::string line; std::getline(maps, line);) rings += line.find("/dma0") != std::string::npos ? 1 : 0;
    return std::pair(rings, std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}));
  };
  bus.Unplug(1);
  bus.Unplug(0);
  const auto before = held();
  for (int cycle = 0; cycle < 5; ++cycle) {
    bus.Plug(0);
    const auto camera = OpenFirewire(0);
    EXPECT_EQ(Unlikeness(NextFrame(*camera), *station), 0.0);
    bus.Unplug(0);
    EXPECT_TRUE(Reaches(*camera, GrabStatus::kLost));
    EXPECT_THAT(FirewireRefusal(1), HasSubstr("no FireWire camera"));
  }
  EXPECT_EQ(held(), before);
}

}  // namespace
}  // namespace stria
