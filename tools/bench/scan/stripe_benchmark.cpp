// Times the way from pixels to a profile beside other methods, on one thread.
#include <fmt/format.h>

#include <opencv2/core/utility.hpp>

#include "proto/base/text.h"
#include "proto/recording/recording.h"
#include "tools/bench/allocations/allocations.h"
#include "tools/bench/scan/baselines.h"
#include "tools/bench/scan/simulated_scan.h"
#include "tools/bench/scan/thread_scaling.h"
#include "tools/bench/scan/thread_timer.h"

namespace stria {
namespace {

using Table = std::vector<std::vector<std::string>>;

constexpr std::size_t kAll = -1;

// Copies of a sweep's frames, far more than any cache holds.
struct Stream {
  explicit Stream(const Shoot& shoot) {
    constexpr std::size_t kBytes = std::size_t{256} << 20;
    RenderShoot(shoot, [&](const FrameSet& frames) {
      auto& images = frames.info.laser ? sets.emplace_back() : laser_off;
      for (const ImageView& image : frames.images) images.emplace_back(image);
    });
    const std::size_t set_bytes = laser_off.size() * laser_off[0].stride() * laser_off[0].height();
    for (std::size_t i = 0; sets.size() * set_bytes < kBytes; ++i) sets.push_back(std::vector(sets[i]));
  }

