#include "proto/scan/cloud_file.h"

#include <fmt/format.h>

#include <sstream>

#include "core/base/error.h"
#include "proto/base/files.h"
#include "proto/base/text.h"
#include "proto/scan/bytes.h"
#include "proto/scan/colour_map.h"

namespace stria {
namespace {

constexpr std::string_view kVertexProperties =
    "property float x\nproperty float y\nproperty float z\nproperty float sigma\nproperty uint line\nproperty uchar "
    "edge\n";
constexpr std::string_view kDeviationProperties =
    "property float deviation\nproperty uchar red\nproperty uchar green\nproperty uchar blue\n";
constexpr std::size_t kMaxCloudBytes = std::size_t{2} << 30;
constexpr std::size_t kMaxCloudLines = 1'000'000;
constexpr float kFarthestMm = 1e7F;

std::string CloudText(const Scan& scan, bool csv, std::span<const float> deviations_mm) {
  std::string text = !csv ? "" : deviations_mm.empty() ? "x,y,z,sigma,frame\n" : "x,y,z,sigma,frame,deviation\n";
  auto out = std::back_inserter(text);
  std::size_t index = 0;
  for (const Profile& profile : scan.profiles) {
    for (const auto& [at, sigma_mm] : profile.points) {
      fmt::format_to(out, "{1:.4f}{0}{2:.4f}{0}{3:.4f}", csv ? ',' : ' ', at.x(), at.y(), at.z());
      if (csv) fmt::format_to(out, ",{:.4f},{}", sigma_mm, profile.info.frame);
      if (csv && !deviations_mm.empty()) {
        const float deviation_mm = deviations_mm[index++];
        text += std::isnan(deviation_mm) ? "," : fmt::format(",{:.4f}", deviation_mm);
      }
      text += '\n';
    }
  }
  return text;
}

std::string PlaneWords(const Plane& plane) {
  return fmt::format("{} {} {} {}", plane.normal.x(), plane.normal.y(), plane.normal.z(), plane.offset_mm);
}

// Each line's plane is a comment, since many readers refuse an element that they do not know.
std::string CloudPly(const Scan& scan, std::span<const float> deviations_mm) {
  std::string header = fmt::format("ply\nformat binary_little_endian 1.0\ncomment stria-cloud/1 {} {} {:d}\n",
                                   scan.pixel_mm, scan.bias_mm, scan.degraded);
  if (scan.plate) header += fmt::format("comment plate {}\n", PlaneWords(*scan.plate));
  header += fmt::format("comment accuracy {} {}\n", scan.accuracy.scale, scan.accuracy.length_mm);
  if (const auto& volume = scan.accuracy.volume) {
    header += fmt::format("comment volume {} {} {} {} {} {}\n", volume->min().x(), volume->min().y(), volume->min().z(),
                          volume->max().x(), volume->max().y(), volume->max().z());
  }
  if (!scan.problem.empty()) header += fmt::format("comment problem {}\n", Printable(scan.problem));
  std::string body;
  std::size_t count = 0;
  std::size_t index = 0;
  const double range_mm = ColourRange(deviations_mm);
  for (std::uint32_t line = 0; line < scan.profiles.size(); ++line) {
    const Profile& profile = scan.profiles[line];
    header +=
        fmt::format("comment line {} {}\n", profile.info.frame, profile.plane ? PlaneWords(SheetOnPart(profile)) : "");
    if (const auto& shift = profile.info.shift_mm) {
      header +=
          fmt::format("comment shift {} {} {} {}\n", shift->x(), shift->y(), shift->z(), profile.info.shift_sigma_mm);
    }
    const auto add = [&](const Eigen::Vector3f& at, float sigma_mm, std::uint8_t edge, float deviation_mm) {
      AppendBytes(body, at.x(), at.y(), at.z(), sigma_mm, line, edge);
      if (!deviations_mm.empty()) AppendBytes(body, deviation_mm, SignedColour(deviation_mm / range_mm));
      ++count;
    };
    for (const ScanPoint& point : profile.points)
      add(point.position_mm, point.sigma_mm, 0, deviations_mm.empty() ? NAN : deviations_mm[index++]);
    for (const Inflection& inflection : profile.inflections) {
      if (inflection.on_edge)
        add(inflection.position_mm.cast<float>(), static_cast<float>(inflection.sigma_mm), 1, NAN);
    }
  }
  return fmt::format("{}element vertex {}\n{}{}end_header\n", header, count, kVertexProperties,
                     deviations_mm.empty() ? "" : kDeviationProperties) +
         body;
}

std::optional<Plane> TakePlane(std::istream& words) {
  Plane plane;
  words >> plane.normal.x() >> plane.normal.y() >> plane.normal.z() >> plane.offset_mm;
  const bool sound = words && std::abs(plane.normal.norm() - 1.0) < 1e-6 && std::abs(plane.offset_mm) < kFarthestMm;
  return sound ? std::optional(plane) : std::nullopt;
}

std::optional<Box> TakeVolume(std::istream& words) {
  Vec3 least_mm = Vec3::Zero();
  Vec3 most_mm = Vec3::Zero();
  words >> least_mm.x() >> least_mm.y() >> least_mm.z() >> most_mm.x() >> most_mm.y() >> most_mm.z();
  return (most_mm - least_mm).sum() > 0.0 ? std::optional(Box(least_mm, most_mm)) : std::nullopt;
}

// The file has the plane where it cut the part, and a profile has it in the world.
void TakeShift(std::istream& words, Profile& profile) {
  Vec3& shift_mm = profile.info.shift_mm.emplace(Vec3::Zero());
  words >> shift_mm.x() >> shift_mm.y() >> shift_mm.z() >> profile.info.shift_sigma_mm;
  if (profile.plane) profile.plane->offset_mm += profile.plane->normal.dot(shift_mm);
}

// Gives `scan` all but its points, and returns how many vertices there are.
std::size_t ParseCloudHeader(const std::string& header, const std::filesystem::path& path, Scan& scan) {
  std::size_t count = 0;
  std::istringstream lines(header);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string kind;
    words >> kind >> kind;
    if (kind == "stria-cloud/1") words >> scan.pixel_mm >> scan.bias_mm >> scan.degraded;
    if (kind == "plate") scan.plate = TakePlane(words);
    if (kind == "accuracy") words >> scan.accuracy.scale >> scan.accuracy.length_mm;
    if (kind == "volume") scan.accuracy.volume = TakeVolume(words);
    if (kind == "problem") std::getline(words >> std::ws, scan.problem);
    if (kind == "vertex") words >> count;
    if (kind == "shift" && !scan.profiles.empty()) TakeShift(words, scan.profiles.back());
    if (kind == "line") {
      if (scan.profiles.size() == kMaxCloudLines)
        throw Error("{}: holds more than the limit of {} lines", path.string(), kMaxCloudLines);
      words >> scan.profiles.emplace_back().info.frame;
      scan.profiles.back().plane = TakePlane(words);
    }
  }
  if (scan.pixel_mm > kFarthestMm || scan.bias_mm < 0.0 || scan.bias_mm > kFarthestMm)
    throw Error("{}: its header is damaged", path.string());
  return count;
}

}  // namespace

