#include "daemon/reporting/metrics.h"
#include "daemon/runtime/log.h"
#include "daemon/runtime/stream_server.h"

namespace stria {
namespace {

// As much of HTTP as a scraper needs: one GET, and then the connection closes.
class Scrape final : public Conversation {
 public:
  Scrape(const Metrics& metrics, std::function<void()> wake) : metrics_(metrics), wake_(std::move(wake)) {}

  void Receive(std::string_view bytes) override {
    request_ += bytes;
    if (request_.size() > kMostRequestBytes) throw Error("the request is too long");
  }

  std::optional<std::string> Next() override {
    if (wants_input()) return std::nullopt;
    if (std::exchange(answered_, true)) {
      written_ = true;
      wake_();
      return std::nullopt;
    }
    const bool wanted = request_.starts_with("GET /metrics ") || request_.starts_with("GET /metrics?");
    const std::string body = wanted ? metrics_.Text() : "Only GET /metrics is served here.\n";
    return fmt::format(
        "HTTP/1.1 {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\nContent-Length: {}\r\n"
        "Connection: close\r\n\r\n{}",
        wanted ? "200 OK" : "404 Not Found", body.size(), body);
  }

  [[nodiscard]] bool wants_input() const override { return request_.find("\r\n\r\n") == std::string::npos; }
  [[nodiscard]] bool owes_answer() const override { return !wants_input() && !written_; }
  [[nodiscard]] bool given_up() const override { return written_; }

 private:
  static constexpr std::size_t kMostRequestBytes = 16384;

  const Metrics& metrics_;
  std::function<void()> wake_;
  std::string request_;
  bool answered_ = false;
  bool written_ = false;
};

class MetricsService final : public Service {
 public:
  MetricsService(Station& station, const ListenAddress& address)
      : metrics_(station),
        server_(
            station.loop, ListenTcp(address.host, address.port), {.clients = 16, .idle = std::chrono::seconds(20)},
            [this](int, std::function<void()> wake) { return std::make_unique<Scrape>(metrics_, std::move(wake)); }) {
    LogInfo(fmt::format("metrics are on {} port {}", address.host, address.port));
  }

 private:
  Metrics metrics_;
  StreamServer server_;
};

const ServiceType kMetrics("metrics", [](const ServiceSetup& setup) -> ServiceStarter {
  if (!setup.section) return {};
  setup.section->AllowKeys({"listen"});
  ListenAddress address{"127.0.0.1", 9464};
  if (const auto listen = setup.section->Find("listen")) address = ReadListenAddress(*listen);
  return [address](Station& station) { return std::make_unique<MetricsService>(station, address); };
});

}  // namespace
}  // namespace stria
