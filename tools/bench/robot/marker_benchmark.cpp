// Marker search and tracking beside cv::aruco::detectMarkers, with frames streaming from memory.
//   marker_benchmark [RECORDING...]
// Each recording, which needs its own robot.yaml, adds a row for the search of its images.
#include <fmt/format.h>

#include <iostream>
#include <opencv2/aruco.hpp>
#include <opencv2/imgproc.hpp>

#include "core/base/image_mat.h"
#include "core/robot/tracker.h"
#include "drivers/sim/renderer.h"
#include "drivers/sim_robot/robot_painter.h"
#include "drivers/sim_robot/robot_scene.h"
#include "drivers/sim_robot/stock_arm.h"
#include "proto/base/text.h"
#include "proto/recording/recording.h"
#include "proto/robot/robot_file.h"
#include "tools/bench/allocations/allocations.h"
#include "tools/bench/scan/thread_scaling.h"
#include "tools/bench/scan/thread_timer.h"

namespace stria {
namespace {

using Row = std::vector<std::string>;

constexpr int kCameras = 7;
constexpr std::size_t kStreamFrames = 140;  // 129 MB of 720p, which no cache holds.

Row Compare(const std::string& work, const std::string& scene, double ours_us, const std::string& baseline,
            double theirs_us, const std::string& recall = "-", const std::string& allocations = "-") {
  return {work,
          scene,
          fmt::format("{:.0f}", ours_us),
          baseline,
          fmt::format("{:.0f}", theirs_us),
          fmt::format("{:.2f}", theirs_us / ours_us),
          recall,
          allocations};
}

class OpenCvSearch {
 public:
  explicit OpenCvSearch(const std::string& name)
      : dictionary_(cv::aruco::getPredefinedDictionary(
            static_cast<int>(std::ranges::find(Dictionary::Names(), name) - Dictionary::Names().begin()))) {}

  void Run(const Image& image) { cv::aruco::detectMarkers(AsMat(image.view()), dictionary_, corners, ids, defaults_); }

  std::vector<std::vector<cv::Point2f>> corners;
  std::vector<int> ids;

 private:
  cv::Ptr<cv::aruco::Dictionary> dictionary_;
  cv::Ptr<cv::aruco::DetectorParameters> defaults_ = cv::aruco::DetectorParameters::create();
};

// Counts only the ids that the robot has.
std::string Recall(const Robot& robot, std::span<const Image> images) {
  MarkerDetector detector(Dictionary::Named(robot.dictionary));
  OpenCvSearch opencv(robot.dictionary);
  std::ptrdiff_t ours = 0;
  int theirs = 0;
  int missed = 0;
  for (const Image& image : images) {
    const std::span<const Marker> markers = detector.Detect(image.view());
    ours += std::ranges::count_if(markers, [&](const Marker& marker) { return robot.FindMarker(marker.id) >= 0; });
    opencv.Run(image);
    for (const int id : opencv.ids) {
      if (robot.FindMarker(id) < 0) continue;
      ++theirs;
      missed += std::ranges::find(markers, id, &Marker::id) == markers.end();
    }
  }
  return fmt::format("{} to {}, {} of theirs missed", ours, theirs, missed);
}

std::vector<Image> Repeated(const std::vector<Image>& images) {
  std::vector<Image> stream;
  while (stream.size() < kStreamFrames) stream.insert(stream.end(), images.begin(), images.end());
  return stream;
}

Row CompareSearch(const std::string& scene, const Robot& robot, const std::vector<Image>& images) {
  const std::vector<Image> stream = Repeated(images);
  const auto each_us = [&](int runs, const auto& search) {
    return BestMicroseconds(runs, [&] { std::ranges::for_each(stream, search); }) / static_cast<double>(stream.size());
  };
  MarkerDetector detector(Dictionary::Named(robot.dictionary));
  OpenCvSearch opencv(robot.dictionary);
  return Compare("Marker search, 720p", scene, each_us(6, [&](const Image& image) { detector.Detect(image.view()); }),
                 "detectMarkers", each_us(2, [&](const Image& image) { opencv.Run(image); }), Recall(robot, images));
}

Row CompareThreads(const std::string& scene, const Robot& robot, const std::vector<Image>& images) {
  const std::vector<Image> stream = Repeated(images);
  const Dictionary dictionary = Dictionary::Named(robot.dictionary);
  const std::array<double, 2> best_us = OneAndTwoThreads(stream.size(), [&] {
    return [&, detector = MarkerDetector(dictionary)](std::size_t i) mutable { detector.Detect(stream[i].view()); };
  });
  return Compare("Marker search, two threads", scene, best_us[1], "one thread", best_us[0]);
}

// The stock arm, in another posture for each camera.
std::vector<Image> RayTraced(const Rig& rig, double first_time_s, const Sensor& sensor, double light) {
  std::vector<Image> images;
  for (const PosedCamera& camera : rig.PosedCameras()) {
    Scene scene = RobotScene(StockArm(), StockArmMotion(first_time_s + static_cast<double>(images.size())));
    scene.room.level *= light;
    images.push_back(Renderer(camera, scene, sensor).RenderLaserOff(images.size()));
  }
  return images;
}

// Gives the empty room a grey wall, with overlapping shapes and wires on it, as a workshop's shelves would have.
std::vector<Image> WithWall(std::vector<Image> images, int shapes) {
  cv::RNG random(1);
  for (Image& image : images) {
    cv::Mat pixels = AsMat(image.view());
    cv::Mat1b clutter(pixels.size(), 110);
    for (int k = 0; k < shapes; ++k) {
      const cv::Point at(random.uniform(0, pixels.cols), random.uniform(0, pixels.rows));
      const cv::Point size(random.uniform(-50, 50), random.uniform(-50, 50));
      const cv::Scalar grey(random.uniform(20, 240));
      if (k % 3 == 0) cv::rectangle(clutter, at, at + size, grey, cv::FILLED);
      if (k % 3 == 1) cv::circle(clutter, at, std::abs(size.x) / 2, grey, cv::FILLED);
      if (k % 3 == 2) cv::line(clutter, at, at + 2 * size, grey, 2);
    }
    cv::GaussianBlur(clutter, clutter, {}, 0.7);
    cv::Mat room;
    cv::morphologyEx(pixels < 45, room, cv::MORPH_OPEN, cv::Mat::ones(7, 7, CV_8U));
    cv::addWeighted(clutter, 1.0, pixels, 0.25, 0.0, clutter);
    clutter.copyTo(pixels, room);
  }
  return images;
}

// A moving arm at 30 frames a second, and how long OpenCV takes merely to search one set of its frames.
class Film {
 public:
  Film(const Robot& real, const Rig& rig) : rig_(WithoutPoses(rig)), sets_(kSets, std::vector<Image>(kCameras)) {
    for (int c = 0; const PosedCamera& camera : rig.PosedCameras()) {
      RobotPainter painter(real, camera);
      for (int set = 0; set < kSets; ++set) painter.Paint(StockArmMotion(set / 30.0), set + c, sets_[set][c]);
      ++c;
    }
    for (int set = 0; set < kSets; ++set) inputs_.push_back({set / 30.0, Views(sets_[set])});
    OpenCvSearch opencv(real.dictionary);
    opencv_us_ = BestMicroseconds(1, [&] {
      for (int set = kWarmSets; set < kSets; ++set) {
        for (const Image& image : sets_[set]) opencv.Run(image), opencv_found_ += opencv.ids.size();
      }
    });
  }

