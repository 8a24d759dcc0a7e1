#include "tools/bench/station/bench_plc.h"

#include <thread>

#include "proto/modbus/register_map.h"
#include "tools/bench/station/process_use.h"

namespace stria {

RunningStation::Section ModbusOn(int port) { return {"modbus", fmt::format("{{listen: {}}}", port)}; }

BenchPlc::BenchPlc(int port)
    : context_(modbus_new_tcp("127.0.0.1", port), [](modbus_t* context) {
        modbus_close(context);
        modbus_free(context);
      }) {
  modbus_set_response_timeout(context_.get(), 30, 0);
  if (modbus_connect(context_.get()) != 0) throw Error("the PLC cannot connect");
}

double BenchPlc::Poll() {
  const double asked_ms = SteadyMs();
  if (modbus_read_registers(context_.get(), reg::kState, 16, words_) != 16) throw Error("the PLC got no reply");
  return SteadyMs() - asked_ms;
}

double BenchPlc::Sweep() {
  const auto word = [this](int address) { return words_[address - reg::kState]; };
  Poll();
  const std::uint16_t command[] = {static_cast<std::uint16_t>(PlcCommand::kSweep),
                                   static_cast<std::uint16_t>(word(reg::kSequenceTaken) + 1)};
  if (modbus_write_registers(context_.get(), reg::kCommand, 2, command) != 2) throw Error("the PLC cannot write");
  for (Poll(); word(reg::kVerdict) == 0; Poll()) {
    if (word(reg::kRefusal) != 0) throw Error("the sweep was refused, with code {}", word(reg::kRefusal));
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (word(reg::kVerdict) != 1) throw Error("the block got verdict {}", word(reg::kVerdict));
  return SteadyMs();
}

}  // namespace stria
