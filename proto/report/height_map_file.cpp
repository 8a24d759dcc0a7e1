#include "proto/report/height_map_file.h"

#include <opencv2/core.hpp>

#include "core/base/error.h"
#include "core/mesh/height_map.h"
#include "proto/base/files.h"
#include "proto/base/text.h"
#include "proto/recording/image_file.h"
#include "proto/report/top_view.h"

namespace stria {

void WriteHeightMap(const std::filesystem::path& path, const Scan& scan) {
  constexpr int kMostCells = 4096;
  const std::string extension = Lowered(path.extension().string());
  if (extension != ".csv" && extension != ".tif" && extension != ".tiff")
    return WriteImage(path, DrawTopView(scan).view());
  HeightMap map(MeshOfScan(scan), PlateFromWorld(scan.plate.value_or(Plane{})), scan.pixel_mm, kMostCells);
  if (map.heights_mm.empty()) throw Error("{}: the scan has too few lines for a height map", path.string());
  cv::Mat heights_mm(map.rows, map.columns, CV_32F, map.heights_mm.data());
  cv::flip(heights_mm, heights_mm, 0);
  if (extension != ".csv") return WriteFile(path, EncodeFloatTiff(map.heights_mm, map.columns));

  std::string text = "y\\x";
  for (int column = 0; column < map.columns; ++column) text += fmt::format(",{:.4f}", map.Place(column).x());
  for (int row = 0; row < map.rows; ++row) {
    text += fmt::format("\n{:.4f}", map.Place((map.rows - 1 - row) * map.columns).y());
    for (const float height_mm : std::span(heights_mm.ptr<float>(row), map.columns)) {
      text += std::isnan(height_mm) ? "," : fmt::format(",{:.4f}", height_mm);
    }
  }
  WriteFile(path, text + '\n');
}

}  // namespace stria
