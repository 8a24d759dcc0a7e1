#include <atomic>
#include <charconv>
#include <map>

#include "daemon/runtime/log.h"
#include "daemon/station/station.h"
#include "proto/base/files.h"
#include "proto/recording/recording_writer.h"

namespace stria {
namespace {

namespace fs = std::filesystem;

std::uintmax_t FolderBytes(const fs::path& folder) {
  std::uintmax_t bytes = 0;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) bytes += entry.file_size();
  }
  return bytes;
}

// Saves each part that did not pass as a recording, in failed/ID, and deletes the oldest to stay within the quota.
class FailedFrames final : public Service {
 public:
  explicit FailedFrames(Station& station)
      : station_(station), folder_(station.config.state / "failed"), thread_(station.loop, 1, "failed frames") {
    scanned_ = station.control.scanned.Connect([this](const ScanResultPtr& result) { Keep(result); });
  }
  ~FailedFrames() override { closing_ = true; }

 private:
  void Keep(const ScanResultPtr& result) {
    const Json& message = result->message;
    if (!result->recipe || message["id"].is_null() || message["verdict"] == "pass" || result->observations.empty())
      return;
    constexpr int kMaxQueued = 3;
    auto film = result->film.lock();
    if (!film) return Report(result, "they exceed keep.scan_memory_mb");
    if (queued_ == kMaxQueued) return Report(result, "parts fail faster than the disk takes their frames");
    ++queued_;
    thread_.Run([this, result, film = std::move(film)]() mutable { Save(*result, *std::exchange(film, nullptr)); },
                [this, result](const std::string& error) {
                  --queued_;
                  Report(result, error);
                });
  }

  void Report(const ScanResultPtr& result, const std::string& problem) {
    if (problem.empty()) return station_.faults.Clear(FaultCode::kFramesNotKept);
    station_.faults.Raise(
        {.code = FaultCode::kFramesNotKept,
         .source = "",
         .detail = fmt::format("the frames of inspection {}: {}", result->message["id"].dump(), problem),
         .latched = true});
  }

  void Save(const ScanResult& result, const Film& film) {
    const fs::path draft = folder_ / "unfinished";
    fs::remove_all(draft);
    fs::create_directories(folder_);
    if (!sizes_) Survey();
    // Frames must never take the room that results need.
    constexpr std::uintmax_t kReserveBytes = 200'000'000;
    std::uintmax_t raw_bytes = 0;
    for (const KeptFrames& set : film) {
      for (const Image& image : set.images) raw_bytes += image.stride() * image.height();
    }
    const auto short_of_room = [&] { return fs::space(folder_).available < kReserveBytes + raw_bytes; };
    while (short_of_room() && !sizes_->empty()) DeleteOldest();
    if (short_of_room()) throw Error("the disk is nearly full");

    std::vector<std::string> cameras;
    for (const RigCamera& camera : result.rig->rig.cameras) cameras.push_back(camera.name);
    RecordingWriter writer(draft, cameras, result.rig->text);
    for (const KeptFrames& set : film) {
      if (closing_)
        return LogWarning(fmt::format("the frames of inspection {} were not kept: the station is ending",
                                      result.message["id"].dump()));
      writer.Add(set.View());
    }
    WriteFile(draft / "recipe.yaml", result.recipe->text);
    if (const fs::path name = result.recipe->recipe.reference_file;
        result.recipe->reference && !name.has_parent_path()) {
      WriteFile(draft / name, *result.recipe->reference);
    }
    WriteFile(draft / "inspection.json", JsonLine(result.message) + '\n');
    const std::int64_t id = result.message["id"];
    fs::rename(draft, folder_ / std::to_string(id));
    total_bytes_ += (*sizes_)[id] = FolderBytes(folder_ / std::to_string(id));
    while (static_cast<double>(total_bytes_) > station_.config.failed_frames_mb * 1e6) DeleteOldest();
    if (sizes_->empty()) throw Error("they alone exceed keep.failed_frames_mb");
  }

  // Only folders that are named by an id are ever deleted.
  void Survey() {
    sizes_.emplace();
    for (const auto& entry : fs::directory_iterator(folder_)) {
      const std::string name = entry.path().filename();
      std::int64_t id = 0;
      std::from_chars(name.data(), name.data() + name.size(), id);
      if (name == std::to_string(id) && entry.is_directory()) total_bytes_ += (*sizes_)[id] = FolderBytes(entry);
    }
  }

  void DeleteOldest() {
    fs::remove_all(folder_ / std::to_string(sizes_->begin()->first));
    total_bytes_ -= sizes_->begin()->second;
    sizes_->erase(sizes_->begin());
  }

  Station& station_;
  const fs::path folder_;
  int queued_ = 0;
  std::atomic<bool> closing_ = false;
  std::optional<std::map<std::int64_t, std::uintmax_t>> sizes_;  // This and the next belong to `thread_`.
  std::uintmax_t total_bytes_ = 0;
  Subscription scanned_;
  Workers thread_;
};

const ServiceType kFailedFrames("keep", [](const ServiceSetup& setup) -> ServiceStarter {
  if (setup.config.failed_frames_mb == 0.0) return {};
  return [](Station& station) { return std::make_unique<FailedFrames>(station); };
});

}  // namespace
}  // namespace stria
