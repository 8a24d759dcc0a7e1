#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "daemon/capture/captured.h"
#include "daemon/station/scan_result.h"

namespace stria {

struct Station;

// Works the laser through one scan and delivers its frame sets, in the rig's order of cameras. It calls the sink
// only later, and may be destroyed from within such a call. It leaves the laser as it is.
class ScanSource {
 public:
  struct Sink {
    std::function<void(CapturedSet)> add;
    std::function<void()> end;
    std::function<void()> blind;  // No camera is left.
  };
  virtual ~ScanSource() = default;
  // As a fraction, where the end is known.
  [[nodiscard]] virtual std::optional<double> progress() const = 0;
  // If lost frames have left too much of the part unseen for it to pass, says how much.
  [[nodiscard]] virtual std::string lapse() const { return {}; }
};

// The pulses of a sweep, from whichever end is nearer to the servo. Throws Refused.
std::vector<double> PlanSweep(const Station& station, const ScanRequest& request, const Recipe* recipe);

// One set with the laser off, then one at each pulse, with the laser still over every camera's exposure.
std::shared_ptr<ScanSource> StartSweep(Station& station, const Rig& rig, int laser, std::vector<double> pulses_us,
                                       ScanSource::Sink sink);

// Sets as the conveyor moves, each with its shift since this call.
std::shared_ptr<ScanSource> StartConveyorScan(Station& station, const Rig& rig, int laser,
                                              std::optional<double> length_mm, ScanSource::Sink sink);

}  // namespace stria
