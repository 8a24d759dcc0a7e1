#include <arpa/inet.h>

#include <algorithm>

#include "daemon/plc/handshake.h"
#include "daemon/runtime/log.h"
#include "daemon/runtime/stream_server.h"
#include "daemon/station/station.h"

namespace stria {
namespace {

using namespace std::chrono_literals;

struct PlcConfig {
  ListenAddress listen{"127.0.0.1", 502};
  std::optional<int> inherited;
  bool high_word_first = true;
  std::optional<std::vector<std::string>> writers;  // None for this computer alone.
  std::vector<std::string> stoppers;
  Duration control_timeout = 10s;
};

using Respond = std::function<void(std::string)>;

// Answers requests, and decides who may write.
class PlcServer {
 public:
  PlcServer(Station& station, PlcConfig config)
      : station_(station),
        config_(std::move(config)),
        registers_(config_.high_word_first),
        handshake_(station, registers_) {
    subscriptions_ = {station.loop.Every(100ms, [this] { ++registers_[reg::kHeartbeat]; }),
                      station.hub.Subscribe("joint_state", [this](const Json& joints) {
                        registers_.ShowJoints(joints);
                        joints_stale_ = station_.loop.At(Now() + 1s, [this] { registers_.ClearJoints(); });
                      })};
  }

  // `respond` is called once: at once, or when a command has been stored.
  void Answer(const ModbusRequest& request, const std::string& peer, const Respond& respond) {
    if (peer == controller_) Heard();
    const auto finish = [this, request, respond](ModbusException exception) {
      respond(exception == ModbusException::kNone ? ModbusResponse(request, Read(request))
                                                  : ModbusResponse(request, exception));
    };
    if (request.malformed != ModbusException::kNone) return finish(request.malformed);
    if (!InRange(request)) return finish(ModbusException::kIllegalAddress);
    if (request.written.empty()) return finish(ModbusException::kNone);

    const std::string who = "PLC " + peer;
    const bool writer = config_.writers ? Listed(*config_.writers, peer) : peer.starts_with("127.") || peer == "::1";
    const bool vacant = controller_.empty() || Now() - controller_heard_ > config_.control_timeout;
    const bool stop = Stops(request);
    if (!writer || (peer != controller_ && !vacant)) {
      if (!stop || (!writer && !Listed(config_.stoppers, peer))) {
        return finish(writer ? ModbusException::kBusy : ModbusException::kIllegalFunction);
      }
      handshake_.Stop(who);
      return finish(ModbusException::kNone);
    }
    // A panel that only stops the station must not lock the PLC out.
    if (peer != controller_ && !stop) {
      LogInfo(fmt::format("{} holds control", who));
      controller_ = peer;
      Heard();
    }
    if (request.table != ModbusTable::kCoils)
      return handshake_.Write(request.write_address, request.written, who, finish);
    WriteCoils(request, who);
    finish(ModbusException::kNone);
  }

 private:
  static bool Listed(const std::vector<std::string>& list, const std::string& peer) {
    return std::ranges::find(list, peer) != list.end();
  }

  static bool Bits(const ModbusRequest& request) { return request.table <= ModbusTable::kDiscreteInputs; }

  static bool InRange(const ModbusRequest& request) {
    const int read_first = request.table == ModbusTable::kInputRegisters ? reg::kState : 0;
    const int write_end = request.write_address + static_cast<int>(request.written.size());
    const bool readable = request.read_address >= read_first &&
                          request.read_address + request.read_count <= (Bits(request) ? bit::kEnd : reg::kEnd);
    const bool writable =
        Bits(request) ? request.write_address >= bit::kStart && write_end <= bit::kEnd : write_end <= reg::kWritableEnd;
    return readable && (request.written.empty() || writable);
  }

  static bool Stops(const ModbusRequest& request) {
    const int place = (Bits(request) ? bit::kStop : reg::kCommand) - request.write_address;
    return place >= 0 && place < std::ssize(request.written) &&
           request.written[place] == (Bits(request) ? 1 : static_cast<int>(PlcCommand::kStop));
  }

  void Heard() {
    controller_heard_ = Now();
    handshake_.Heard();
  }

  void WriteCoils(const ModbusRequest& request, const std::string& who) {
    int address = request.write_address;
    for (const std::uint16_t value : request.written) {
      const bool rises = !std::exchange(coils_.at(address), value != 0) && value != 0;
      if (address == bit::kStart && rises) station_.control.Start();
      if (address == bit::kStop && value != 0) handshake_.Stop(who);
      if (address == bit::kClearFault && rises) station_.faults.ClearLatched();
      ++address;
    }
  }

