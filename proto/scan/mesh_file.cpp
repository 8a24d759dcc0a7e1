#include "proto/scan/mesh_file.h"

#include <strings.h>

#include <algorithm>
#include <charconv>

#include "core/base/error.h"
#include "proto/base/files.h"
#include "proto/base/lines.h"
#include "proto/base/text.h"
#include "proto/scan/bytes.h"

namespace stria {
namespace {

constexpr std::size_t kStlHeaderBytes = 80;
constexpr std::size_t kStlFacetBytes = 50;
constexpr std::size_t kMaxStlBytes = std::size_t{512} << 20;

// The next word of `line`, which loses it.
std::string_view TakeWord(std::string_view& line) {
  const auto is_space = [](char letter) { return letter == ' ' || letter == '\t'; };
  const auto* begin = std::ranges::find_if_not(line, is_space);
  const auto* end = std::find_if(begin, line.end(), is_space);
  line = {end, line.end()};
  return {begin, end};
}

bool IsKeyword(std::string_view word, std::string_view keyword) {
  return word.size() == keyword.size() && ::strncasecmp(word.data(), keyword.data(), word.size()) == 0;
}

std::optional<Eigen::Vector3f> VertexOf(std::string_view line) {
  Eigen::Vector3d vertex;
  for (double& coordinate : vertex) {
    std::string_view word = TakeWord(line);
    if (word.starts_with('+')) word.remove_prefix(1);
    const auto [end, problem] = std::from_chars(word.begin(), word.end(), coordinate);
    if (problem != std::errc() || end != word.end()) return std::nullopt;
  }
  return vertex.cast<float>();
}

// Only the vertices matter, since their order gives the normal. A file may hold several solids.
std::vector<Triangle> TextFacets(std::string_view text, const std::filesystem::path& path) {
  std::vector<Triangle> triangles;
  std::size_t corners = 0;
  bool ended = false;
  for (std::size_t number = 1; !text.empty(); ++number) {
    std::string_view line = TakeLine(text);
    const std::string_view word = TakeWord(line);
    ended = ended || IsKeyword(word.substr(0, 8), "endsolid");
    if (IsKeyword(word, "endloop") && corners % 3 != 0)
      throw Error("{}:{}: a facet must have three vertices", path.string(), number);
    if (!IsKeyword(word, "vertex")) continue;
    const std::optional<Eigen::Vector3f> vertex = VertexOf(line);
    if (!vertex && text.empty()) return {};
    if (!vertex) throw Error("{}:{}: a vertex must be three numbers, with decimal points", path.string(), number);
    if (corners % 3 == 0) triangles.emplace_back();
    triangles.back()[corners++ % 3] = *vertex;
    ended = false;
  }
  if (corners % 3 != 0 || !ended) triangles.clear();
  return triangles;
}

}  // namespace

std::string MeshBytes(const Mesh& mesh, std::string_view extension) {
  std::string bytes;
  const auto append = [&](const Eigen::Vector3f& vector) { AppendBytes(bytes, vector.x(), vector.y(), vector.z()); };
  if (Lowered(extension) == ".stl") {
    bytes = fmt::format("{:{}}", "Stria scan, in millimetres", kStlHeaderBytes);
    bytes.reserve(kStlHeaderBytes + 4 + kStlFacetBytes * mesh.faces.size());
    AppendBytes(bytes, static_cast<std::uint32_t>(mesh.faces.size()));
    for (std::size_t face = 0; face < mesh.faces.size(); ++face) {
      append(AreaVector(mesh.triangle(face)).normalized());
      std::ranges::for_each(mesh.triangle(face), append);
      AppendBytes(bytes, std::uint16_t{0});
    }
  } else if (Lowered(extension) == ".ply") {
    bytes = fmt::format(
        "ply\nformat binary_little_endian 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float "
        "z\n"
        "element face {}\nproperty list uchar uint vertex_indices\nend_header\n",
        mesh.vertices_mm.size(), mesh.faces.size());
    std::ranges::for_each(mesh.vertices_mm, append);
    for (const auto& face : mesh.faces) AppendBytes(bytes, std::uint8_t{3}, face);
  } else {
    throw Error("a mesh's name must end in .stl or .ply, not '{}'", Printable(extension));
  }
  return bytes;
}

Mesh ReadStl(const std::filesystem::path& path) { return ParseStl(ReadFile(path, kMaxStlBytes), path); }

// Binary files often begin with "solid" too, so their length is what tells them apart.
Mesh ParseStl(std::string_view bytes, const std::filesystem::path& path) {
  std::vector<Triangle> triangles;
  std::string_view rest = bytes.substr(std::min(bytes.size(), kStlHeaderBytes));
  const std::size_t count = rest.size() < 4 ? 0 : TakeBytes<std::uint32_t>(rest);
  if (count > 0 && rest.size() / kStlFacetBytes == count) {
    triangles.reserve(count);
    for (std::size_t i = 0; i < count; ++i, rest.remove_prefix(2)) {
      const auto numbers = TakeBytes<std::array<float, 12>>(rest);
      triangles.push_back({Eigen::Vector3f(&numbers[3]), Eigen::Vector3f(&numbers[6]), Eigen::Vector3f(&numbers[9])});
    }
  } else {
    triangles = TextFacets(bytes, path);
  }
  if (triangles.empty()) throw Error("{}: is truncated, or is neither binary STL nor STL in ASCII text", path.string());
  for (const Triangle& triangle : triangles) {
    if (!(triangle[0].norm() + triangle[1].norm() + triangle[2].norm() < 1e8F)) {
      throw Error("{}: holds a vertex that is not a place", path.string());
    }
  }
  return WeldTriangles(triangles);
}

}  // namespace stria
