#include "proto/config/station_config.h"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>

#include "core/base/error.h"
#include "core/geometry/rig.h"

namespace stria {
namespace {

void ReadNumber(const Yaml& map, std::string_view key, double& value, double least, double most) {
  if (const auto node = map.Find(key)) value = node->Number(least, most);
}

SweepConfig ReadSweepConfig(const Yaml& node) {
  node.AllowKeys({"from_us", "to_us", "step_us", "slew_us_per_s", "slack_us"});
  SweepConfig sweep;
  sweep.range = {node["from_us"].Number(0, 65535), node["to_us"].Number(0, 65535), node["step_us"].Number(0.25, 1000)};
  ReadNumber(node, "slew_us_per_s", sweep.slew_us_per_s, 10, 1e6);
  ReadNumber(node, "slack_us", sweep.slack_us, 1, 1e4);
  return sweep;
}

ConveyorConfig ReadConveyorConfig(const Yaml& node) {
  ConveyorConfig conveyor;
  node.AllowKeys({"direction", "position", "speed_mm_per_s", "speed_error", "mm_per_frame", "length_mm"});
  conveyor.direction = node["direction"].Direction();
  conveyor.source = static_cast<PositionSource>(node["position"].Choice({"plc", "speed", "trigger"}));
  if (conveyor.source == PositionSource::kSpeed) conveyor.speed_mm_per_s = node["speed_mm_per_s"].Number(0.01, 1e5);
  if (conveyor.source == PositionSource::kTrigger) conveyor.mm_per_frame = node["mm_per_frame"].Number(1e-4, 1e3);
  ReadNumber(node, "speed_error", conveyor.speed_error, 0, 0.5);
  if (const auto length = node.Find("length_mm")) conveyor.length_mm = length->Number(0.01, 1e6);
  return conveyor;
}

SafetyConfig ReadSafetyConfig(const Yaml& node) {
  node.AllowKeys({"manual_laser_s", "scan_s", "frame_timeout_s", "expect_stripe"});
  SafetyConfig safety;
  ReadNumber(node, "manual_laser_s", safety.manual_laser_s, 0.1, 3600);
  ReadNumber(node, "scan_s", safety.scan_s, 0.1, 3600);
  ReadNumber(node, "frame_timeout_s", safety.frame_timeout_s, 0.1, 600);
  if (const auto expect = node.Find("expect_stripe")) safety.expect_stripe = expect->Flag();
  return safety;
}

MasterConfig ReadMasterConfig(const Yaml& node) {
  node.AllowKeys({"recipe", "every_h", "every_parts"});
  MasterConfig master;
  master.recipe = node["recipe"].Text();
  if (const auto hours = node.Find("every_h")) master.every_h = hours->Number(1e-4, 1e5);
  if (const auto parts = node.Find("every_parts")) master.every_parts = parts->Integer(1);
  if (!master.every_h && !master.every_parts) node.Fail("needs every_h, every_parts or both");
  return master;
}

void ReadDeviceSections(const Yaml& root, StationConfig& config) {
  config.cameras = root["cameras"].Entries();
  if (config.cameras.empty() || config.cameras.size() > kMaxCameras) {
    root["cameras"].Fail(fmt::format("must name 1 to {} cameras", kMaxCameras));
  }
  for (const auto& [name, node] : config.cameras) {
    if (!IsPlainName(name)) node.Fail("a camera's name may hold only letters, digits, '-' and '_'");
  }
  config.laser = root.Find("laser");
  const auto sweep = root.Find("sweep");
  const auto conveyor = root.Find("conveyor");
  if (sweep && conveyor) conveyor->Fail("a station has a sweep or a conveyor, not both");
  if (config.laser && !sweep && !conveyor) config.laser->Fail("needs a 'sweep' or a 'conveyor' section as well");
  if (!config.laser && (sweep || conveyor)) (sweep ? sweep : conveyor)->Fail("needs a 'laser' section as well");
  if (sweep) config.sweep = ReadSweepConfig(*sweep);
  if (conveyor) config.conveyor = ReadConveyorConfig(*conveyor);
}

}  // namespace

std::filesystem::path StationConfig::Resolve(const Yaml& path) const {
  if (path.Text().empty()) path.Fail("must name a path");
  return (file.parent_path() / path.Text()).lexically_normal();
}

StationConfig ParseStationConfig(const Yaml& root, const std::filesystem::path& file,
                                 std::span<const std::string_view> other_sections, const std::string& state) {
  root.ExpectFormat("stria-station/1");
  std::vector<std::string_view> keys = {"format",  "name",  "state", "rig",      "recipes", "recipe", "threads",
                                        "cameras", "laser", "sweep", "conveyor", "safety",  "master", "keep"};
  keys.insert(keys.end(), other_sections.begin(), other_sections.end());
  root.AllowKeys(keys);

  StationConfig config;
  config.file = std::filesystem::absolute(file);
  if (const auto name = root.Find("name")) {
    config.name = name->Text();
    if (!IsPlainName(config.name)) name->Fail("may hold only A to Z, a to z, digits, '-' and '_'");
  }
  if (const auto folder = root.Find("state")) config.state = config.Resolve(*folder);
  if (!state.empty()) config.state = std::filesystem::absolute(state);
  config.rig = root.Find("rig") ? config.Resolve(root["rig"]) : config.state / "rig.yaml";
  config.recipes = root.Find("recipes") ? config.Resolve(root["recipes"]) : config.state / "recipes";
  if (const auto recipe = root.Find("recipe")) config.recipe = recipe->Text();
  if (const auto threads = root.Find("threads")) config.threads = threads->Integer(0, 256);
  ReadDeviceSections(root, config);
  if (const auto safety = root.Find("safety")) config.safety = ReadSafetyConfig(*safety);
  if (const auto master = root.Find("master")) config.master = ReadMasterConfig(*master);
  if (const auto keep = root.Find("keep")) {
    keep->AllowKeys({"failed_frames_mb", "scan_memory_mb"});
    ReadNumber(*keep, "failed_frames_mb", config.failed_frames_mb, 0, 1e8);
    ReadNumber(*keep, "scan_memory_mb", config.scan_memory_mb, 0, 1e6);
  }
  return config;
}

bool IsPlainName(std::string_view name) {
  return !name.empty() && name.size() <= 64 && std::ranges::all_of(name, [](unsigned char letter) {
    return (letter < 128 && std::isalnum(letter) != 0) || letter == '-' || letter == '_';
  });
}

ListenAddress ParseListenAddress(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  ListenAddress address{colon == std::string::npos ? "localhost" : text.substr(0, colon), -1};
  if (address.host == "localhost") address.host = "127.0.0.1";
  if (address.host.starts_with('[') && address.host.ends_with(']')) {
    address.host = address.host.substr(1, address.host.size() - 2);
  }
  const char* end = text.data() + text.size();
  in6_addr binary{};
  if (std::from_chars(text.data() + (colon + 1), end, address.port).ptr != end || address.port < 0 ||
      address.port > 65535 ||
      (::inet_pton(AF_INET, address.host.c_str(), &binary) != 1 &&
       ::inet_pton(AF_INET6, address.host.c_str(), &binary) != 1)) {
    throw Error("'{}' is not a numeric address and a port, such as 127.0.0.1:502", text);
  }
  return address;
}

ListenAddress ReadListenAddress(const Yaml& node) {
  const std::string text = node.Text();
  try {
    return ParseListenAddress(text);
  } catch (const Error& error) {
    node.Fail(error.what());
  }
}

}  // namespace stria
