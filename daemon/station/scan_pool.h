#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "daemon/capture/captured.h"
#include "daemon/station/scan_result.h"

namespace stria {

// What one scan leaves to the next, so that a frame needs no new memory: a warm scanner for each job that runs at
// once, and the observations and pictures of the last scan to be dropped. Any thread. Make it with std::make_shared.
class ScanPool : public std::enable_shared_from_this<ScanPool> {
 public:
  ScanPool();
  ~ScanPool();

  // Both are empty, and their memory comes back here when they are dropped.
  [[nodiscard]] std::shared_ptr<ScanResult> NewResult();
  [[nodiscard]] std::shared_ptr<Film> NewFilm();
  // `dark` has no frames if there is no laser-off set.
  [[nodiscard]] Observation Observe(const std::shared_ptr<const LoadedRig>& rig, const ScanOptions& options,
                                    const CapturedSet& set, const CapturedSet& dark);
  [[nodiscard]] KeptFrames Copy(const CapturedSet& set);

 private:
  struct Bench;
  template <typename Spare>
  Spare Take(std::vector<Spare>& spares);
  template <typename Spare>
  void TakeBack(std::vector<Spare>& used, std::vector<Spare>& spares);

  std::mutex mutex_;  // Guards all below. Each list is taken from its end.
  std::vector<std::unique_ptr<Bench>> benches_;
  std::vector<Observation> observations_;
  Film frames_;
  std::size_t last_count_ = 0;
};

}  // namespace stria
