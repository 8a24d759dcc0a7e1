#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "daemon/capture/cameras.h"
#include "daemon/capture/controller_thread.h"
#include "daemon/capture/laser_sight.h"
#include "daemon/runtime/workers.h"

namespace stria {

struct LaserSource {
  ControllerOpener open;
  ServoLimits limits;
  Duration settle{};           // From the servo's last pulse change until the beam is still.
  double slew_us_per_s = 0.0;  // A long move takes longer, at this speed.
  bool switchable = true;      // False for a laser that software cannot turn off.
};

// The laser and its servo. Whenever the laser is turned off, the cameras check that it went. If it did not, it is told
// again, and then `laser_stuck_on` is raised.
class Laser {
 public:
  // Gets the moment from which the order held, or none if it was replaced or the controller was lost.
  using Obeyed = Callback<std::optional<Instant>>;

  // With no `source`, the station has no laser, and orders fail.
  Laser(EventLoop& loop, Faults& faults, Cameras& cameras, Workers& workers, std::optional<LaserSource> source);

  // Lights laser `number`, or none for 0, and moves the servo. `obeyed` is called later.
  void Order(int number, std::optional<double> servo_us = std::nullopt, Obeyed obeyed = {});
  void CorrectCount(double offset_us);
  // Only these cameras check the laser. Until this is called, all do.
  void SetWitnesses(std::vector<std::size_t> cameras) { witnesses_ = std::move(cameras); }
  // Turns the laser off and closes the controller, for good. Blocks until that is done.
  void Close() { thread_.reset(); }

  [[nodiscard]] const std::optional<LaserSource>& source() const { return source_; }
  [[nodiscard]] bool online() const { return online_; }
  [[nodiscard]] bool tried() const { return tried_; }
  [[nodiscard]] LaserState state() const;
  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] double servo_us() const { return servo_us_; }
  // From when a move to `servo_us` has been obeyed until the beam is still.
  [[nodiscard]] Duration SettleTime(double servo_us) const;
  // The cameras will soon have said whether it is off.
  [[nodiscard]] bool checking() const { return check_deadline_ != nullptr; }
  // The same, and none of them has yet seen it go.
  [[nodiscard]] bool awaited() const { return checking() && !seen_going_; }

  Signal<> changed;

 private:
  // One camera's part in the check.
  struct Evidence {
    FramePtr dark;
    FramePtr lit;
    bool asked = false;
    std::optional<LaserSight> sight;
  };
  void OnReport(const ControllerReport& report);
  void OnFrame(std::size_t camera, const FramePtr& frame);
  void Fail();
  void KeepDarkPictures();
  void DropCheck();
  void BeginCheck();
  void ExpectCheck();
  void Look(std::size_t camera, const FramePtr& after);
  void Tally();
  void Conclude(LaserFinding finding);

  EventLoop& loop_;
  Faults& faults_;
  Cameras& cameras_;
  Workers& workers_;
  const std::optional<LaserSource> source_;
  bool online_ = false;
  bool tried_ = false;
  int number_ = 0;
  double servo_us_ = 0.0;
  std::uint64_t order_ = 0;
  Obeyed obeyed_;

  bool confirmed_off_ = false;
  bool check_wanted_ = false;
  bool seen_going_ = false;
  bool impatient_ = false;  // The check no longer waits for cameras that give no frame.
  int failed_checks_ = 0;
  std::uint64_t checks_ = 0;
  std::optional<Instant> since_;      // From when pictures show the laser as it is ordered. None while they may not.
  std::optional<Duration> settling_;  // The servo has been ordered to move, and will then need this long.
  Instant still_from_;
  std::vector<Evidence> evidence_;
  std::vector<std::size_t> witnesses_;
  Subscription check_deadline_;
  Subscription recheck_;
  std::vector<Subscription> subscriptions_;
  std::unique_ptr<ControllerThread> thread_;
};

}  // namespace stria
