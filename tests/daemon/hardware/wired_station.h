#pragma once

#include <optional>
#include <string>

#include "tests/daemon/station/running_station.h"
#include "tests/drivers/emulators/firewire_bus.h"
#include "tests/drivers/emulators/gige_camera.h"
#include "tests/drivers/emulators/serial_line.h"

namespace stria {

enum class Wiring { kFirewireAndPic, kGigeAndMaestro };

// The real striad with its real drivers. It reaches the simulated block only through emulated devices.
class WiredStation {
 public:
  // `laser_keys` are added to the controller's section, and `safety` is the section of that name.
  explicit WiredStation(Wiring wiring, const std::string& laser_keys = "",
                        const std::string& safety = "{frame_timeout_s: 60, scan_s: 600}");

  // The right camera, and the serial port.
  void UnplugCamera();
  void PlugCamera();
  [[nodiscard]] SerialLine& line() { return line_; }
  [[nodiscard]] SerialDevice& firmware() { return *firmware_; }

  // Whether a laser really shines.
  [[nodiscard]] bool Lit();
  // The pulse that the servo really gets.
  [[nodiscard]] double pulse_us() const { return world_->pulse_us(); }
  [[nodiscard]] RunningStation& daemon() { return *daemon_; }
  // Waits until it is ready, with every camera and no fault.
  [[nodiscard]] bool Recovers();

  struct Usage {
    long threads = 0;
    long descriptors = 0;
    long resident_kb = 0;
  };
  [[nodiscard]] Usage usage() const;

 private:
  ScratchFolder folder_;
  std::shared_ptr<SimStation> world_ = std::make_shared<SimStation>();
  std::unique_ptr<SerialDevice> firmware_;
  SerialLine line_;
  std::optional<FirewireBus> bus_;
  std::array<std::optional<GigeCamera>, 2> gige_;
  std::optional<RunningStation> daemon_;
};

}  // namespace stria
