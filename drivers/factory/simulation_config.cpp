#include "drivers/factory/simulation_config.h"

#include "core/base/error.h"
#include "core/base/units.h"
#include "proto/rig/rig_file.h"

namespace stria {
namespace {

Scene ReadPart(const Yaml& node) {
  const auto part = node.Find("part");
  const auto pose = node.Find("pose");
  const Vec3 place = pose ? pose->Vector() : Vec3::Zero();
  return StockScene(part ? StockPartNames()[part->Choice(StockPartNames())] : "block",
                    OnPlate(place.x(), place.y(), place.z()));
}

void ReadRoom(const Yaml& node, RoomLight& room) {
  if (const auto level = node.Find("room_light")) room.level = level->Number(0.0, 1000.0);
  if (const auto flicker = node.Find("flicker")) room.flicker = flicker->Number(0.0, 1.0);
}

}  // namespace

SimOptions ReadSimOptions(const Yaml& node, const std::filesystem::path& config_folder) {
  node.AllowKeys({"part", "pose", "seed", "cameras", "rig", "room_light", "flicker", "printed_plate", "colour",
                  "frames_per_s", "in_phase", "edge_samples"});
  SimOptions options;
  options.scene = ReadPart(node);
  ReadRoom(node, options.scene.room);
  if (const auto printed = node.Find("printed_plate")) options.scene.solids.back() = Plate(printed->Flag());
  if (const auto seed = node.Find("seed")) options.seed = seed->Integer();
  if (const auto cameras = node.Find("cameras")) options.rig = StockRig({.cameras = cameras->Integer(1, kMaxCameras)});
  if (const auto rig = node.Find("rig")) {
    if (node.Find("cameras")) rig->Fail("gives the cameras, so remove 'cameras'");
    options.rig = ReadRig(config_folder / rig->Text());
  }
  if (const auto colour = node.Find("colour")) options.sensor.colour = colour->Flag();
  if (const auto samples = node.Find("edge_samples")) options.sensor.edge_samples = samples->Integer(1, 1000);
  if (const auto rate = node.Find("frames_per_s")) options.frames_per_s = rate->Number(1.0, 120.0);
  if (const auto in_phase = node.Find("in_phase")) options.in_phase = in_phase->Flag();
  return options;
}

void ChangeSimulation(SimStation& station, const Json& request) {
  // JSON is YAML, so a request is checked as the configuration is. All is read before anything changes.
  const Yaml node = Yaml::Parse(JsonLine(request), "simulate");
  node.AllowKeys(
      {"part", "pose", "room_light", "flicker", "conveyor", "camera", "fault", "bump_deg", "controller_fault"});
  std::vector<std::function<void()>> changes;

  if (node.Find("part") || node.Find("pose") || node.Find("room_light") || node.Find("flicker")) {
    Scene scene = station.scene();
    ReadRoom(node, scene.room);
    if (node.Find("pose") && !node.Find("part")) node["pose"].Fail("needs 'part' too");
    if (node.Find("part")) {
      std::vector<Solid> solids = ReadPart(node).solids;
      solids.back() = station.options().scene.solids.empty() || !station.options().scene.solids.back().fixed
                          ? Plate()
                          : station.options().scene.solids.back();
      scene.solids = std::move(solids);
    }
    changes.emplace_back([&station, scene] { station.SetScene(scene); });
  }
  if (const auto conveyor = node.Find("conveyor")) {
    conveyor->AllowKeys({"shift_mm", "mm_per_s"});
    const auto shift = conveyor->Find("shift_mm");
    const auto speed = conveyor->Find("mm_per_s");
    const Vec3 shift_mm = shift ? shift->Vector() : station.ConveyorShift(SteadyClock::now());
    const Vec3 mm_per_s = speed ? speed->Vector() : Vec3::Zero();
    changes.emplace_back([&station, shift_mm, mm_per_s] { station.SetConveyor(shift_mm, mm_per_s); });
  }
  if (node.Find("fault") || node.Find("bump_deg")) {
    const std::string camera = node["camera"].Text();
    if (station.options().rig.FindCamera(camera) == nullptr) node["camera"].Fail("is not one of the simulator's");
    if (const auto name = node.Find("fault")) {
      const auto fault = static_cast<CameraFault>(
          name->Choice({"none", "unplugged", "silent", "frozen", "blacked-out", "lost-packets"}));
      changes.emplace_back([&station, camera, fault] { station.SetFault(camera, fault); });
    }
    if (const auto bump = node.Find("bump_deg")) {
      const Pose turn = MakePose(Radians(bump->Number(-45.0, 45.0)) * Vec3(0.8, 0.6, 0.0), Vec3::Zero());
      changes.emplace_back([&station, camera, turn] { station.BumpCamera(camera, turn); });
    }
  }
  if (const auto name = node.Find("controller_fault")) {
    const auto fault =
        static_cast<ControllerFault>(name->Choice({"none", "unplugged", "dead-laser", "stuck-laser", "stuck-servo"}));
    changes.emplace_back([&station, fault] { station.SetFault(fault); });
  }
  for (const auto& change : changes) change();
}

}  // namespace stria
