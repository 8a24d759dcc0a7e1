#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "daemon/capture/cameras.h"
#include "daemon/capture/laser.h"
#include "daemon/runtime/event_loop.h"
#include "daemon/runtime/faults.h"
#include "daemon/runtime/hub.h"
#include "daemon/runtime/workers.h"
#include "daemon/station/archive.h"
#include "daemon/station/control.h"
#include "daemon/station/conveyor_track.h"
#include "daemon/station/experience.h"
#include "daemon/station/library.h"
#include "daemon/station/master_check.h"
#include "daemon/station/service.h"

namespace stria {

class SimArm;
class SimStation;

struct Devices {
  std::vector<CameraSource> cameras;
  std::optional<LaserSource> laser;
  std::shared_ptr<SimStation> simulation;
  std::shared_ptr<SimArm> arm;
};

// The parts of a running station, as services see them. Use them on the station's thread only.
struct Station {
  Station(StationConfig its_config, LibraryFiles files, const Devices& devices);
  ~Station();

  // Finishes what the store has been given, and ends the threads that run jobs.
  void Join();

  // For each camera of `rig`, its place in `cameras`.
  [[nodiscard]] std::vector<std::size_t> CamerasOf(const Rig& rig) const;
  // Whether that camera of a rig is giving frames of the right size.
  [[nodiscard]] bool Usable(const RigCamera& camera) const;

  const StationConfig config;
  const std::shared_ptr<SimStation> simulation;  // Null on a real station.
  const std::shared_ptr<SimArm> arm;             // Likewise.
  Hub hub;                                       // Methods and events.
  EventLoop loop;                                // Timers, and the Asio context.
  Faults faults;
  Archive archive;        // The store.
  Library library;        // The rig and the recipes.
  Experience experience;  // What earlier scans have taught.
  MasterCheck master;
  ConveyorTrack conveyor;
  Cameras cameras;  // Latest frames, and taps.
  Workers workers;  // For anything that takes over a millisecond.
  Workers errands;  // For a client's bulk answers, which must never hold up a frame or a verdict.
  Laser laser;      // To read. Light it through `control`.
  Control control;  // State, scans and their results.
  // The daemon is about to exit. The loop runs for a moment more.
  Signal<> stopping;
};

// The methods of docs/protocol.md that every station has.
void AddControlMethods(Station& station);
void AddDataMethods(Station& station);

}  // namespace stria
