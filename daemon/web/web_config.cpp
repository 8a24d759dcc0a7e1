#include "daemon/web/web_config.h"

#include "proto/base/text.h"

namespace stria {
namespace {

void ReadWebSection(const Yaml& section, WebConfig& config) {
  section.AllowKeys({"listen", "hosts", "without_token", "clouds_mb"});
  if (const auto listen = section.Find("listen")) config.listen = ReadListenAddress(*listen);
  if (const auto hosts = section.Find("hosts")) {
    for (const Yaml& host : hosts->Items()) {
      if (host.Text().find_first_of(":/*") != std::string::npos) {
        host.Fail("must be a name alone, such as line3.example.com");
      }
      config.hosts.push_back(Lowered(host.Text()));
    }
  }
  if (const auto allowed = section.Find("without_token")) {
    const std::array<std::optional<Role>, 3> roles = {std::nullopt, Role::kViewer, Role::kOperator};
    config.without_token = roles.at(allowed->Choice({"nothing", "watch", "operate"}));
  }
  if (const auto quota = section.Find("clouds_mb")) config.clouds_mb = quota->Number(0, 1e8);
}

}  // namespace

std::optional<WebConfig> ReadWebConfig(const ServiceSetup& setup) {
  const DaemonOptions& options = setup.options;
  WebConfig config;
  config.log_token = options.demo;
  if (setup.section) ReadWebSection(*setup.section, config);
  if (!options.http.empty()) config.listen = ParseListenAddress(options.http);
  if (options.inherited.contains("http")) config.inherited = options.inherited.at("http");
  if (!setup.section && options.http.empty() && !config.inherited) return std::nullopt;
  return config;
}

}  // namespace stria
