#pragma once

#include <modbus/modbus.h>

#include <cstdint>
#include <memory>

#include "tests/daemon/station/running_station.h"

namespace stria {

// The `modbus` section for a port of loopback.
RunningStation::Section ModbusOn(int port);

// A libmodbus client. Everything throws Error.
class BenchPlc {
 public:
  explicit BenchPlc(int port);

  // Reads registers 100 to 115. Returns the milliseconds that it took.
  double Poll();
  // Commands a sweep and polls every millisecond. Returns SteadyMs when it could read a pass.
  double Sweep();

 private:
  std::unique_ptr<modbus_t, void (*)(modbus_t*)> context_;
  std::uint16_t words_[16] = {};
};

}  // namespace stria
