#include "tools/cli/scan/scan_recording.h"

#include <algorithm>
#include <opencv2/core.hpp>

#include "core/base/error.h"
#include "core/base/image_mat.h"
#include "core/calibration/drift/drift.h"
#include "proto/base/text.h"
#include "proto/recording/parallel.h"
#include "proto/report/overlay.h"
#include "proto/rig/rig_file.h"
#include "proto/scan/cloud_file.h"

namespace stria {
namespace {

// With no laser-off frame, a sweep over a still scene shows every pixel unlit most of the time.
Image UnlitFromSweep(const Recording& recording, std::size_t camera) {
  constexpr std::size_t kFrames = 7;
  constexpr double kLitRoom = 12.0;
  const auto& frames = recording.frames();
  const bool laser_is_fixed =
      frames.back().shift_mm || (frames.back().servo_us && frames.front().servo_us == frames.back().servo_us);
  if (frames.size() < kFrames || laser_is_fixed) return {};
  std::vector<cv::Mat> sorted;
  for (std::size_t i = 0; i < kFrames; ++i) {
    const Image image = recording.Read((2 * i + 1) * frames.size() / (2 * kFrames), camera);
    if (image.empty()) continue;
    cv::Mat carried = AsMat(image.view()).clone();
    if (cv::norm(carried, cv::NORM_L1) < kLitRoom * static_cast<double>(carried.total()) * carried.channels()) {
      if (sorted.empty()) return {};
      continue;
    }
    if (!sorted.empty() && (carried.size != sorted[0].size || carried.type() != sorted[0].type())) return {};
    for (cv::Mat& rank : sorted) {
      const cv::Mat lower = cv::min(rank, carried);
      carried = cv::max(rank, carried);
      rank = lower;
    }
    sorted.push_back(carried);
  }
  return sorted.size() < 3 ? Image() : Image(AsView(sorted[(sorted.size() - 1) / 2]));
}

// The unlit images for each frame: those of the last laser-off frame before it, or else of the first after.
class Backgrounds {
 public:
  Backgrounds(const Recording& recording, const Rig* rig, const ReplayOptions& options) : recording_(recording) {
    if (!options.laser_off.empty()) {
      images_ = Recording(options.laser_off, rig).ReadAll(0);
      if (images_.size() != recording.cameras().size())
        throw Error("{}: needs an image for each camera", options.laser_off.string());
      return;
    }
    for (std::size_t i = 0; i < recording.frames().size(); ++i) {
      if (!recording.frames()[i].laser) off_frames_.push_back(i);
    }
    if (!off_frames_.empty()) return;
    images_.resize(recording.cameras().size());
    ForEachIndex(images_.size(), options.threads,
                 [&] { return [&](std::size_t i) { images_[i] = UnlitFromSweep(recording, i); }; });
  }

  std::vector<ImageView> For(std::size_t index) {
    if (!off_frames_.empty()) {
      const std::size_t wanted = *(std::max(std::ranges::upper_bound(off_frames_, index), off_frames_.begin() + 1) - 1);
      if (images_.empty() || loaded_ != wanted) images_ = recording_.ReadAll(loaded_ = wanted);
    }
    return Views(images_);
  }

 private:
  const Recording& recording_;
  std::vector<std::size_t> off_frames_;
  std::vector<Image> images_;
  std::size_t loaded_ = 0;
};

bool IsCloud(const std::filesystem::path& source) {
  if (std::filesystem::is_directory(source)) return false;
  const std::string kind = Lowered(source.extension().string());
  if (kind == ".xyz" || kind == ".csv") {
    throw Error("{}: a text cloud has no lines or edges to inspect; save the scan with --cloud NAME.ply",
                source.string());
  }
  return kind == ".ply";
}

void WriteOverlay(const std::filesystem::path& folder, const std::filesystem::path& source, const ImageView& image,
                  const Stripe& stripe) {
  std::error_code problem;
  std::filesystem::create_directories(folder, problem);
  if (problem) throw Error("cannot make {}: {}", folder.string(), problem.message());
  if (std::filesystem::equivalent(folder, std::filesystem::absolute(source).parent_path(), problem)) {
    throw Error("{}: overlays there would replace the images; name another folder", folder.string());
  }
  WriteImage(folder / source.filename().replace_extension(".png"), DrawOverlay(image, stripe).view());
}

}  // namespace

Rig RigFor(const std::filesystem::path& recording, const std::string& named) {
  if (!named.empty()) return ReadRig(named);
  if (!std::filesystem::exists(recording)) throw Error("{}: no such file or folder", recording.string());
  if (IsCloud(recording)) return {};
  if (!std::filesystem::exists(recording / "rig.yaml")) {
    throw Error("{}: has no rig.yaml; name one with --rig, or look at its stripes with 'stria scan --overlay DIR'",
                recording.string());
  }
  return ReadRig(recording / "rig.yaml");
}

std::vector<Observation> ObserveRecording(const Recording& recording, const Rig* rig, const ReplayOptions& options) {
  std::vector<std::size_t> lit;
  for (std::size_t i = 0; i < recording.frames().size(); ++i) {
    if (recording.frames()[i].laser) lit.push_back(i);
  }
  const Backgrounds shared(recording, rig, options);
  std::vector<Observation> observations(lit.size());
  ForEachIndex(lit.size(), options.threads, [&] {
    return [&, backgrounds = shared, finder = std::make_unique<StripeFinder>(),
            scanner = rig != nullptr ? std::make_unique<Scanner>(*rig, options.scan) : nullptr](std::size_t i) mutable {
      const std::vector<Image> images = recording.ReadAll(lit[i]);
      const FrameSet frames{recording.frames()[lit[i]], Views(images)};
      const std::vector<ImageView> laser_off = backgrounds.For(lit[i]);
      Observation& observation = observations[i];
      observation.profile.info = frames.info;
      observation.stripes.resize(images.size());
      if (scanner) scanner->Observe(frames, laser_off, observation);
      for (std::size_t camera = 0; camera < images.size(); ++camera) {
        if (!scanner) finder->Find(frames.images[camera], laser_off[camera], {}, observation.stripes[camera]);
        if (options.overlays.empty() || images[camera].empty()) continue;
        WriteOverlay(images.size() > 1 ? options.overlays / recording.cameras()[camera] : options.overlays,
                     recording.path(lit[i], camera), frames.images[camera], observation.stripes[camera]);
      }
    };
  });
  return observations;
}

Scan ScanOf(const std::filesystem::path& source, const Rig& rig, const ReplayOptions& options, const Recipe* recipe) {
  if (IsCloud(source)) return ReadCloud(source);
  const std::vector<Observation> observations = ObserveRecording(Recording(source, &rig), &rig, options);
  Scan scan = FinishScan(rig, observations, options.scan);
  if (recipe != nullptr && scan.problem.empty()) {
    const Drift drift = CheckDrift(rig, observations, scan, *recipe);
    scan.problem = drift.fault;
    if (!drift.warning.empty()) fmt::print(stderr, "stria: {}\n", drift.warning);
  }
  return scan;
}

}  // namespace stria
