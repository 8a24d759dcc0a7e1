#include <isa-l/crc.h>

#include "core/base/error.h"
#include "core/inspection/reference.h"
#include "drivers/sim_robot/sim_arm.h"
#include "drivers/sim_robot/stock_arm.h"
#include "proto/base/files.h"
#include "proto/base/json_text.h"
#include "proto/calibration/camera_yaml.h"
#include "proto/calibration/point_table.h"
#include "proto/recording/png.h"
#include "proto/recording/recording.h"
#include "proto/report/inspection_report.h"
#include "proto/report/study_report.h"
#include "proto/rig/rig_file.h"
#include "proto/robot/robot_file.h"
#include "proto/scan/cloud_file.h"
#include "proto/scan/mesh_file.h"
#include "proto/scan/recipe_file.h"
#include "proto/scan/scan_messages.h"
#include "tools/bench/scan/simulated_scan.h"
#include "tools/fuzzers/reader.h"

namespace stria {
namespace {

using Seeds = std::vector<std::string>;

const Shoot kFuzzShoot = {.from_us = 1640.0, .to_us = 1740.0, .lines = 4};

constexpr const char* kEveryTool = R"(  a: {flatness: top, tolerance: 1, slot: 9}
  b: {volume: plate, region: {min: [0, 0, 0], max: [9, 40, 9]}, nominal: 1, tolerance: 1}
  c: {gap: [left, right], nominal: 1, tolerance: [-1, 2]}
  d: {flush: [left, plate], nominal: 1, tolerance: 1}
  e: {parallelism: [top, plate], tolerance: 1}
  f: {angle: [left, top], nominal: 0, tolerance: 1}
)";

constexpr const char* kEveryShape = R"(format: stria-recipe/1
sweep: {from_us: 1600, to_us: 1700, step_us: 5}
reference: block.stl
features:
  top: &top {fit: plane, region: {min: [5, 6, 19], max: [15, 50, 21]}}
  side: {fit: edge, region: {min: [-4, 5, 18], max: [4, 51, 22]}}
  peak: {<<: *top, fit: point, pick: highest}
  ball: {<<: *top, fit: sphere}
  rim: {<<: *top, fit: circle}
  corner: {fit: point, meet: [top, side]}
measurements:
  a: {position: peak, at: [1, 2, 3], datums: [top, side, corner], tolerance: 1}
  b: {deviation: reference, tolerance: 0.5}
  c: {diameter: ball, nominal: 9, tolerance: [+1, +2], rework: both}
)";

constexpr const char* kRestOfRig = R"(lasers:
  - number: 1
    axis: {point: [24, 27, 250], direction: [1, 0, 0]}
    plane: {normal: [0, 1, 0], offset: 27}
    servo: {centre_us: 1690, normal: [0, 1, 0], deg_per_us: 0.09, backlash_us: 1.3, jitter_deg: 0.02}
    stripes: {left: {brightness: 60, width_px: 1.1}}
plate: {normal: [0, 0, 1], offset: 0}
conveyor: [0, 1, 0]
accuracy: {scale: 0.0003, length: 0.002, volume: {min: [-35, -47, -12], max: [88, 107, 62]}}
)";

constexpr const char* kStereoSample = R"(%YAML:1.0
image_width: 640
image_height: 480
M1: &m !!opencv-matrix {rows: 3, cols: 3, dt: d, data: [500, 0, 320, 0, 500, 240, 0, 0, 1]}
D1: &d [-0.2, 0, 0, 0, 0]
M2: *m
D2: *d
R: [0, 0.1, 0]
T: [-83, 0, 0]
)";

void Record() {
  std::filesystem::remove_all("recording");
  RecordShoot(kFuzzShoot, "recording");
}

// With every fifth point, so that more inputs are tried.
const Scan& SmallScan() {
  static const Scan kept = [] {
    Scan scan = ScanShoot(kFuzzShoot);
    for (Profile& profile : scan.profiles)
      std::erase_if(profile.points, [i = 0](const auto&) mutable { return ++i % 5 != 0; });
    return scan;
  }();
  return kept;
}

