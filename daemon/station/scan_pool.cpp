#include "daemon/station/scan_pool.h"

#include <algorithm>

namespace stria {

struct ScanPool::Bench {
  Bench(std::shared_ptr<const LoadedRig> its_rig, const ScanOptions& options)
      : rig(std::move(its_rig)), laser(options.laser), scanner(rig->rig, options) {}

  std::shared_ptr<const LoadedRig> rig;
  int laser;
  Scanner scanner;
  FrameSet lit;
  FrameSet dark;
};

ScanPool::ScanPool() = default;
ScanPool::~ScanPool() = default;

template <typename Spare>
Spare ScanPool::Take(std::vector<Spare>& spares) {
  const std::lock_guard lock(mutex_);
  if (spares.empty()) return {};
  Spare spare = std::move(spares.back());
  spares.pop_back();
  return spare;
}

// They replace what is here, so that one long scan's memory is not kept for ever.
template <typename Spare>
void ScanPool::TakeBack(std::vector<Spare>& used, std::vector<Spare>& spares) {
  if (used.empty()) return;
  std::ranges::reverse(used);
  const std::lock_guard lock(mutex_);
  spares.swap(used);
  last_count_ = spares.size();
}

std::shared_ptr<ScanResult> ScanPool::NewResult() {
  std::shared_ptr<ScanResult> result(new ScanResult, [self = shared_from_this()](ScanResult* dropped) {
    self->TakeBack(std::unique_ptr<ScanResult>(dropped)->observations, self->observations_);
  });
  const std::lock_guard lock(mutex_);
  result->observations.reserve(2 * last_count_);
  return result;
}

std::shared_ptr<Film> ScanPool::NewFilm() {
  std::shared_ptr<Film> film(new Film, [self = shared_from_this()](Film* dropped) {
    self->TakeBack(*std::unique_ptr<Film>(dropped), self->frames_);
  });
  const std::lock_guard lock(mutex_);
  film->reserve(2 * last_count_);
  return film;
}

Observation ScanPool::Observe(const std::shared_ptr<const LoadedRig>& rig, const ScanOptions& options,
                              const CapturedSet& set, const CapturedSet& dark) {
  std::unique_ptr<Bench> bench = Take(benches_);
  if (!bench || bench->rig != rig || bench->laser != options.laser) bench = std::make_unique<Bench>(rig, options);
  set.View(bench->lit);
  dark.View(bench->dark);
  Observation observation = Take(observations_);
  bench->scanner.Observe(bench->lit, bench->dark.images, observation);
  const std::lock_guard lock(mutex_);
  benches_.push_back(std::move(bench));
  return observation;
}

KeptFrames ScanPool::Copy(const CapturedSet& set) {
  KeptFrames kept = Take(frames_);
  kept.info = set.info;
  kept.images.resize(set.frames.size());
  for (std::size_t place = 0; place < set.frames.size(); ++place) kept.images[place].Assign(ViewOf(set.frames[place]));
  return kept;
}

}  // namespace stria
