#include <future>

#include "drivers/aravis/clock_follower.h"
#include "tests/drivers/emulators/firewire_bus.h"
#include "tests/drivers/emulators/gige_camera.h"
#include "tests/drivers/hardware/grabbing.h"

namespace stria {
namespace {

class PrivateNetwork : public testing::Environment {
  void SetUp() override { EnterPrivateNetwork(); }
};
const testing::Environment* const kPrivateNetwork = testing::AddGlobalTestEnvironment(new PrivateNetwork);

class Aravis : public testing::Test {
 protected:
  void SetUp() override {
    if (!InPrivateNetwork()) GTEST_SKIP() << "this system allows no private network";
  }
  static std::unique_ptr<Camera> Open(const std::string& more = "") {
    return OpenConfigured(
        fmt::format("{{driver: aravis, address: {}, exposure_us: 8000, {}}}", GigeCamera::Address(0), more));
  }
  static std::string Refusal(const std::string& more = "") {
    return ErrorOf([&] { Open(more); });
  }
};

TEST_F(Aravis, FormatsAndRegionsCarryEveryPixel) {
  const auto station = QuietStation(false);
  const GigeCamera fake(station, 0);
  EXPECT_EQ(Unlikeness(NextFrame(*Open("packet_bytes: 8192")), *station), 0.0);
  EXPECT_EQ(Unlikeness(NextFrame(*Open("pixel_format: mono16")), *station), 0.0);
  EXPECT_EQ(Unlikeness(NextFrame(*Open("size: [320, 200], offset: [160, 100]")), *station, {160, 100, 320, 200}), 0.0);
  EXPECT_GT(Unlikeness(NextFrame(*Open("features: {GainRaw: 6}")), *station), 0.5);
  EXPECT_GT(Unlikeness(NextFrame(*Open("features: {GainRaw: 0, GammaEnable: true}")), *station), 0.5);
  EXPECT_EQ(Unlikeness(NextFrame(*Open()), *station), 0.0) << "gamma must be off";
  EXPECT_THAT(Refusal("size: [800, 600]"), HasSubstr("within the sensor's 640x480"));
  EXPECT_THAT(Refusal("pixel_format: yuv422"), HasSubstr("could not set pixel_format yuv422"));
  EXPECT_THAT(Refusal("features: {Sparkle: 1}"), HasSubstr("no feature called Sparkle"));
}

TEST_F(Aravis, ColourFormatsKeepARedStripeRed) {
  const GigeCamera fake(QuietStation(true), 0);
  for (const std::string format : {"rgb8", "bayer-rggb", "bayer-gbrg"}) {
    const cv::Scalar light = StripeLight(NextFrame(*Open("pixel_format: " + format)));
    EXPECT_GT(light[2], std::max(50'000.0, 5 * std::max(light[0], light[1]))) << format;
  }
}

TEST_F(Aravis, DamagedFramesAreNeverGiven) {
  const auto station = QuietStation(false);
  GigeCamera fake(station, 0);
  const auto camera = Open();
  fake.LosePackets(0.003);
  int damaged = 0;
  int whole = 0;
  for (Frame frame; (damaged < 3 || whole < 3) && damaged + whole < 500;) {
    const GrabStatus status = camera->Grab(frame, 30s);
    ASSERT_THAT(status, testing::AnyOf(GrabStatus::kFrame, GrabStatus::kDamaged));
    ++(status == GrabStatus::kFrame ? whole : damaged);
    EXPECT_TRUE(status == GrabStatus::kDamaged || Unlikeness(frame, *station) == 0.0);
  }
  EXPECT_GE(std::min(damaged, whole), 3);
}

TEST_F(Aravis, Triggers) {
  const GigeCamera fake(QuietStation(false), 0);
  EXPECT_GT(StripeLight(NextFrame(*Open("trigger: software")))[0], 50'000);
  const auto wired = Open("trigger: hardware, trigger_source: Line0");
  EXPECT_EQ(wired->format().frames_per_s, 0.0);
  EXPECT_TRUE(Reaches(*wired, GrabStatus::kTimeout));
}

TEST_F(Aravis, ACameraThatRestartsIsLostAndOpensAgain) {
  const auto station = QuietStation(false);
  std::optional<GigeCamera> fake(std::in_place, station, 0);
  auto camera = Open();
  fake.emplace(station, 0);
  EXPECT_TRUE(Reaches(*camera, GrabStatus::kLost));
  camera.reset();
  EXPECT_EQ(Unlikeness(NextFrame(*Open()), *station), 0.0);
}

TEST_F(Aravis, CamerasOpenAtTheSameTime) {
  EXPECT_THAT(Refusal(), HasSubstr("no GigE camera answers at 127.0.0.2"));
  const auto station = QuietStation(false);
  const GigeCamera left(station, 0);
  const GigeCamera right(station, 1);
  for (int round = 0; round < 6; ++round) {
    auto other = std::async(std::launch::async, [] {
      return ErrorOf([] { OpenConfigured("{driver: aravis, address: " + GigeCamera::Address(1) + "}"); });
    });
    EXPECT_EQ(Refusal(), "no error");
    EXPECT_EQ(other.get(), "no error");
  }
}

TEST_F(Aravis, TheListedConfigurationOpensEveryCamera) {
  const auto station = QuietStation(false);
  const GigeCamera fake(station, 0);
  const FirewireBus bus(station, false);
  std::vector<std::string> words = FirewireBus::Environment();
  words.insert(words.begin(), "env");
  words.insert(words.end(), {BuildPath("bin/stria"), "cameras"});
  const Finished listed = RunProgram(words);
  ASSERT_EQ(listed.status, 0) << listed.err;
  EXPECT_THAT(listed.out, testing::AllOf(HasSubstr("Consumer"), HasSubstr("GV01"), HasSubstr("mono8 at 15/30")));
  const auto cameras = Yaml::Parse(listed.out.substr(listed.out.find("cameras:\n")), "out")["cameras"].Entries();
  ASSERT_EQ(cameras.size(), 3U) << listed.out;
  for (const auto& [name, node] : cameras) {
    EXPECT_GT(StripeLight(NextFrame(*DriverFactory(".", ".").ReadCamera(name, node).open()))[0], 50'000) << name;
  }
  EXPECT_TRUE(Reaches(*OpenConfigured("{driver: aravis, serial: GV01}"), GrabStatus::kFrame));
}

TEST(ClockFollower, TakesOutDelaysAndFollowsDrift) {
  ClockFollower follower;
  const SteadyClock::time_point start(1000s);
  for (int frame = 0; frame < 3000; ++frame) {
    const auto sent = start + frame * 33'333us;
    const auto camera_time = 5s + frame * 33'330us;  // 90 ppm slow.
    const auto estimate = follower.Undelayed(camera_time, sent + (frame % 7) * 3ms);
    ASSERT_GE(estimate, sent);
    ASSERT_LT(estimate, sent + 50us);
  }
  EXPECT_EQ(follower.Undelayed(0s, start + 200s), start + 200s) << "its clock restarted";
}

}  // namespace
}  // namespace stria