  std::vector<Image> laser_off;
  std::vector<std::vector<Image>> sets;
};

using Baseline = int (*)(const ImageView&, const ImageView&);

// What a method took and found in each frame set.
struct Timing {
  double us = 0.0;
  double points = 0.0;
  std::int64_t allocations = 0;  // Over a whole stream, once warm.
};

template <typename Work>
Timing TimeWork(const Stream& stream, std::size_t most, Work work) {
  const std::span sets = std::span(stream.sets).first(std::min(most, stream.sets.size()));
  const auto count = static_cast<double>(sets.size());
  Timing timing;
  timing.us = BestMicroseconds(sets.size() == stream.sets.size() ? 12 : 3,
                               [&] {
                                 const std::int64_t before = ThreadAllocationsSoFar();
                                 timing.points = 0.0;
                                 for (const std::vector<Image>& set : sets)
                                   timing.points += static_cast<double>(work(set)) / count;
                                 timing.allocations = ThreadAllocationsSoFar() - before;
                               }) /
              count;
  return timing;
}

// A baseline is spared the laser-off frame in the dark. A slow one gets only the sweep's own frames, not their copies.
Timing TimeBaseline(const Stream& stream, const Shoot& shoot, Baseline baseline, std::size_t cameras,
                    std::size_t most) {
  return TimeWork(stream, most, [&](const std::vector<Image>& set) {
    int found = 0;
    for (std::size_t i = 0; i < cameras; ++i) {
      found += baseline(set[i].view(), shoot.scene.room.level > 0.0 ? stream.laser_off[i].view() : ImageView{});
    }
    return found / static_cast<int>(cameras);
  });
}

Timing TimeStripe(const Stream& stream, bool with_laser_off = true) {
  StripeFinder finder;
  Stripe stripe;
  return TimeWork(stream, kAll, [&](const std::vector<Image>& set) {
    finder.Find(set[0].view(), with_laser_off ? stream.laser_off[0].view() : ImageView{}, {}, stripe);
    return stripe.samples.size();
  });
}

// A job that turns frame sets into profiles, with its own memory.
auto Profiler(const Stream& stream, const Rig& rig) {
  return [scanner = std::make_unique<Scanner>(rig), observation = Observation(), laser_off = Views(stream.laser_off),
          frames = FrameSet{{}, Views(stream.laser_off)}](const std::vector<Image>& set) mutable {
    for (std::size_t i = 0; i < set.size(); ++i) frames.images[i] = set[i].view();
    scanner->Observe(frames, laser_off, observation);
    return observation.profile.points.size();
  };
}

void AddRow(Table& table, const std::string& work, const std::string& scene, const Timing& ours,
            const std::string& baseline, const Timing& theirs) {
  table.push_back({work, scene, fmt::format("{:.1f}", ours.us), baseline, fmt::format("{:.0f}", theirs.us),
                   fmt::format("{:.2f}", theirs.us / ours.us),
                   ours.points > 0.0 ? fmt::format("{:.0f} to {:.0f}", ours.points, theirs.points) : "-",
                   ours.points > 0.0 ? std::to_string(ours.allocations) : "-"});
}

void TimeVga(const std::string& scene, const Shoot& shoot, Table& table) {
  const Stream stream(shoot);
  AddRow(table, "640x480 pair to 3D profile", scene, TimeWork(stream, kAll, Profiler(stream, shoot.rig)),
         "threshold, open, thin", TimeBaseline(stream, shoot, ThresholdOpenThin, 2, shoot.lines));
  const Timing ours = TimeStripe(stream);
  AddRow(table, "Stripe, 640x480", scene, ours, "Steger", TimeBaseline(stream, shoot, StegerRidges, 1, shoot.lines));
  AddRow(table, "Stripe, 640x480", scene, ours, "Steger by Sobel",
         TimeBaseline(stream, shoot, StegerRidgesBySobel, 1, shoot.lines));
  // Long enough that starting a thread and its scanner does not count.
  const auto [one_us, two_us] = OneAndTwoThreads(5 * stream.sets.size(), [&] {
    return [&, profile = Profiler(stream, shoot.rig)](std::size_t i) mutable {
      profile(stream.sets[i % stream.sets.size()]);
    };
  });
  AddRow(table, "Two threads", scene, {two_us}, "one thread", {one_us});
}

void TimeLarge(const std::string& scene, Shoot shoot, Baseline baseline, Table& table) {
  shoot.rig.cameras.resize(1);
  Lens& lens = shoot.rig.cameras[0].lens;
  lens = {2448, 2048, lens.fx * 3.825, lens.fy * 3.825, 1223.5, 1023.5, 0.0, lens.distortion};
  shoot.laser.beam.sigma_rad /= 2.0;
  shoot.lines = 8;
  shoot.sensor.edge_samples = 1;
  const Stream stream(shoot);
  AddRow(table, "Stripe, 2448x2048", scene, TimeStripe(stream), "centre of gravity",
         TimeBaseline(stream, shoot, baseline, 1, kAll));
}

// Images that take more work, and that no baseline here can read.
void TimeHarderImages(Shoot shoot) {
  Table table = {{"Stripe, 640x480, lit", "Laser-off frame", "Ours (µs)", "Allocations"}};
  for (const bool colour : {false, true}) {
    shoot.sensor.colour = colour;
    const Stream stream(shoot);
    for (const bool with_laser_off : {true, false}) {
      const Timing ours = TimeStripe(stream, with_laser_off);
      table.push_back({colour ? "colour" : "grey", with_laser_off ? "yes" : "no", fmt::format("{:.0f}", ours.us),
                       std::to_string(ours.allocations)});
    }
  }
  fmt::print("\n{}", TextTable(table));
}

}  // namespace
}  // namespace stria

int main() {
  using namespace stria;
  cv::setNumThreads(0);
  Table table;
  Shoot shoot;
  for (const bool lit : {false, true}) {
    for (const bool level : {false, true}) {
      const std::string part = !lit ? "block" : level ? "wedge" : "bracket";
      shoot.rig = StockRig({.roll_deg = level ? 90.0 : 0.0});
      shoot.scene = StockScene(part);
      if (lit) shoot.scene.room = {.level = 120.0, .flicker = 0.03};
      const std::string scene = fmt::format("{}, {}, {}", part, lit ? "lit" : "dark", level ? "level" : "upright");
      TimeVga(scene, shoot, table);
      TimeLarge(scene, shoot, level ? ColumnCentresOfGravity : RowCentresOfGravity, table);
    }
  }
  std::ranges::stable_sort(table, {}, [](const auto& row) { return row[0] + row[3]; });
  table.insert(table.begin(),
               {"Work", "Scene", "Ours (µs)", "Baseline", "Theirs (µs)", "Times faster", "Points", "Allocations"});
  fmt::print("{}", TextTable(table));
  TimeHarderImages(shoot);
}
