#include "daemon/station/station.h"

#include <algorithm>
#include <thread>

namespace stria {
namespace {

std::vector<ServiceType>& ServiceRegistry() {
  static std::vector<ServiceType> types;
  return types;
}

}  // namespace

ServiceType::ServiceType(const char* its_section, ServiceStarter (*its_configure)(const ServiceSetup&), int its_order)
    : section(its_section), configure(its_configure), order(its_order) {
  auto& types = ServiceRegistry();
  types.insert(std::ranges::upper_bound(types, order, {}, &ServiceType::order), *this);
}

const std::vector<ServiceType>& ServiceTypes() { return ServiceRegistry(); }

Station::Station(StationConfig its_config, LibraryFiles files, const Devices& devices)
    : config(std::move(its_config)),
      simulation(devices.simulation),
      arm(devices.arm),
      faults(hub),
      archive(loop, faults, config.state),
      library(config, std::move(files), archive, hub),
      experience(archive),
      master(config.master, loop, archive, faults),
      cameras(loop, faults, devices.cameras, FromSeconds(config.safety.frame_timeout_s)),
      workers(loop, config.threads > 0 ? config.threads : static_cast<int>(std::thread::hardware_concurrency()),
              "worker"),
      errands(loop, 1, "errands"),
      laser(loop, faults, cameras, workers, devices.laser),
      control(*this) {
  AddControlMethods(*this);
  AddDataMethods(*this);
}

Station::~Station() { laser.Close(); }

void Station::Join() {
  archive.Close();
  workers.Join();
  errands.Join();
}

std::vector<std::size_t> Station::CamerasOf(const Rig& rig) const {
  std::vector<std::size_t> places;
  for (const RigCamera& camera : rig.cameras) places.push_back(cameras.IndexOf(camera.name));
  return places;
}

bool Station::Usable(const RigCamera& camera) const {
  const CameraStatus& status = cameras.all()[cameras.IndexOf(camera.name)];
  return status.online && status.format.width == camera.lens.width && status.format.height == camera.lens.height;
}

}  // namespace stria
