#include "tools/bench/commands/inputs.h"

#include <fmt/format.h>

#include <random>

#include "daemon/store/store.h"
#include "proto/base/files.h"
#include "proto/scan/cloud_file.h"
#include "proto/scan/mesh_file.h"
#include "proto/scan/recipe_file.h"
#include "proto/scan/scan_messages.h"
#include "tools/bench/scan/simulated_scan.h"

namespace stria {
namespace {

namespace fs = std::filesystem;

constexpr int kUsualLines = 60;
const std::string kFlatness = "  flat: {flatness: top, tolerance: 0.2}\n";

Shoot WithMorePixels(int scale) {
  const double zoom = std::sqrt(scale);
  Shoot shoot{.lines = kUsualLines};
  for (RigCamera& camera : shoot.rig.cameras) {
    Lens& lens = camera.lens;
    for (int* side_px : {&lens.width, &lens.height}) *side_px = static_cast<int>(*side_px * zoom);
    for (double* length_px : {&lens.fx, &lens.fy, &lens.cx, &lens.cy}) *length_px *= zoom;
  }
  return shoot;
}

void WriteModels(const fs::path& folder, int scale) {
  const Mesh mesh =
      BoxMesh({kBlockWidthMm, kBlockLengthMm, kBlockHeightMm}, static_cast<int>(std::sqrt(50'000 * scale / 12)));
  std::string text = "solid block\n";
  for (std::size_t face = 0; face < mesh.faces.size(); ++face) {
    text += "facet normal 0 0 0\n outer loop\n";
    for (const auto& at : mesh.triangle(face)) text += fmt::format("  vertex {:e} {:e} {:e}\n", at.x(), at.y(), at.z());
    text += " endloop\nendfacet\n";
  }
  for (const auto& [name, bytes] : {std::pair("cad", MeshBytes(mesh, ".stl")), {"text-cad", text + "endsolid\n"}}) {
    WriteFile(folder / fmt::format("{}.stl", name), bytes);
    WriteFile(folder / fmt::format("{}.yaml", name),
              BlockRecipeText(fmt::format("{}  shape: {{deviation: reference, tolerance: 0.3}}\nreference: {}.stl\n",
                                          kFlatness, name)));
  }
}

void WriteResults(const fs::path& folder, int scale) {
  const Document recipe{"recipe", "block", BlockRecipeText(kFlatness)};
  const Document rig{"rig", "rig", "unused"};
  Json message =
      InspectionMessage(Inspect(ParseRecipe(recipe.text, "block.yaml"), ScanShoot({.lines = kUsualLines}), {}));
  std::mt19937 random(1);
  std::normal_distribution noise_mm(0.0, 0.002);
  std::string readings;
  fs::create_directories(folder / "state");
  Store store(folder / "state");
  store.database().Transaction([&] {
    for (int i = 0; i < 5000 * scale; ++i) {
      message["time"] = TimeStamp();
      message["part"] = std::to_string(i / 9);
      message["measurements"]["height"]["value"] = Rounded(kBlockHeightMm + noise_mm(random));
      message["measurements"]["width"]["value"] = Rounded(kBlockWidthMm + noise_mm(random));
      store.Finish(store.Begin(message, recipe, rig), rig);
      if (i >= 90 * scale) continue;
      Json reading = message;
      reading["operator"] = std::to_string(i % 3);
      readings += JsonLine(reading) + '\n';
    }
  });
  WriteFile(folder / "readings.jsonl", readings);
}

}  // namespace

void MakeCommandInputs(const fs::path& folder, int scale) {
  const int lines = kUsualLines * scale;
  RecordShoot({.lines = lines}, folder / "lines");
  RecordShoot(WithMorePixels(scale), folder / "pixels");
  RecordShoot({.rig = StockRig({.cameras = 2 * scale}), .lines = kUsualLines}, folder / "cameras");
  WriteCloud(folder / "block.ply", ScanShoot({.lines = lines}));
  WriteCloud(folder / "sphere.ply", ScanShoot({.scene = {{Plate(), {Ball({25, 27, 10}, 10.0)}}}, .lines = lines}));
  WriteFile(folder / "block.yaml", BlockRecipeText(kFlatness));
  WriteModels(folder, scale);
  WriteResults(folder, scale);
  fs::create_directory(folder / "state/clouds");
  fs::copy_file(folder / "block.ply", folder / "state/clouds/1.ply");
}

}  // namespace stria
