#include <iostream>

#include "core/base/error.h"
#include "proto/base/files.h"
#include "proto/calibration/calibration_messages.h"
#include "proto/calibration/camera_yaml.h"
#include "proto/rig/rig_file.h"
#include "tools/cli/calibrate/output.h"

namespace stria {
namespace {

struct RigArguments {
  std::vector<std::string> files;
  std::string rig;
  std::string size;
  std::string format;
  ImportOptions options;
  RigOutput output;
};

int RunImport(RigArguments& arguments, const GlobalOptions& global) {
  if (!arguments.size.empty())
    std::tie(arguments.options.width, arguments.options.height) = ParseImageSize(arguments.size);
  Calibration imported;
  imported.rig =
      ImportRig(std::vector<std::filesystem::path>(arguments.files.begin(), arguments.files.end()), arguments.options);
  imported.advice = {imported.rig.cameras[0].camera_from_world
                         ? "set the world frame on the plate, unless the files did: stria calibrate world"
                         : "the files do not relate the cameras to each other, so the rig holds only their lenses",
                     "check the scale with a gauge block: stria calibrate scale"};
  return arguments.output.Deliver(CalibrationMessage("import", imported), imported.rig, global);
}

int RunExport(const RigArguments& arguments) {
  const bool ros = arguments.format == "ros";
  if (!ros && arguments.format != "opencv") throw Error("--format is '{}'; use opencv or ros", arguments.format);
  const Rig rig = ReadRig(arguments.rig);
  const std::filesystem::path folder = arguments.output.path;
  std::filesystem::create_directories(folder);
  for (std::size_t c = 0; c < rig.cameras.size(); ++c) {
    const RigCamera& camera = rig.cameras[c];
    const std::filesystem::path path = folder / (camera.name + ".yaml");
    WriteFile(path, ros ? RosCameraText(rig, c) : OpenCvCameraText(camera));
    std::cerr << "Wrote " << path.string() << (camera.lens.skew == 0.0 ? "\n" : "; OpenCV and ROS ignore its skew\n");
  }
  if (ros && rig.cameras.size() > 2) std::cerr << "ROS's files hold the poses of a pair only: these hold the lenses\n";
  return kExitDone;
}

int RunResize(const RigArguments& arguments, const GlobalOptions& global) {
  const auto [width, height] = ParseImageSize(arguments.size);
  Calibration resized;
  resized.rig = ResizedRig(ReadRig(arguments.rig), width, height);
  return arguments.output.Deliver(CalibrationMessage("resize", resized), resized.rig, global);
}

void AddRigCommands(Command stria) {
  const auto arguments = std::make_shared<RigArguments>();
  Command importer = CalibrateCommand(stria).Sub("import", "Make a rig from OpenCV or ROS camera YAML");
  arguments->output.AddOptions(importer);
  importer.Required("FILE", &arguments->files, "One for each camera, or OpenCV's intrinsics.yml and extrinsics.yml")
      .Option("--size", &arguments->size, "The images' size, as 640x480, if the files do not give it")
      .Option("--unit", &arguments->options.unit_mm,
              "Millimetres in the files' unit (default: 1 for OpenCV, 1000 for ROS)")
      .Example("stria calibrate import left.yaml right.yaml --out rig.yaml")
      .Run([arguments](const GlobalOptions& global) { return RunImport(*arguments, global); });

  CalibrateCommand(stria)
      .Sub("export", "Write a rig's cameras as OpenCV or ROS camera YAML")
      .Required("RIG", &arguments->rig, "The rig")
      .Required("--format", &arguments->format, "opencv or ros")
      .Required("--out", &arguments->output.path, "The folder that gets a file for each camera")
      .Example("stria calibrate export rig.yaml --format ros --out camera_info/")
      .Run([arguments](const GlobalOptions&) { return RunExport(*arguments); });

  Command resize = CalibrateCommand(stria).Sub("resize", "Adapt a rig to images that are scaled to another size");
  arguments->output.AddOptions(resize);
  resize.Required("RIG", &arguments->rig, "The rig")
      .Required("--size", &arguments->size, "The new size, as 640x480")
      .Example("stria calibrate resize rig.yaml --size 640x480 --out rig-vga.yaml")
      .Run([arguments](const GlobalOptions& global) { return RunResize(*arguments, global); });
}

const CommandGroup kRigGroup(44, AddRigCommands);

}  // namespace
}  // namespace stria
