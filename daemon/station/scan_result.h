#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/scan/scanner.h"
#include "daemon/station/library.h"

namespace stria {

struct ScanRequest {
  std::string who;
  // False gives only the scan: no recipe is judged and nothing is stored. So does a station with no recipe.
  bool inspect = true;
  bool master = false;  // Inspect the master part, with its own recipe.
  std::string part;
  std::optional<double> from_us;  // These override the recipe's and the station's.
  std::optional<double> to_us;
  std::optional<double> step_us;
  std::optional<int> laser;
  bool open_ended = false;  // A conveyor scan that runs until Control::EndScan.
  bool keep_frames = false;
  bool expect_stripe = true;             // False where no stripe is no fault, as while finding the exposure.
  std::shared_ptr<const LoadedRig> rig;  // In place of the one in force, where `inspect` is false.
  Json tags = Json::object();            // Added to the `inspection` message.

  // Runs on the store's thread, in the transaction that takes the inspection's id.
  std::function<void(Store&, std::int64_t id)> with_begin;
  // The id is on disk, and the laser is about to be lit. None if the store failed.
  std::function<void(std::optional<std::int64_t> id)> begun;
};

struct KeptFrames {
  FrameInfo info;
  std::vector<Image> images;  // In the rig's order. Empty for a camera that gave none.

  [[nodiscard]] FrameSet View() const {
    FrameSet set{info, {}};
    for (const Image& image : images) set.images.push_back(image.view());
    return set;
  }
};

// A scan's frame sets, the laser-off one first.
using Film = std::vector<KeptFrames>;

// All that one sweep or conveyor pass gave. It no longer changes, so any thread may read it.
struct ScanResult {
  std::int64_t number = 0;  // Counts scans since the daemon started.
  std::shared_ptr<const LoadedRig> rig;
  std::shared_ptr<const LoadedRecipe> recipe;  // Null if nothing was judged.
  ScanOptions options;
  std::vector<Observation> observations;
  Scan scan;
  std::vector<float> deviations_mm;  // Of its points from the recipe's reference, if there is one.
  // Its frames, if they were kept. They are large, so they go when the next scan begins, or with `keep_frames` when
  // that ends. Lock them to keep them longer.
  std::weak_ptr<const Film> film;
  std::string spoilt;      // Why it cannot be trusted, or empty.
  double capture_s = 0.0;  // From the first lit frame to the last.
  double latency_s = 0.0;  // From the last frame until the verdict was stored.
  Json message;            // The stored `inspection`, or else a `scan` summary.
};
using ScanResultPtr = std::shared_ptr<const ScanResult>;

}  // namespace stria
