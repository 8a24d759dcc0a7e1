// Measures one block under many conditions that no station should have, to see whether the uncertainty owns up to them.
#include <fmt/format.h>

#include <map>
#include <random>

#include "core/base/statistics.h"
#include "proto/base/text.h"
#include "proto/recording/parallel.h"
#include "proto/scan/recipe_file.h"
#include "tools/bench/scan/simulated_scan.h"

namespace stria {
namespace {

// Turns the cameras and the laser about the block, which is to turn the block.
void TurnStation(double turn_deg, Shoot& shoot) {
  const Vec3 middle(0.5 * kBlockWidthMm, 0.5 * kBlockLengthMm, 0.0);
  const Pose turn = OnPlate(middle.x(), middle.y(), turn_deg) * OnPlate(-middle.x(), -middle.y(), 0.0);
  for (RigCamera& camera : shoot.rig.cameras) camera.camera_from_world = *camera.camera_from_world * turn.inverse();
  Beam& beam = shoot.laser.beam;
  beam.source = turn * beam.source;
  beam.forward = turn.linear() * beam.forward;
  beam.along = turn.linear() * beam.along;
}

struct Trial {
  std::string exposure;
  Inspection inspection;
};

Trial RunTrial(std::size_t seed) {
  std::mt19937_64 random(seed);
  const auto between = [&](double least, double most) { return std::uniform_real_distribution(least, most)(random); };
  const auto one_in = [&](unsigned count) { return random() % count == 0; };
  Shoot shoot{.sensor = {.edge_samples = 5}, .seed = seed};
  shoot.rig = StockRig({.roll_deg = !one_in(3) ? between(0.0, 90.0) : one_in(2) ? 0.0 : 90.0});
  shoot.laser.beam.sigma_rad *= std::exp(between(std::log(0.6), std::log(3.0)));
  shoot.laser.beam.peak *= std::exp(between(-std::log(6.0), std::log(6.0)));
  Solid block = Block();
  block.material.albedo = between(0.12, 0.9);
  block.material.gloss = one_in(4) ? between(0.0, 0.4) : 0.0;
  const double room = one_in(2) ? between(30.0, 170.0) : 0.0;
  const bool conveyor = one_in(3);
  shoot.scene = {{block, Plate(!conveyor && one_in(2))}, {.level = room, .flicker = 0.03}};
  if (conveyor) {
    shoot.travel_mm = 70.0;
    shoot.lines = 16;
  } else if (one_in(2)) {
    TurnStation(between(-35.0, 35.0), shoot);
  }
  const double grey = (shoot.laser.beam.peak + room) * block.material.albedo;
  return {grey < 200.0   ? "below clipping"
          : grey < 450.0 ? "just clipped"
                         : "far past clipping",
          Inspect(ParseRecipe(BlockRecipeText(), "block.yaml"), ScanShoot(shoot), {})};
}

struct Tally {
  std::vector<double> errors_mm;
  std::vector<double> stated_mm;
  int unmeasured = 0;
  int covered = 0;
  double worst = 0.0;
};

}  // namespace
}  // namespace stria

int main(int argc, char** argv) {
  using namespace stria;
  std::vector<Trial> trials(argc > 1 ? std::stoul(argv[1]) : 400);
  ForEachIndex(trials.size(), 0, [&] { return [&](std::size_t i) { trials[i] = RunTrial(i); }; });
  std::map<std::pair<std::string, std::string>, Tally> tallies;
  for (const Trial& trial : trials) {
    for (const Measurement& measurement : trial.inspection.measurements) {
      Tally& tally = tallies[{measurement.name, trial.exposure}];
      if (!measurement.value) {
        ++tally.unmeasured;
        continue;
      }
      const double error_mm = *measurement.value - (measurement.name == "width" ? kBlockWidthMm : kBlockHeightMm);
      tally.errors_mm.push_back(error_mm);
      tally.stated_mm.push_back(measurement.uncertainty);
      tally.covered += std::abs(error_mm) <= measurement.uncertainty ? 1 : 0;
      tally.worst = std::max(tally.worst, std::abs(error_mm) / measurement.uncertainty);
    }
  }
  std::vector<std::vector<std::string>> table = {{"Measurement", "Exposure", "Measured", "Not", "RMS error (mm)",
                                                  "Median stated (mm)", "Within it", "Worst error / stated"}};
  for (auto& [kind, tally] : tallies) {
    const std::size_t count = tally.errors_mm.size();
    table.push_back({kind.first, kind.second, std::to_string(count), std::to_string(tally.unmeasured),
                     fmt::format("{:.4f}", Rms(tally.errors_mm)), fmt::format("{:.4f}", Median(tally.stated_mm)),
                     fmt::format("{:.0f}%", 100.0 * tally.covered / static_cast<double>(count)),
                     fmt::format("{:.1f}", tally.worst)});
  }
  fmt::print("{}", TextTable(table));
}
