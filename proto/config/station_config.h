#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/inspection/recipe.h"
#include "proto/base/yaml.h"

namespace stria {

constexpr const char* kSystemConfig = "/etc/stria/station.yaml";
constexpr const char* kSystemState = "/var/lib/stria";
constexpr int kMaxProfilesPerScan = 20'000;

struct SweepConfig {
  SweepRange range;
  double slew_us_per_s = 3000.0;  // How fast the servo follows a long move.
  double slack_us = 20.0;         // The most that backlash and dead band can hide.
};

enum class PositionSource { kPlc, kSpeed, kTrigger };

struct ConveyorConfig {
  Vec3 direction = Vec3::UnitX();  // In which it carries the part, in the world.
  PositionSource source = PositionSource::kPlc;
  double speed_mm_per_s = 0.0;
  double mm_per_frame = 0.0;
  double speed_error = 0.005;       // The standard uncertainty of that speed, as a fraction.
  std::optional<double> length_mm;  // A scan ends by itself after this travel.
};

struct SafetyConfig {
  double manual_laser_s = 60.0;  // The longest that the laser stays lit by hand.
  double scan_s = 120.0;         // The longest that a scan may take.
  double frame_timeout_s = 1.0;
  bool expect_stripe = true;  // Whether a lit laser always shows, so that no stripe means a dead laser.
};

// A check on a known part, without which nothing passes.
struct MasterConfig {
  std::string recipe;
  std::optional<double> every_h;
  std::optional<int> every_parts;
};

struct StationConfig {
  std::filesystem::path file;
  std::string name = "stria";
  std::filesystem::path state = kSystemState;
  std::filesystem::path rig;                          // It need not exist yet.
  std::filesystem::path recipes;                      // A folder.
  std::string recipe;                                 // Active until another is chosen.
  int threads = 0;                                    // 0 for one a core.
  std::vector<std::pair<std::string, Yaml>> cameras;  // The drivers read these.
  std::optional<Yaml> laser;
  std::optional<SweepConfig> sweep;  // A station with a laser has this or a conveyor.
  std::optional<ConveyorConfig> conveyor;
  SafetyConfig safety;
  std::optional<MasterConfig> master;
  double failed_frames_mb = 2000.0;  // The disk quota for the frames of parts that did not pass.
  double scan_memory_mb = 1000.0;    // The most that one scan's kept frames may take.

  // A path that the file gives, taken from the file's own folder.
  [[nodiscard]] std::filesystem::path Resolve(const Yaml& path) const;
};

// `other_sections` are the top-level keys that others read. `state` overrides the file's. Throws Error.
StationConfig ParseStationConfig(const Yaml& root, const std::filesystem::path& file,
                                 std::span<const std::string_view> other_sections, const std::string& state = "");

// Letters, digits, '-' and '_', at most 64 of them: safe as the name of a file.
bool IsPlainName(std::string_view name);

struct ListenAddress {
  std::string host;  // Numeric.
  int port = 0;
};
// HOST:PORT, [HOST]:PORT, or a port alone for loopback. Throws Error.
ListenAddress ParseListenAddress(const std::string& text);
ListenAddress ReadListenAddress(const Yaml& node);

}  // namespace stria