  std::vector<std::uint16_t> Read(const ModbusRequest& request) {
    registers_.ShowStation(station_);
    std::vector<std::uint16_t> values;
    for (int address = request.read_address; address < request.read_address + request.read_count; ++address) {
      values.push_back(Bits(request) ? registers_.Bit(address) || coils_.at(address) : registers_[address]);
    }
    return values;
  }

  Station& station_;
  const PlcConfig config_;
  Registers registers_;
  Handshake handshake_;
  std::array<bool, bit::kEnd> coils_{};
  std::string controller_;
  Instant controller_heard_;
  Subscription joints_stale_;
  std::vector<Subscription> subscriptions_;
};

// Requests are answered one at a time and in order, however they were split or joined on the way.
class ModbusConversation final : public Conversation {
 public:
  ModbusConversation(PlcServer& server, int descriptor, std::function<void()> wake)
      : server_(server), peer_(PeerAddress(descriptor)), exchange_(std::make_shared<Exchange>()) {
    exchange_->wake = std::move(wake);
  }

  void Receive(std::string_view bytes) override { input_.append(bytes); }

  std::optional<std::string> Next() override {
    if (!exchange_->open) {
      const auto request = TakeModbusRequest(input_);
      if (!request) return std::nullopt;
      exchange_->open = true;
      server_.Answer(*request, peer_, [weak = std::weak_ptr(exchange_)](std::string response) {
        if (const auto exchange = weak.lock()) {
          exchange->response = std::move(response);
          if (exchange->deferred) exchange->wake();
        }
      });
    }
    exchange_->open = exchange_->deferred = !exchange_->response;
    return std::exchange(exchange_->response, std::nullopt);
  }

  [[nodiscard]] bool wants_input() const override { return input_.size() < 1024; }
  [[nodiscard]] bool owes_answer() const override { return exchange_->open; }

 private:
  struct Exchange {
    bool open = false;
    bool deferred = false;
    std::optional<std::string> response;
    std::function<void()> wake;
  };
  PlcServer& server_;
  const std::string peer_;
  const std::shared_ptr<Exchange> exchange_;
  std::string input_;
};

class PlcService final : public Service {
 public:
  PlcService(Station& station, const PlcConfig& config)
      : plc_(station, config),
        server_(station.loop, config.inherited ? *config.inherited : ListenTcp(config.listen.host, config.listen.port),
                {.clients = 128, .idle = 5min}, [this](int descriptor, const std::function<void()>& wake) {
                  return std::make_unique<ModbusConversation>(plc_, descriptor, wake);
                }) {
    LogInfo(config.inherited ? "Modbus TCP is on the socket that systemd passed"
                             : fmt::format("Modbus TCP is on {}:{}", config.listen.host, config.listen.port));
  }

 private:
  PlcServer plc_;
  StreamServer server_;
};

// Each as PeerAddress spells it.
std::vector<std::string> ReadAddresses(const Yaml& list) {
  std::vector<std::string> addresses;
  for (const Yaml& item : list.Items()) {
    const int family = item.Text().find(':') == std::string::npos ? AF_INET : AF_INET6;
    in6_addr binary{};
    std::array<char, INET6_ADDRSTRLEN> text{};
    if (::inet_pton(family, item.Text().c_str(), &binary) != 1)
      item.Fail("must be one numeric address, such as 192.168.0.10");
    addresses.emplace_back(::inet_ntop(family, &binary, text.data(), text.size()));
  }
  return addresses;
}

PlcConfig ReadPlcConfig(const Yaml& section) {
  PlcConfig config;
  section.AllowKeys({"listen", "word_order", "writers", "stoppers", "control_timeout_s"});
  if (const auto listen = section.Find("listen")) config.listen = ReadListenAddress(*listen);
  if (const auto order = section.Find("word_order"))
    config.high_word_first = order->Choice({"high-first", "low-first"}) == 0;
  if (const auto writers = section.Find("writers")) config.writers = ReadAddresses(*writers);
  if (const auto stoppers = section.Find("stoppers")) config.stoppers = ReadAddresses(*stoppers);
  if (const auto timeout = section.Find("control_timeout_s"))
    config.control_timeout = FromSeconds(timeout->Number(2, 1e6));
  return config;
}

const ServiceType kPlc("modbus", [](const ServiceSetup& setup) -> ServiceStarter {
  PlcConfig config = setup.section ? ReadPlcConfig(*setup.section) : PlcConfig{};
  if (!setup.options.modbus.empty()) config.listen = ParseListenAddress(setup.options.modbus);
  if (setup.options.inherited.contains("modbus")) config.inherited = setup.options.inherited.at("modbus");
  if (!setup.section && setup.options.modbus.empty() && !config.inherited) return {};
  return [config](Station& station) { return std::make_unique<PlcService>(station, config); };
});

}  // namespace
}  // namespace stria