void Judge(const Recipe& recipe, const Scan& scan, const Rig& rig = {}) {
  const Json message = InspectionMessage(Inspect(recipe, scan, rig));
  for (const char* extension : {".txt", ".csv", ".html"}) InspectionReport(message, extension, nullptr, {});
}

Reader RecipeReader() {
  return {[] {
            Put("block.stl", MeshBytes(BoxMesh({kBlockWidthMm, kBlockLengthMm, kBlockHeightMm}), ".stl"));
            return Seeds{BlockRecipeText(kEveryTool), kEveryShape};
          },
          [](const std::string& text) { Judge(ParseRecipe(text, "recipe.yaml"), SmallScan()); }};
}

Reader RigReader() {
  return {[] {
            Record();
            return Seeds{RigText(StockRig()), RigText(StockRig()) + kRestOfRig};
          },
          [](const std::string& text) {
            static const std::vector<Image> images = Recording("recording").ReadAll(2);
            const Rig rig = ParseRig(text, "rig.yaml");
            const auto fits = [](const RigCamera& camera) {
              return camera.lens.width == 640 && camera.lens.height == 480;
            };
            if (rig.cameras.size() != 2 || !std::ranges::all_of(rig.cameras, fits)) return;
            std::vector<Observation> observations(1);
            Scanner(rig).Observe({{}, Views(images)}, {}, observations[0]);
            FinishScan(rig, observations);
          }};
}

Reader CloudReader() {
  return {[] { return Seeds{CloudBytes(SmallScan(), ".ply")}; },
          [](const std::string& bytes) {
            static const Recipe recipe = [] {
              Recipe read = ParseRecipe(BlockRecipeText(kEveryTool), "recipe.yaml");
              read.reference = std::make_shared<Reference>(Reference::FromCad(BoxMesh({50, 56, 20})));
              return read;
            }();
            static const Recipe fixed = ParseRecipe(BlockRecipeText(kEveryTool), "recipe.yaml");
            const Scan scan = ParseCloud(bytes, "a.ply");
            Judge(bytes.size() % 2 == 0 ? recipe : fixed, scan);
            if (bytes.size() % 8 == 1) InspectionReport(InspectionMessage({}), ".html", &scan, {});
          }};
}

Reader StlReader() {
  return {[] {
            return Seeds{MeshBytes(BoxMesh({50, 56, 20}), ".stl"),
                         "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 2\nvertex 1e1 0 2\nvertex 0 +2.5 0\n"
                         "endloop\nendfacet\nendsolid a\n"};
          },
          [](const std::string& bytes) {
            (void)Reference::FromCad(ParseStl(bytes, "a.stl")).surface.Find({1, 2, 3}, 1e3);
          }};
}

Reader RecordingReader() {
  return {[] {
            std::filesystem::create_directories("tiny/left");
            for (const char* name : {"tiny/left/1.png", "tiny/left/3.png"}) WriteImage(name, Image(2, 2).view());
            return Seeds{R"({"frame":1,"time_s":0.5,"laser":false}
{"frame":2,"missing":["left"]}
{"frame":3,"laser":1,"servo_us":1600,"shift_mm":[0,1.5,0],"shift_sigma_mm":0.1})"};
          },
          [](const std::string& text) {
            Put("tiny/frames.jsonl", text);
            const Recording recording("tiny");
            (void)recording.ReadAll(recording.frames().size() - 1);
          }};
}

// Every chunk is given its right CRC first, or next to nothing would get further.
void ReadPngWithRightCrcs(std::string bytes) {
  for (std::size_t at = 8; at + 12 <= bytes.size();) {
    auto* chunk = reinterpret_cast<std::uint8_t*>(&bytes[at]);
    const std::size_t size = chunk[2] << 8 | chunk[3];
    if ((at += size + 12) > bytes.size()) break;
    const std::uint32_t crc = htobe32(crc32_gzip_refl(0, chunk + 4, size + 4));
    std::memcpy(chunk + 8 + size, &crc, sizeof crc);
  }
  DecodePlainPng(bytes);
}

