#include <fmt/format.h>
#include <png.h>

#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>

#include "core/base/image_mat.h"
#include "proto/base/base64.h"
#include "proto/recording/png.h"
#include "proto/recording/recording.h"
#include "proto/recording/recording_writer.h"
#include "proto/rig/rig_file.h"
#include "proto/scan/cloud_file.h"
#include "proto/scan/mesh_file.h"
#include "proto/scan/recipe_file.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace stria {
namespace {

// Made of what means something to YAML or JSON. `number` keeps it apart from other names.
std::string AnyName(std::size_t number) {
  const std::vector<std::string> pieces = {"left", "null", "~",  "true", ": ", " #", "'",  "\"", "\\", ",", "[",
                                           "}",    "- ",   "&a", "*",    " ",  "é",  "左", "<<", "%",  "?", "1e3"};
  std::string name;
  for (int count = AnyInteger(1, 3); count > 0; --count) name += *rc::gen::elementOf(pieces);
  return number == 0 && name != "<<" ? name : fmt::format("{}{}", name, number);
}

Plane AnyPlane() { return {AnyDirection(), AnyNumber(-500.0, 500.0)}; }

template <typename Draw>
auto Perhaps(Draw draw) {
  return AnyFlag() ? std::optional(draw()) : std::nullopt;
}

bool Same(const Plane& a, const Plane& b) {
  return (a.normal - b.normal).norm() < 1e-12 && std::abs(a.offset_mm - b.offset_mm) < 1e-9;
}
bool Same(const Line& a, const Line& b) { return a.origin == b.origin && a.direction.isApprox(b.direction); }
bool Same(const Pose& a, const Pose& b) { return a.isApprox(b); }
bool Same(const Vec3& a, const Vec3& b) { return a.isApprox(b); }
bool Same(const Box& a, const Box& b) { return a.min() == b.min() && a.max() == b.max(); }
bool Same(const ServoCurve& a, const ServoCurve& b) {
  return a.AngleDeg(1000, 1) == b.AngleDeg(1000, 1) && Same(a.normal, b.normal) && a.jitter_deg == b.jitter_deg;
}
bool Same(const cv::Mat& a, const cv::Mat& b) {
  return a.size == b.size && a.type() == b.type() && (a.empty() || cv::norm(a, b, cv::NORM_INF) == 0.0);
}
template <typename T>
bool Same(const std::optional<T>& a, const std::optional<T>& b) {
  return a && b ? Same(*a, *b) : !a && !b;
}

Box AnyBox() {
  const Vec3 corner = AnyVector(500.0);
  return {corner, corner + AnyVector(100.0).cwiseAbs() + Vec3::Ones()};
}

// Few levels make the ties that a PNG filter must break the right way.
cv::Mat AnyPixels(int type) {
  const cv::Size size{AnyInteger(1, 40), AnyInteger(1, 12)};
  cv::Mat pixels(size, type);
  cv::RNG random(AnyInteger(1, 1'000'000));
  random.fill(pixels, cv::RNG::UNIFORM, 0, AnyFlag() ? 4 : 1 << (8 * pixels.elemSize1()));
  return pixels;
}

Rig AnyRig() {
  Rig rig;
  for (int count = AnyInteger(1, 4); count > 0; --count) {
    RigCamera& camera = rig.cameras.emplace_back();
    camera.name = AnyName(count - 1);
    camera.lens = {AnyInteger(64, kMaxImageSidePx),
                   AnyInteger(64, kMaxImageSidePx),
                   AnyNumber(1, 1e4),
                   AnyNumber(1, 1e4),
                   AnyNumber(0, 4000),
                   AnyNumber(0, 4000),
                   AnyNumber(-1e-7, 1e-7)};
    for (int i = AnyInteger(0, 8); i > 0; --i) camera.lens.distortion[i - 1] = AnyNumber(-1, 1) * std::pow(10.0, -i);
    camera.camera_from_world = Perhaps(AnyPose);
    if (AnyFlag()) camera.region = {AnyInteger(0, 32), AnyInteger(0, 32), AnyInteger(16, 32), AnyInteger(16, 32)};
  }
  for (int number = AnyInteger(0, 2); number > 0; --number) {
    LaserModel& laser = rig.Laser(number);
    laser.plane = Perhaps(AnyPlane);
    laser.stripes = {{rig.cameras[0].name, AnyNumber(0, 255), AnyNumber(0, 5)}};
    if (AnyFlag()) continue;
    laser.axis = Line{AnyVector(500.0), AnyDirection()};
    laser.servo = {AnyNumber(500, 2500),   AnyDirection(),  AnyNumber(-1, 1),
                   AnyNumber(-1e-6, 1e-6), AnyNumber(0, 5), AnyNumber(0, 1)};
  }
  rig.plate = Perhaps(AnyPlane);
  rig.conveyor = Perhaps(AnyDirection);
  rig.accuracy = {AnyNumber(0, 1e-3), AnyNumber(0, 1), Perhaps(AnyBox)};
  return rig;
}

TEST(RoundTrip, Rig) {
  ExpectAlways(
      [] {
        const Rig rig = AnyRig();
        RC_LOG(RigText(rig));
        const Rig back = ParseRig(RigText(rig), "rig.yaml");
        RC_ASSERT(back.cameras.size() == rig.cameras.size() && back.lasers.size() == rig.lasers.size());
        const auto exact = [](const RigCamera& camera) {
          const auto& [width, height, fx, fy, cx, cy, skew, distortion] = camera.lens;
          const PixelBox& box = camera.region;
          return std::tuple(camera.name, width, height, fx, fy, cx, cy, skew, distortion, box.x, box.y, box.width,
                            box.height);
        };
        for (std::size_t i = 0; i < rig.cameras.size(); ++i) {
          RC_ASSERT(exact(back.cameras[i]) == exact(rig.cameras[i]));
          RC_ASSERT(Same(back.cameras[i].camera_from_world, rig.cameras[i].camera_from_world));
        }
        for (const LaserModel& laser : rig.lasers) {
          const LaserModel& other = *back.FindLaser(laser.number);
          RC_ASSERT(Same(other.plane, laser.plane) && Same(other.axis, laser.axis) && Same(other.servo, laser.servo));
          const auto& [camera, brightness, width_px] = other.stripes.at(0);
          RC_ASSERT(camera == laser.stripes[0].camera && brightness == laser.stripes[0].brightness &&
                    width_px == laser.stripes[0].width_px);
        }
        RC_ASSERT(Same(back.plate, rig.plate) && Same(back.conveyor, rig.conveyor) &&
                  Same(back.accuracy.volume, rig.accuracy.volume));
        RC_ASSERT(back.accuracy.scale == rig.accuracy.scale && back.accuracy.length_mm == rig.accuracy.length_mm);
      },
      40);
}

// A station keeps a recipe as the text that it was given, so the way round is from values to text and back.
TEST(RoundTrip, Recipe) {
  ExpectAlways(
      [] {
        const std::array names = {AnyName(0), AnyName(1), AnyName(2)};
        const Box region = AnyBox();
        const Tolerance given{AnyNumber(0, 100), AnyNumber(-1, 1), AnyNumber(1.001, 2)};
        const std::string feature = fmt::format("{{fit: plane, region: {{min: [{}], max: [{:e}]}}}}",
                                                fmt::join(region.min(), ", "), fmt::join(region.max(), ","));
        const std::string text = fmt::format(
            "format: stria-recipe/1{0}features:{0}  {1}: &same {4}{0}  {2}: *same{0}measurements:{0}  {3}:{0}"
            "    distance: [{2}, {1}]{0}    nominal: {5}{0}    tolerance: [{6:+}, {7:+}]",
            AnyFlag() ? "\n" : " # note\r\n", YamlText(names[0]), YamlText(names[1]), YamlText(names[2]), feature,
            given.nominal, given.lower, given.upper);
        RC_LOG(text);
        const Recipe recipe = ParseRecipe(text, "r.yaml");
        const MeasurementSpec& spec = recipe.measurements.at(0);
        RC_ASSERT(recipe.features.at(0).name == names[0] && recipe.features.at(1).name == names[1] &&
                  spec.name == names[2]);
        RC_ASSERT(recipe.features[1].region.min() == region.min() && recipe.features[1].region.isApprox(region, 1e-6));
        RC_ASSERT(spec.features == (std::vector<std::size_t>{1, 0}));
        RC_ASSERT(spec.tolerance.lower == given.nominal + given.lower &&
                  spec.tolerance.upper == given.nominal + given.upper);
      },
      40);
}

Scan AnyScan() {
  Scan scan;
  scan.plate = Perhaps(AnyPlane);
  scan.pixel_mm = AnyNumber(0.001, 5.0);
  scan.bias_mm = AnyNumber(0.0, 0.1);
  scan.degraded = AnyFlag();
  if (AnyFlag()) scan.problem = "camera 'left' has moved: end_header";
  scan.profiles.resize(AnyInteger(1, 5));
  for (Profile& profile : scan.profiles) {
    profile.info.frame = AnyInteger(0, 1'000'000);
    profile.info.shift_mm = Perhaps([] { return AnyVector(500.0); });
    if (profile.info.shift_mm) profile.info.shift_sigma_mm = AnyNumber(0.0, 1.0);
    profile.plane = Perhaps(AnyPlane);
    for (int count = AnyInteger(1, 5); count > 0; --count)
      profile.points.push_back({AnyVector(500.0).cast<float>(), static_cast<float>(AnyNumber(1e-4, 1.0))});
    profile.inflections = {{AnyVector(500.0), InflectionKind::kJump, AnyFlag(), AnyNumber(1e-4, 1.0), {}}};
  }
  return scan;
}

TEST(RoundTrip, Cloud) {
  ExpectAlways(
      [] {
        const Scan scan = AnyScan();
        const std::string bytes = CloudBytes(scan, ".ply", std::vector<float>(AnyFlag() ? 25 : 0, 0.1F));
        const Scan back = ParseCloud(bytes, "a.ply");
        RC_ASSERT(std::tie(back.pixel_mm, back.bias_mm, back.degraded, back.problem) ==
                  std::tie(scan.pixel_mm, scan.bias_mm, scan.degraded, scan.problem));
        RC_ASSERT(Same(back.plate, scan.plate) && back.profiles.size() == scan.profiles.size());
        for (std::size_t line = 0; line < scan.profiles.size(); ++line) {
          const Profile& a = scan.profiles[line];
          const Profile& b = back.profiles[line];
          RC_ASSERT(a.info.frame == b.info.frame && a.info.shift_sigma_mm == b.info.shift_sigma_mm);
          RC_ASSERT(Same(a.info.shift_mm, b.info.shift_mm) && Same(a.plane, b.plane));
          RC_ASSERT(std::ranges::equal(a.points, b.points, [](const ScanPoint& one, const ScanPoint& other) {
            return one.position_mm == other.position_mm && one.sigma_mm == other.sigma_mm;
          }));
          RC_ASSERT((a.inflections[0].on_edge
                         ? (b.inflections.at(0).position_mm - a.inflections[0].position_mm).norm() < 1e-4
                         : b.inflections.empty()));
        }
        const std::string cut = bytes.substr(0, AnyInteger(0, static_cast<int>(bytes.size()) - 1));
        RC_ASSERT(ErrorOf([&] { ParseCloud(cut, "a.ply"); }).starts_with("a.ply: is "));
      },
      40);
}

TEST(RoundTrip, Mesh) {
  ExpectAlways(
      [] {
        std::vector<Eigen::Vector3f> corners(AnyInteger(1, 8));
        for (auto& corner : corners) corner = AnyVector(500.0).cast<float>();
        std::vector<Triangle> triangles(AnyInteger(1, 10));
        std::string text = "solid\n";
        for (Triangle& triangle : triangles) {
          text += "facet normal 0 0 0\nouter loop\n";
          for (auto& at : triangle)
            text += fmt::format("\tvertex {:.9e}\n", fmt::join(at = *rc::gen::elementOf(corners), "  "));
          text += "endloop\nendfacet\n";
        }
        for (const std::string& bytes : {MeshBytes(WeldTriangles(triangles), ".stl"), text + "endsolid"}) {
          const Mesh back = ParseStl(bytes, "a.stl");
          RC_ASSERT(back.faces.size() == triangles.size() && back.vertices_mm.size() <= corners.size());
          for (std::size_t face = 0; face < triangles.size(); ++face)
            RC_ASSERT((back.triangle(face) == triangles[face]));
          const std::string cut = bytes.substr(0, AnyInteger(0, static_cast<int>(bytes.size()) - 1));
          RC_ASSERT(ErrorOf([&] { ParseStl(cut, "a.stl"); }).starts_with("a.stl: is truncated"));
        }
      },
      40);
}

TEST(RoundTrip, Recording) {
  ExpectAlways(
      [] {
        const ScratchFolder scratch;
        const std::vector<std::string> cameras = {"a" + AnyName(0), "b" + AnyName(1)};
        RecordingWriter writer(scratch / "it", cameras, "");
        std::vector<FrameInfo> infos(AnyInteger(1, 3));
        std::vector<cv::Mat> images;
        std::int64_t frame = AnyInteger(999'990, 999'999);  // So that the names grow longer on the way.
        for (FrameInfo& info : infos) {
          info.frame = frame += AnyInteger(1, 5);
          info.time_s = AnyNumber(0.0, 1e6);
          info.laser = AnyFlag();
          info.servo_us = Perhaps([] { return AnyNumber(500.0, 2500.0); });
          info.shift_mm = Perhaps([] { return AnyVector(500.0); });
          info.shift_sigma_mm = AnyNumber(0.0, 1.0);
          const bool missing = !images.empty() && AnyFlag();
          images.push_back(AnyPixels(CV_8UC1));
          images.push_back(missing ? cv::Mat() : AnyPixels(CV_8UC3));
          writer.Add({info, {AsView(images[images.size() - 2]), missing ? ImageView() : AsView(images.back())}});
        }
        const Recording back(scratch / "it");
        RC_ASSERT(back.cameras() == cameras && back.frames().size() == infos.size());
        const auto exact = [](const FrameInfo& info) {
          return std::tie(info.frame, info.time_s, info.laser, info.servo_us, info.shift_mm, info.shift_sigma_mm);
        };
        for (std::size_t i = 0; i < images.size(); ++i) {
          RC_ASSERT((exact(back.frames()[i / 2]) == exact(infos[i / 2])));
          const Image image = back.Read(i / 2, i % 2);
          RC_ASSERT((image.empty() ? images[i].empty() : Same(AsMat(image.view()), images[i])));
        }
      },
      15);
}

// As libpng writes it, with any of its filters, in many chunks.
std::string LibpngBytes(const cv::Mat& pixels) {
  std::string bytes;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  png_set_write_fn(
      png, &bytes,
      [](png_structp from, png_bytep data, std::size_t size) {
        static_cast<std::string*>(png_get_io_ptr(from))->append(data, data + size);
      },
      nullptr);
  png_set_compression_buffer_size(png, 64);
  png_set_IHDR(png, info, pixels.cols, pixels.rows, 8 * static_cast<int>(pixels.elemSize1()),
               pixels.channels() == 3 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, 0, 0, 0);
  png_set_filter(png, 0, PNG_FILTER_NONE << AnyInteger(0, 4));
  png_write_info(png, info);
  png_set_bgr(png);
  png_set_swap(png);
  for (int y = 0; y < pixels.rows; ++y) png_write_row(png, pixels.ptr(y));
  png_write_end(png, info);
  png_destroy_write_struct(&png, &info);
  return bytes;
}

TEST(RoundTrip, PngAgreesWithLibpngBothWaysAndNoticesDamage) {
  ExpectAlways(
      [] {
        const cv::Mat pixels = AnyPixels(*rc::gen::element(CV_8UC1, CV_8UC3, CV_16UC1, CV_16UC3));
        std::string bytes = LibpngBytes(pixels);
        RC_ASSERT(Same(DecodePlainPng(bytes), pixels));
        RC_ASSERT(FromBase64(ToBase64(bytes)) == bytes);
        ++bytes[AnyInteger(0, static_cast<int>(bytes.size()) - 1)];
        RC_ASSERT(DecodePlainPng(bytes).empty());
        if (pixels.depth() != CV_8U) return;
        const std::string ours = EncodePng(AsView(pixels));
        RC_ASSERT(
            Same(cv::imdecode(std::vector<std::uint8_t>(ours.begin(), ours.end()), cv::IMREAD_UNCHANGED), pixels));
      },
      200);
}

}  // namespace
}  // namespace stria
