#include "tests/daemon/hardware/wired_station.h"

#include <gmock/gmock.h>

#include <csignal>

namespace stria {
namespace {

class NetworkOfItsOwn : public testing::Environment {
  void SetUp() override { EnterPrivateNetwork(); }
};
const testing::Environment* const kNetworkOfItsOwn = testing::AddGlobalTestEnvironment(new NetworkOfItsOwn);

// The emulated controller shares a busy machine, and may be slow to move its servo.
constexpr const char* kPatientServo = "settle_ms: 90";

void ExpectTheBlock(WiredStation& station) {
  const Finished swept = station.daemon().Stria({"sweep", "--step", "5", "--json"});
  ASSERT_EQ(swept.status, 0) << swept.out << swept.err;
  const Json measured = station.daemon().Call("results").back()["measurements"];
  EXPECT_NEAR(measured["width"]["value"].get<double>(), kBlockWidthMm, 0.025);
  EXPECT_NEAR(measured["height"]["value"].get<double>(), kBlockHeightMm, 0.005);
  EXPECT_FALSE(station.Lit());
}

class EitherWiring : public testing::TestWithParam<Wiring> {
  void SetUp() override {
    if (GetParam() == Wiring::kGigeAndMaestro && !InPrivateNetwork())
      GTEST_SKIP() << "this system allows no private network";
  }
};

TEST_P(EitherWiring, ComesBackFromUnpluggingAndMeasuresTheBlock) {
  WiredStation station(GetParam(), kPatientServo);
  ASSERT_TRUE(station.Recovers());
  const WiredStation::Usage before = station.usage();
  RpcClient holder(station.daemon().socket());
  holder.Call("laser_on", {{"number", 1}});
  ASSERT_TRUE(Eventually([&] { return station.Lit(); }));

  station.UnplugCamera();
  station.line().Unplug();
  ASSERT_TRUE(Eventually(
      [&] { return station.daemon().HasFault("controller_lost") && station.daemon().HasFault("camera_lost"); }));
  station.PlugCamera();
  station.line().Plug();
  ASSERT_TRUE(station.Recovers());
  EXPECT_FALSE(station.Lit()) << "recovery puts the laser out, and leaves it out";
  EXPECT_TRUE(Eventually([&] {
    return station.usage().threads <= before.threads && station.usage().descriptors <= before.descriptors + 1;
  }));
  ExpectTheBlock(station);
}

TEST_P(EitherWiring, LaserOffWorksAfterTheDaemonIsKilled) {
  WiredStation station(GetParam());
  ASSERT_TRUE(station.Recovers());
  RpcClient holder(station.daemon().socket());
  holder.Call("laser_on", {{"number", 1}});
  ASSERT_TRUE(Eventually([&] { return station.Lit(); }));
  station.daemon().Signal(SIGKILL);
  EXPECT_TRUE(station.Lit());
  const Finished off = station.daemon().Stria({"laser", "off", "--config", station.daemon() / "station.yaml"});
  EXPECT_EQ(off.status, 0) << off.err;
  EXPECT_FALSE(station.Lit());
}

INSTANTIATE_TEST_SUITE_P(Through, EitherWiring, testing::Values(Wiring::kFirewireAndPic, Wiring::kGigeAndMaestro),
                         [](const auto& test) {
                           return test.param == Wiring::kFirewireAndPic ? "FirewireAndPic" : "GigeAndMaestro";
                         });

TEST(WiredStation, NoticesThatThePicWasResetAndRecovers) {
  WiredStation station(Wiring::kFirewireAndPic, kPatientServo);
  ASSERT_TRUE(station.Recovers());
  // The PIC moves 50 us a second, so the sweeps are short. They need only teach the station its planes, and show them.
  const Json brief = {{"from_us", 1660}, {"to_us", 1730}, {"step_us", 10}, {"inspect", false}};
  EXPECT_TRUE(station.daemon().Call("sweep", brief)["reason"].is_null());
  station.line().Sync([&] { station.firmware().Reset(SteadyClock::now()); });
  ASSERT_TRUE(Eventually([&] { return !station.Lit(); }));
  // The firmware stays deaf for a moment after its lamp test.
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  station.daemon().Call("start");
  ASSERT_TRUE(station.Recovers());

  EXPECT_THAT(station.daemon().Call("sweep", brief)["reason"].dump(), testing::HasSubstr("from its counted position"));
  EXPECT_TRUE(station.daemon().HasFault("servo_count"));
  EXPECT_TRUE(station.daemon().Call("sweep", brief)["reason"].is_null());
  EXPECT_FALSE(station.daemon().HasFault("servo_count"));
  EXPECT_NEAR(station.daemon().Call("status")["servo_us"].get<double>(), station.pulse_us(), 10.0);
}

}  // namespace
}  // namespace stria