constexpr int kStripeImageWidth = 40;

ImageView ViewOfBytes(const std::string& bytes) {
  return {reinterpret_cast<const std::uint8_t*>(bytes.data()), kStripeImageWidth,
          static_cast<int>(bytes.size()) / kStripeImageWidth, 1, kStripeImageWidth};
}

std::string StripePixels() {
  std::string pixels(std::size_t{kStripeImageWidth} * 60, '\1');
  for (std::size_t y = 3; y < 57; ++y)
    pixels.replace(kStripeImageWidth * y + 8 + (y < 30 ? 0 : y - 30) / 2, 5, "\x20\x70\xFF\x70\x20");
  return pixels;
}

Reader ImageReader() {
  return {[] { return Seeds{StripePixels()}; },
          [](const std::string& bytes) {
            Stripe stripe;
            StripeFinder().Find(ViewOfBytes(bytes), {}, {}, stripe);
          }};
}

// Of `file`, which is robot.yaml or the URDF that it names. The other stays as it is.
Reader RobotReader(const char* file) {
  return {[file] {
            Put("arm.urdf", StockArmUrdf());
            Put("robot.yaml", RobotText({SimArm().robot(), "arm.urdf"}, "robot.yaml"));
            return Seeds{ReadFile(file)};
          },
          [file](const std::string& text) {
            Put(file, text);
            RobotText(ReadRobot("robot.yaml"), "robot.yaml");
          }};
}

Reader CameraReader() {
  return {[] {
            return Seeds{OpenCvCameraText(StockRig().cameras[0]), RosCameraText(StockRig(), 1), kStereoSample};
          },
          [](const std::string& text) {
            Put("camera.yaml", text);
            ImportRig(std::array{std::filesystem::path("camera.yaml")});
          }};
}

Reader StudyReader() {
  return {
      [] {
        Seeds logs(2);
        for (int i = 0; i < 24; ++i) {
          logs[i / 12] += fmt::format(
              R"({{"recipe":"a","part":"{}","operator":{},"measurements":{{"h":{{"value":1.{},"unit":"mm","lower":0,"upper":9}}}}}})"
              "\n",
              i < 12 ? 0 : i % 3, i % 2, i * i % 7);
        }
        return logs;
      },
      [](const std::string& text) {
        Put("log.jsonl", text);
        std::vector<Json> parts;
        ReadJsonLines("log.jsonl", kMaxTextFileBytes, [&](const Json& line) { parts.push_back(StudiedPart(line)); });
        StudyHtml(StudyMessage(parts, {}), parts);
      }};
}

}  // namespace

Readers FileReaders() {
  return {{"recipe", RecipeReader()},
          {"rig", RigReader()},
          {"cloud", CloudReader()},
          {"stl", StlReader()},
          {"recording", RecordingReader()},
          {"png", {[] { return Seeds{EncodePng(ViewOfBytes(StripePixels()))}; }, ReadPngWithRightCrcs}},
          {"image", ImageReader()},
          {"robot", RobotReader("robot.yaml")},
          {"urdf", RobotReader("arm.urdf")},
          {"camera", CameraReader()},
          {"study", StudyReader()},
          {"points",
           {[] {
              return Seeds{
                  "point,x,y,z,left_u,left_v,right_u,right_v\nA,0,0,0,65,167,168,274\n\"B\",0,15.24,0,127,96,,\n",
                  "Jig\r\n\r\npoint;x;y;z;left_u;left_v\r\nA;0,5;0;0;65;167\r\n"};
            },
            [](const std::string& text) { ParsePointTable(text, "a.csv"); }}}};
}

}  // namespace stria