std::string CloudBytes(const Scan& scan, std::string_view extension, std::span<const float> deviations_mm) {
  const std::string kind = Lowered(extension);
  if (kind == ".ply") return CloudPly(scan, deviations_mm);
  if (kind == ".xyz" || kind == ".csv") return CloudText(scan, kind == ".csv", deviations_mm);
  throw Error("a cloud's name must end in .ply, .xyz or .csv, not '{}'", Printable(extension));
}

void WriteCloud(const std::filesystem::path& path, const Scan& scan, std::span<const float> deviations_mm) {
  WriteFile(path, CloudBytes(scan, path.extension().string(), deviations_mm));
}

Scan ReadCloud(const std::filesystem::path& path) { return ParseCloud(ReadFile(path, kMaxCloudBytes), path); }

Scan ParseCloud(std::string_view bytes, const std::filesystem::path& path) {
  constexpr std::string_view kEnd = "\nend_header\n";
  const std::size_t end = bytes.find(kEnd);
  const std::string header(bytes.substr(0, end == std::string_view::npos ? 0 : end + 1));
  const bool coloured = header.ends_with(std::string(kVertexProperties).append(kDeviationProperties));
  if (header.find("comment stria-cloud/1 ") == std::string::npos ||
      !(coloured || header.ends_with(kVertexProperties))) {
    throw Error("{}: is not a cloud as 'stria scan --cloud' writes it", path.string());
  }
  Scan scan;
  const std::size_t count = ParseCloudHeader(header, path, scan);
  bytes.remove_prefix(end + kEnd.size());
  const std::size_t extra = coloured ? 7 : 0;
  if (bytes.size() / (21 + extra) < count) throw Error("{}: is truncated", path.string());
  for (std::size_t i = 0; i < count; ++i, bytes.remove_prefix(extra)) {
    const auto numbers = TakeBytes<std::array<float, 4>>(bytes);
    const auto line = TakeBytes<std::uint32_t>(bytes);
    const ScanPoint point{Eigen::Vector3f(numbers.data()), numbers[3]};
    if (line >= scan.profiles.size() ||
        !(point.position_mm.norm() < kFarthestMm && point.sigma_mm > 0.0F && point.sigma_mm < kFarthestMm)) {
      throw Error("{}: point {} is damaged", path.string(), i);
    }
    if (TakeBytes<std::uint8_t>(bytes) == 0) {
      scan.profiles[line].points.push_back(point);
    } else {
      scan.profiles[line].inflections.push_back(
          {point.position_mm.cast<double>(), InflectionKind::kJump, true, point.sigma_mm, {}});
    }
  }
  if (scan.problem.empty() && (count == 0 || !(scan.pixel_mm > 1e-6)))
    scan.problem = "the cloud holds no lines of points";
  return scan;
}

}  // namespace stria
