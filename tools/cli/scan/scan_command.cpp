#include <fmt/format.h>

#include "core/base/error.h"
#include "core/inspection/locate.h"
#include "proto/base/files.h"
#include "proto/base/text.h"
#include "proto/report/height_map_file.h"
#include "proto/report/inspection_report.h"
#include "proto/report/top_view.h"
#include "proto/scan/cloud_file.h"
#include "proto/scan/mesh_file.h"
#include "proto/scan/recipe_file.h"
#include "proto/scan/scan_messages.h"
#include "tools/cli/command.h"
#include "tools/cli/scan/scan_recording.h"

namespace stria {
namespace {

namespace fs = std::filesystem;

struct ScanArguments {
  std::string recording;
  std::string rig;
  std::string recipe;
  std::vector<std::string> candidates;
  std::string cloud;
  std::string mesh;
  std::string height_map;
  std::string deviation_map;
  std::string report;
  std::string overlay;
  std::string laser_off;
  std::optional<int> laser;
  int threads = 0;
  bool lines = false;
  bool points = false;
};

// With no rig there is no 3D, only what each image shows.
int PrintStripes(const ScanArguments& arguments, const ReplayOptions& options, bool json) {
  const Recording recording(arguments.recording);
  std::vector<std::vector<std::string>> rows = {{"Camera", "Frame", "Points", "Pieces", "Inflections"}};
  for (const Observation& observation : ObserveRecording(recording, nullptr, options)) {
    for (std::size_t camera = 0; camera < observation.stripes.size(); ++camera) {
      const Stripe& stripe = observation.stripes[camera];
      const Json line = {{"type", "stripe"},
                         {"camera", recording.cameras()[camera]},
                         {"frame", observation.profile.info.frame},
                         {"points", stripe.samples.size()},
                         {"pieces", stripe.chains.size()},
                         {"inflections", stripe.inflections.size()}};
      if (json) fmt::print("{}\n", JsonLine(line));
      rows.push_back({recording.cameras()[camera], line["frame"].dump(), line["points"].dump(), line["pieces"].dump(),
                      line["inflections"].dump()});
    }
  }
  if (!json) fmt::print("{}\nThe overlays are in {}.\n", TextTable(rows), arguments.overlay);
  return kExitDone;
}

void PrintScan(const Scan& scan, const ScanArguments& arguments, bool json) {
  std::size_t points = 0;
  std::size_t inflections = 0;
  for (const Profile& profile : scan.profiles) {
    points += profile.points.size();
    inflections += profile.inflections.size();
    if (json) {
      fmt::print("{}\n", JsonLine(ProfileMessage(profile, arguments.points)));
    } else if (!profile.plane && profile.points.size() == 1) {
      const auto& [at, sigma_mm] = profile.points[0];
      fmt::print("Frame {}: a spot at ({:.3f}, {:.3f}, {:.3f}) ± {:.3f} mm\n", profile.info.frame, at.x(), at.y(),
                 at.z(), 2.0 * sigma_mm);
    }
  }
  if (!json) fmt::print("{} lines, {} points, {} inflections\n", scan.profiles.size(), points, inflections);
  for (const CameraHealth& camera : scan.cameras) {
    if (camera.failed)
      fmt::print(stderr, "stria: camera '{}' saw the stripe in only {} of {} frames\n", camera.name,
                 camera.frames_with_stripe, scan.profiles.size());
  }
}

void PrintIdentity(const Scan& scan, const std::vector<std::string>& files, bool json) {
  std::vector<Recipe> recipes;
  std::vector<const Recipe*> pointers;
  for (const std::string& file : files) {
    if (!recipes.emplace_back(ReadRecipe(file)).reference)
      throw Error("{}: names no reference to know its part by", file);
  }
  for (const Recipe& recipe : recipes) pointers.push_back(&recipe);
  const std::optional<std::size_t> found = Identify(pointers, scan);
  if (json) {
    fmt::print("{}\n", JsonLine({{"type", "identity"}, {"recipe", found ? Json(recipes[*found].name) : Json()}}));
  } else {
    fmt::print("{}\n", found ? "The part is that of recipe " + Printable(recipes[*found].name)
                             : "The part is that of none of these recipes");
  }
}

void WriteExports(const Scan& scan, const Inspection& inspection, const ScanArguments& arguments) {
  if (!arguments.cloud.empty()) WriteCloud(arguments.cloud, scan, inspection.deviations_mm);
  if (!arguments.mesh.empty())
    WriteFile(arguments.mesh, MeshBytes(MeshOfScan(scan), fs::path(arguments.mesh).extension().string()));
  if (!arguments.height_map.empty()) WriteHeightMap(arguments.height_map, scan);
  if (!arguments.deviation_map.empty())
    WriteImage(arguments.deviation_map, DrawTopView(scan, inspection.deviations_mm).view());
  if (!arguments.report.empty()) {
    WriteFile(arguments.report,
              InspectionReport(InspectionMessage(inspection), fs::path(arguments.report).extension().string(), &scan,
                               inspection.deviations_mm));
  }
}

int RunScan(const ScanArguments& arguments, bool json) {
  constexpr int kMostThreads = 256;
  if (arguments.threads < 0 || arguments.threads > kMostThreads) throw Error("--threads takes 1 to {}", kMostThreads);
  if (arguments.laser.value_or(1) != 1 && arguments.laser != 2) throw Error("--laser takes 1 or 2");
  const std::optional<Recipe> recipe =
      arguments.recipe.empty() ? std::nullopt : std::optional(ReadRecipe(arguments.recipe));
  if (!arguments.report.empty() && !recipe) throw Error("--report needs a --recipe");
  if (!arguments.deviation_map.empty() && !(recipe && recipe->reference))
    throw Error("--deviation-map needs a --recipe that names a reference");
  const ReplayOptions options{{arguments.laser.value_or(recipe ? recipe->laser : 1)},
                              arguments.threads,
                              arguments.laser_off,
                              arguments.overlay};
  const bool has_rig = !arguments.rig.empty() || fs::exists(fs::path(arguments.recording) / "rig.yaml");
  const bool wants_3d = recipe || !(arguments.cloud + arguments.mesh + arguments.height_map).empty();
  if (!has_rig && !wants_3d && !arguments.overlay.empty()) return PrintStripes(arguments, options, json);

  const Rig rig = RigFor(arguments.recording, arguments.rig);
  const Scan scan = ScanOf(arguments.recording, rig, options, recipe ? &*recipe : nullptr);
  if (!recipe && !scan.problem.empty()) throw Error("{}: {}", arguments.recording, scan.problem);
  const Inspection inspection = recipe ? Inspect(*recipe, scan, rig) : Inspection{};
  WriteExports(scan, inspection, arguments);
  PrintScan(scan, arguments, json);
  if (!arguments.candidates.empty()) PrintIdentity(scan, arguments.candidates, json);
  if (!recipe) return kExitDone;
  const Json message = InspectionMessage(inspection);
  fmt::print("{}", json ? JsonLine(message) + '\n' : '\n' + InspectionText(message, arguments.lines));
  return inspection.verdict == Verdict::kPass ? kExitDone : kExitNotPassed;
}

const CommandGroup kScanCommands(30, [](Command stria) {
  const auto arguments = std::make_shared<ScanArguments>();
  stria.Sub("scan", "Measure a recording, with no station")
      .Required("RECORDING", &arguments->recording, "A recording's folder, one image, or a .ply cloud from --cloud")
      .Option("--rig", &arguments->rig, "The rig, if not the recording's own rig.yaml")
      .Option("--recipe", &arguments->recipe, "What to measure. Without one there is no verdict")
      .Option("--cloud", &arguments->cloud, "Write the points: .ply, .xyz or .csv")
      .Option("--mesh", &arguments->mesh, "Write the surface: .stl or .ply")
      .Option("--height-map", &arguments->height_map, "Write heights on a grid: .tif, .csv, or a picture in .png")
      .Option("--deviation-map", &arguments->deviation_map, "Draw the deviation from the recipe's reference: .png")
      .Option("--report", &arguments->report, "Write the report: .html, .csv or .txt")
      .Option("--overlay", &arguments->overlay, "Draw what was found on each image, in this folder. Needs no rig")
      .Option("--laser-off", &arguments->laser_off, "An image, or a folder of camera folders, taken with the laser off")
      .Option("--laser", &arguments->laser, "Which of the rig's lasers was lit, if not the recipe's")
      .Option("--identify", &arguments->candidates, "Say which of these recipes' parts it is")
      .Option("--lines", &arguments->lines, "Print each width on every line")
      .Option("--points", &arguments->points, "With --json, put the points in each profile")
      .Option("--threads", &arguments->threads, "How many threads, if not one for each core")
      .Example("stria scan sweep-17 --recipe block.yaml --cloud block.ply --report block.html")
      .Example("stria scan laser-on.png --laser-off laser-off.png --overlay found")
      .Run([arguments](const GlobalOptions& global) { return RunScan(*arguments, global.json); });
});

}  // namespace
}  // namespace stria