  // `believed` is what the tracker is told. Allocations are counted on the frames after the first few, all new to it.
  [[nodiscard]] Row Track(const std::string& scene, const Robot& believed, const TrackerOptions& options) const {
    constexpr int kTimed = kSets - kWarmSets;
    double best_us = INFINITY;
    std::size_t found = 0;
    std::int64_t allocations = 0;
    for (int run = 0; run < 3; ++run) {
      RobotTracker tracker(believed, rig_, options);
      for (int set = 0; set < kWarmSets; ++set) tracker.Update(inputs_[set]);
      found = 0;
      allocations = -AllocationsSoFar();
      best_us = std::min(best_us, BestMicroseconds(1, [&] {
                           for (int set = kWarmSets; set < kSets; ++set) {
                             found += tracker.Update(inputs_[set]).shot.sightings.size();
                           }
                         }));
      allocations += AllocationsSoFar();
    }
    return Compare("7 frames to a joint state", scene, best_us / kTimed, "detectMarkers alone", opencv_us_ / kTimed,
                   fmt::format("{} to {}", found, opencv_found_), fmt::format("{} in {} sets", allocations, kTimed));
  }

 private:
  static constexpr int kSets = 40;
  static constexpr int kWarmSets = 10;

  Rig rig_;
  std::vector<std::vector<Image>> sets_;
  std::vector<RobotImages> inputs_;
  double opencv_us_ = 0.0;
  std::size_t opencv_found_ = 0;
};

void AddSearches(const Robot& robot, const Rig& rig, std::span<const std::string> recordings, std::vector<Row>& rows) {
  const std::vector<Image> sharp = RayTraced(rig, 0.0, {.gamma = 2.2, .edge_samples = 21}, 1.0);
  rows.push_back(CompareSearch("arm, plain wall", robot, WithWall(sharp, 0)));
  rows.push_back(CompareSearch("arm, cluttered wall", robot, WithWall(sharp, 1500)));
  const Sensor soft{.blur_px = 1.0, .read_noise = 1.5, .edge_samples = 8};
  rows.push_back(CompareSearch("arm, dim, soft and noisy", robot, RayTraced(rig, 11.5, soft, 0.5)));
  for (const std::string& folder : recordings) {
    const Recording recording(folder);
    std::vector<Image> images;
    for (std::size_t index = 0; index < recording.frames().size(); ++index) {
      for (Image& image : recording.ReadAll(index, Colour::kGrey)) images.push_back(std::move(image));
    }
    rows.push_back(CompareSearch("recording " + std::filesystem::canonical(folder).filename().string(),
                                 ReadRobot(folder + "/robot.yaml").robot, images));
  }
  rows.push_back(CompareThreads("arm, cluttered wall", robot, WithWall(sharp, 1500)));
}

void AddTracking(const Robot& robot, const Rig& rig, std::vector<Row>& rows) {
  {
    const Film film(robot, rig);
    rows.push_back(film.Track("tracked", robot, {}));
    rows.push_back(film.Track("tracked, markers by eye", StuckOnByEye(robot), {}));
    rows.push_back(film.Track("tracked, hybrid method", robot, {.method = PoseMethod::kHybrid}));
    rows.push_back(film.Track("whole images, no start", robot, {.follow = false}));
  }
  rows.push_back(Film(WithLastJointHidden(robot), rig).Track("tracked, gripper hidden", robot, {}));
}

}  // namespace
}  // namespace stria

int main(int argc, char** argv) try {
  using namespace stria;
  cv::setNumThreads(0);
  const Robot robot = StockArm();
  const Rig rig = CamerasAround(robot, kCameras, 1280, 720);
  std::vector<Row> rows = {
      {"Work", "Scene", "Ours (µs)", "Baseline", "Theirs (µs)", "Times faster", "Markers found", "Allocations"}};
  AddSearches(robot, rig, std::vector<std::string>(argv + 1, argv + argc), rows);
  AddTracking(robot, rig, rows);
  std::cout << TextTable(rows);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
