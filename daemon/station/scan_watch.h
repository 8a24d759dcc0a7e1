#pragma once

#include <optional>
#include <vector>

#include "core/scan/scanner.h"
#include "daemon/capture/captured.h"

namespace stria {

struct Station;

// Raises the faults that only a scan's pictures can show: a frozen or covered camera, a dead laser, a stuck servo.
class ScanWatch {
 public:
  ScanWatch(Station& station, const Rig& rig, bool expect_stripe);

  // Takes a stale picture out of `set`, before anything is measured from it.
  void DropRepeats(CapturedSet& set);
  // With each lit set, in order. `present` says which cameras gave a picture.
  void Check(const Observation& observation, const PerCamera<bool>& present);
  // After the last.
  void Finish();

 private:
  // Consecutive sets in which something held.
  struct Streak {
    int sets = 0;
    double since_s = 0.0;
    // Whether it has now held for long enough to be a fault.
    bool Lasts(bool holds, double time_s);
  };
  struct View {
    std::size_t camera = 0;
    FramePtr previous;
    int repeats = 0;
    Streak blind;
    std::vector<int> anchor;  // The stripe's pixels when it last moved, sorted.
  };
  void CheckServo(const Observation& observation);
  void RaiseDeadLaser();

  Station& station_;
  bool expect_stripe_;
  std::vector<View> views_;
  Streak blank_;
  int lit_sets_ = 0;
  int blank_sets_ = 0;
  std::optional<double> anchor_us_;
  int sets_since_anchor_ = 0;
};

}  // namespace stria
