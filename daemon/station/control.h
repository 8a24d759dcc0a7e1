#pragma once

#include <functional>
#include <memory>
#include <string>

#include "daemon/station/scan_result.h"

namespace stria {

struct Station;
class ScanPool;
class ScanRun;

// The station's state machine. Commands throw Refused.
class Control {
 public:
  explicit Control(Station& station);
  ~Control();

  [[nodiscard]] StationState state() const;
  [[nodiscard]] bool started() const { return started_; }
  // Whether a camera of the rig is out of use.
  [[nodiscard]] bool degraded() const;
  // The `status` message. It is also published whenever the state, the laser, a fault or the recipe changes.
  [[nodiscard]] Json Status() const;

  // Clears latched faults, and makes the station ready.
  void Start();
  // Turns the laser off and spoils any scan.
  void Stop(const std::string& who);
  // The same, as the daemon exits: for good, but not past a restart.
  void Close();

  // Sweeps, or scans on the conveyor. `done` is called once, later, and after the verdict is stored.
  void Scan(ScanRequest request, std::function<void(const ScanResultPtr&)> done);
  // Ends a conveyor scan, which is then measured.
  void EndScan();
  // Ends any scan as invalid.
  void Abort(InvalidCause cause, const std::string& reason);

  // Lights the laser until LaserOff, the time-out, or until `connection` closes.
  void LightByHand(int number, std::uint64_t connection);
  // Also spoils any scan.
  void LaserOff(const std::string& who);
  void MoveServo(double pulse_us, std::function<void(bool arrived)> done);

  // Keeps the station busy for inspections, as during a calibration, until the result is dropped. Scans that do not
  // inspect still run.
  [[nodiscard]] Subscription Hold(const std::string& reason);
  // No scan is under way, and the cameras are not checking the laser.
  [[nodiscard]] bool settled() const;

  // Null before the first.
  [[nodiscard]] const ScanResultPtr& last_scan() const { return last_scan_; }

  // Each frame set of a scan, as soon as it is worked out and in order: the stripes, and the provisional profile.
  Signal<const Observation&> observed;
  Signal<const ScanResultPtr&> scanned;

 private:
  void RequireIdleLaser() const;
  void Discard(std::shared_ptr<const void> large);
  void PutOut();
  void OnFault(const Fault& fault, bool active);
  void CheckRig();
  void PublishStatus();

  Station& station_;
  bool started_ = true;
  bool closed_ = false;
  const std::shared_ptr<ScanPool> pool_;
  std::shared_ptr<ScanRun> run_;
  std::int64_t scans_ = 0;
  ScanResultPtr last_scan_;
  std::shared_ptr<const Film> last_film_;
  bool film_asked_for_ = false;
  std::weak_ptr<void> hold_;
  std::string hold_reason_;
  Subscription status_due_;
  Subscription hand_timeout_;
  Subscription hand_owner_;
  std::vector<Subscription> subscriptions_;
  Subscription alive_ = std::make_shared<int>();
};

}  // namespace stria
