// stria markers
#include <iostream>
#include <map>
#include <opencv2/imgproc.hpp>
#include <set>

#include "core/base/error.h"
#include "core/base/image_mat.h"
#include "proto/base/text.h"
#include "proto/recording/image_file.h"
#include "proto/recording/parallel.h"
#include "proto/robot/robot_messages.h"
#include "tools/cli/command.h"

namespace stria {
namespace {

struct MarkersArguments {
  std::vector<std::string> images;
  std::string dictionary = "DICT_4X4_50";
  std::string draw;
};

constexpr MarkerSearch kEitherPolarity{.plain = true, .inverted = true};

// The smallest of the dictionaries that find the most. Only the largest of each family is tried, as it starts with the
// others.
std::string OtherDictionaryHint(const ImageView& grey) {
  static const std::vector<Dictionary> kAll = [] {
    std::vector<Dictionary> all;
    for (const std::string_view name : Dictionary::Names()) all.push_back(Dictionary::Named(name));
    return all;
  }();
  std::string_view best;
  std::size_t most = 0;
  for (auto first = kAll.begin(), end = first; first != kAll.end(); first = end) {
    end = std::find_if(first + 1, kAll.end(), [&](const Dictionary& other) { return !other.StartsWith(*first); });
    MarkerDetector detector(*(end - 1));
    const std::span<const Marker> markers = detector.Detect(grey, kEitherPolarity);
    if (markers.size() <= most) continue;
    most = markers.size();
    best = std::find_if(first, end, [&](const Dictionary& one) { return one.size() > markers.back().id; })->name();
  }
  return most == 0 ? "nor of any other dictionary" : fmt::format("but {} of {}", most, best);
}

void DrawMarkers(const ImageView& grey, std::span<const Marker> markers, const std::filesystem::path& path) {
  constexpr int kShift = 4;
  const auto fixed = [](const Vec2& point) {
    return cv::Point(cvRound(point.x() * (1 << kShift)), cvRound(point.y() * (1 << kShift)));
  };
  cv::Mat picture;
  cv::cvtColor(AsMat(grey), picture, cv::COLOR_GRAY2BGR);
  for (const Marker& marker : markers) {
    const Quad& quad = marker.fit.corners;
    for (int k = 0; k < 4; ++k)
      cv::line(picture, fixed(quad[k]), fixed(quad[(k + 1) % 4]), {0, 220, 0}, 1, cv::LINE_AA, kShift);
    cv::circle(picture, fixed(quad[0]), 2 << kShift, {0, 0, 255}, cv::FILLED, cv::LINE_AA, kShift);
    const cv::Point label =
        fixed(*std::ranges::max_element(quad, {}, [](const Vec2& p) { return p.x(); })) / (1 << kShift);
    for (const auto& [colour, thickness] : {std::pair{cv::Scalar(0, 0, 0), 3}, {cv::Scalar(0, 255, 255), 1}}) {
      cv::putText(picture, std::to_string(marker.id), label + cv::Point(4, 4), cv::FONT_HERSHEY_SIMPLEX, 0.45, colour,
                  thickness, cv::LINE_AA);
    }
  }
  WriteImage(path, AsView(picture));
}

// Images of several cameras have the same names, so a repeat gets a number.
std::filesystem::path DrawingPath(const std::filesystem::path& folder, const std::filesystem::path& image,
                                  std::set<std::string>& taken) {
  std::string name = image.stem().string();
  for (int copy = 2; !taken.insert(name).second; ++copy) name = fmt::format("{}-{}", image.stem().string(), copy);
  std::filesystem::create_directories(folder);
  return folder / (name + ".markers.png");
}

// What is printed of one image.
struct MarkerListing {
  std::string out;
  std::string err;
};

MarkerListing ListImage(MarkerDetector& detector, const std::string& path, const std::filesystem::path& drawing,
                        bool json) {
  const Image grey = ReadImage(path, Colour::kGrey);
  const std::span<const Marker> markers = detector.Detect(grey.view(), kEitherPolarity);
  if (!drawing.empty()) DrawMarkers(grey.view(), markers, drawing);
  if (markers.empty()) {
    return {"", fmt::format("{}: no markers of {}, {}\n", Printable(path), detector.dictionary().name(),
                            OtherDictionaryHint(grey.view()))};
  }
  std::string lines;
  std::vector<std::vector<std::string>> rows = {
      {"id", "x", "y", "± px", "area", "sharpness", "contrast", "border", "sides", "confidence", ""}};
  for (const Marker& marker : markers) {
    const MarkerQuality quality = QualityOf(grey.view(), marker);
    if (json) lines += JsonLine(MarkerMessage(path, marker, quality)) + '\n';
    const auto text = [](double value, int decimals) { return fmt::format("{:.{}f}", value, decimals); };
    rows.push_back({std::to_string(marker.id), text(marker.fit.centre.x(), 2), text(marker.fit.centre.y(), 2),
                    text(quality.corner_uncertainty_px, 3), text(quality.area_px2, 0), text(quality.sharpness, 0),
                    text(quality.contrast, 0), text(quality.border_px, 0), text(quality.side_ratio, 2),
                    text(quality.confidence, 2), marker.inverted ? "inverted" : ""});
  }
  return {json ? lines : Printable(path) + '\n' + TextTable(rows), ""};
}

int ListMarkers(const MarkersArguments& arguments, const GlobalOptions& global) {
  const Dictionary dictionary = Dictionary::Named(arguments.dictionary);
  const std::vector<std::string>& images = arguments.images;
  std::vector<std::filesystem::path> drawings(images.size());
  std::set<std::string> taken;
  for (std::size_t i = 0; i < images.size() && !arguments.draw.empty(); ++i) {
    drawings[i] = DrawingPath(arguments.draw, images[i], taken);
  }
  std::mutex mutex;
  std::map<std::size_t, MarkerListing> waiting;  // For earlier images. Guarded by mutex, as is printed.
  std::size_t printed = 0;
  ForEachIndex(images.size(), 0, [&] {
    return [&, detector = MarkerDetector(dictionary)](std::size_t i) mutable {
      MarkerListing listing = ListImage(detector, images[i], drawings[i], global.json);
      const std::lock_guard lock(mutex);
      waiting[i] = std::move(listing);
      for (; const auto next = waiting.extract(printed); ++printed) {
        std::cout << next.mapped().out;
        std::cerr << next.mapped().err;
      }
    };
  });
  return kExitDone;
}

const CommandGroup kMarkersCommand(42, [](Command stria) {
  const auto arguments = std::make_shared<MarkersArguments>();
  stria.Sub("markers", "Find ArUco or AprilTag markers in images")
      .Required("IMAGE", &arguments->images, "Image files")
      .Option("--dictionary", &arguments->dictionary,
              "One of OpenCV's, such as DICT_APRILTAG_36h11 (default DICT_4X4_50)")
      .Option("--draw", &arguments->draw, "A folder for copies of the images with the markers drawn in")
      .Example("stria markers photo.jpg --dictionary DICT_4X4_250 --draw seen")
      .Run([arguments](const GlobalOptions& global) { return ListMarkers(*arguments, global); });
});

}  // namespace
}  // namespace stria
