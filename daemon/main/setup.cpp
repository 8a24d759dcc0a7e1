#include "daemon/main/setup.h"

#include <cstdlib>

#include "demo_files.h"
#include "drivers/factory/factory.h"
#include "drivers/sim/stock.h"
#include "drivers/sim_robot/sim_arm.h"
#include "drivers/sim_robot/stock_arm.h"
#include "proto/base/files.h"
#include "proto/rig/rig_file.h"
#include "proto/robot/robot_file.h"
#include "proto/rpc/client.h"

namespace stria {
namespace {

void PrepareDemo(DaemonOptions& options) {
  if (options.state.empty()) options.state = UserStateFolder() / "demo";
  if (options.socket.empty()) options.socket = DemoSocket();
  const std::filesystem::path folder = options.state;
  options.config = folder / "station.yaml";
  if (std::filesystem::exists(options.config)) return;
  std::filesystem::create_directories(folder / "recipes");
  const SimArm arm;
  for (const auto& [file, text] : {std::pair<const char*, std::string>{"rig.yaml", RigText(StockRig())},
                                   {"recipes/block.yaml", kDemoRecipe},
                                   {"arm.urdf", std::string(StockArmUrdf())},
                                   {"robot.yaml", RobotText({arm.robot(), folder / "arm.urdf"}, folder / "robot.yaml")},
                                   {"robot-rig.yaml", RigText(WithoutPoses(arm.rig()))},
                                   {"station.yaml", kDemoStation}}) {
    if (!std::filesystem::exists(folder / file)) WriteFile(folder / file, text);
  }
}

Devices ReadDevices(const Yaml& root, const StationConfig& config) {
  DriverFactory factory(config.file.parent_path(), config.state, root.Find("simulation"));
  Devices devices;
  for (const auto& [name, node] : config.cameras) {
    const auto exposure = node.Find("exposure_us");
    devices.cameras.push_back(
        {name, factory.ReadCamera(name, node).open, exposure ? std::optional(exposure->Number()) : std::nullopt});
  }
  if (config.laser) {
    const ControllerSetup controller = factory.ReadController(*config.laser);
    devices.laser = LaserSource{controller.open, controller.limits, controller.settle,
                                config.sweep.value_or(SweepConfig{}).slew_us_per_s, controller.driver != "none"};
  }
  if (config.sweep) {
    for (const char* end : {"from_us", "to_us"}) {
      static_cast<void>(root["sweep"][end].Number(devices.laser->limits.min_us, devices.laser->limits.max_us));
    }
  }
  devices.simulation = factory.simulation();
  devices.arm = factory.arm();
  return devices;
}

}  // namespace

DaemonSetup ReadSetup(DaemonOptions& options) {
  if (options.demo) PrepareDemo(options);
  const Yaml root = Yaml::Read(options.config);
  std::vector<std::string_view> sections = {"socket", "simulation"};
  for (const ServiceType& type : ServiceTypes()) sections.emplace_back(type.section);

  DaemonSetup setup;
  setup.config = ParseStationConfig(root, options.config, sections, options.state);
  setup.socket = ReadSocketConfig(root.Find("socket"), setup.config, options);
  setup.devices = ReadDevices(root, setup.config);
  setup.files = ReadLibrary(setup.config);
  for (const ServiceType& type : ServiceTypes()) {
    if (auto starter = type.configure({root.Find(type.section), setup.config, options})) {
      setup.services.push_back(std::move(starter));
    }
  }
  return setup;
}

}  // namespace stria
