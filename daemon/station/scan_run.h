#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "daemon/station/scan_pool.h"
#include "daemon/station/scan_report.h"
#include "daemon/station/scan_source.h"
#include "daemon/station/scan_watch.h"

namespace stria {

// One scan, from its command to its stored verdict:
//   take an id on disk -> capture and observe -> laser off, and measure -> judge -> store -> `done`.
// However it is spoilt on the way, it goes through the last three. Keep it until `done` is called.
class ScanRun {
 public:
  // Throws Refused, before anything has happened. `done` is called later.
  ScanRun(Station& station, std::shared_ptr<ScanPool> pool, ScanRequest request, std::int64_t number,
          std::function<void(ScanResultPtr)> done);
  ~ScanRun();

  // Ends the capture, and measures what there is.
  void EndCapture();
  // Ends the capture, and makes the verdict invalid unless it is already being stored. The first reason stands.
  void Spoil(InvalidCause cause, const std::string& reason);

  // What the result's `film` refers to.
  [[nodiscard]] std::shared_ptr<const Film> film() const { return film_; }

 private:
  enum class Stage : std::uint8_t { kTakingId, kCapturing, kObserving, kMeasuring, kConfirming, kStoring };
  struct Observed;

  void TakeId();
  void Capture();
  void StartSource();
  void Add(CapturedSet set);
  void Accept(Observed& observed);
  void Measure();
  void ReportDrift();
  void CheckServoCount(const LoadedRig& rig);
  void Judge();
  void Finish(Json message);
  [[nodiscard]] Json MessageOf(const Inspection& inspection, std::optional<InvalidCause> cause) const;

  Station& station_;
  const std::shared_ptr<ScanPool> pool_;
  const ScanRequest request_;
  const std::function<void(ScanResultPtr)> done_;
  const std::shared_ptr<ScanResult> result_;
  const std::string time_ = TimeStamp();
  std::vector<double> pulses_us_;
  std::optional<ScanWatch> watch_;

  Stage stage_ = Stage::kTakingId;
  bool end_wanted_ = false;
  std::optional<InvalidCause> cause_;
  std::string spoilt_;
  std::string lapse_;
  Json unfinished_;  // What the store holds until the verdict replaces it. Null if it holds nothing.
  Findings findings_;
  std::shared_ptr<ScanSource> source_;
  CapturedSet dark_;
  std::int64_t sets_ = 0;
  int short_sets_ = 0;          // Those that lack a camera.
  std::shared_ptr<Film> film_;  // Null if frames are not being kept.
  double kept_bytes_ = 0.0;
  Instant captured_;
  InOrder observing_;
  Subscription timeout_;
  Subscription laser_changed_;
};

}  // namespace stria
