#pragma once

#include <boost/circular_buffer.hpp>
#include <optional>

#include "daemon/runtime/event_loop.h"

namespace stria {

struct ConveyorPosition {
  double mm = 0.0;
  double sigma_mm = 0.0;
};

// The conveyor's positions as they were reported, each stamped on arrival and so a little late by an unknown amount.
class ConveyorTrack {
 public:
  void Report(Instant time, double position_mm);

  // From a straight line through the reports around `time`. The uncertainty is their scatter about it, which holds
  // their timing error and any change of speed, plus what is guessed beyond them. None if there are no reports.
  [[nodiscard]] std::optional<ConveyorPosition> At(Instant time) const;
  [[nodiscard]] std::optional<Instant> last_report() const;

 private:
  struct Sample {
    Instant time;
    double mm;
  };
  static constexpr std::size_t kMaxSamples = 4096;
  boost::circular_buffer<Sample> samples_{kMaxSamples};
};

}  // namespace stria
