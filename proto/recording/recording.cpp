#include "proto/recording/recording.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "proto/base/json_text.h"
#include "proto/base/text.h"

namespace stria {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxIndexBytes = std::size_t{64} << 20;

// Orders 2.png before 10.png, and 002.png likewise.
std::string NaturalKey(const fs::path& path) {
  std::string padded;
  const std::string name = path.filename();
  for (std::size_t i = 0; i < name.size();) {
    const std::size_t digits = std::strspn(name.c_str() + i, "0123456789");
    if (digits > 0 && digits < 24) padded.append(24 - digits, '0');
    padded.append(name, i, std::max<std::size_t>(digits, 1));
    i += std::max<std::size_t>(digits, 1);
  }
  return padded;
}

// In natural order, less hidden files.
std::vector<fs::path> ListFolder(const fs::path& folder) {
  std::error_code problem;
  std::multimap<std::string, fs::path> sorted;
  for (const auto& entry : fs::directory_iterator(folder, problem)) {
    if (!entry.path().filename().string().starts_with('.')) sorted.emplace(NaturalKey(entry.path()), entry.path());
    if (sorted.size() > kMaxRecordingFrames)
      throw Error("{}: holds more than the limit of {} files", folder.string(), kMaxRecordingFrames);
  }
  if (problem) throw Error("{}: {}", folder.string(), problem.message());
  std::vector<fs::path> paths;
  for (auto& [key, path] : sorted) paths.push_back(std::move(path));
  return paths;
}

std::vector<fs::path> ListImages(const fs::path& folder) {
  static const std::set<std::string> kExtensions = {".png", ".jpg", ".jpeg", ".jpe", ".bmp", ".dib",  ".tif", ".tiff",
                                                    ".pgm", ".ppm", ".pnm",  ".pbm", ".jp2", ".webp", ".ras", ".sr"};
  std::vector<fs::path> paths = ListFolder(folder);
  std::erase_if(paths, [](const fs::path& path) { return !kExtensions.contains(Lowered(path.extension().string())); });
  return paths;
}

// The last number in a file's name, or -1.
std::int64_t NumberInName(const fs::path& path) {
  const std::string stem = path.stem().string();
  const std::size_t last = stem.find_last_of("0123456789");
  if (last == std::string::npos) return -1;
  return std::strtoll(stem.c_str() + (stem.find_last_not_of("0123456789", last) + 1), nullptr, 10);
}

// Keys that this version does not know are allowed, unless they look like a slip for one that it does.
void RefuseMisspeltKeys(const Json& line) {
  constexpr std::string_view kKeys[] = {"frame",    "time_s",         "laser",  "servo_us",
                                        "shift_mm", "shift_sigma_mm", "missing"};
  for (const auto& item : line.items()) {
    if (std::ranges::count(kKeys, item.key()) > 0) continue;
    const std::string hint = Suggestion(item.key(), kKeys);
    if (hint.ends_with('?')) throw Error("unknown key '{}'; {}", Printable(item.key()), hint);
  }
}

FrameInfo ParseFrameLine(const Json& line) {
  RefuseMisspeltKeys(line);
  const auto given = [&](const char* key) { return line.contains(key) && !line[key].is_null(); };
  const auto number = [](const Json& value, const char* key) {
    if (!value.is_number() || std::abs(value.get<double>()) > 1e15) throw Error("'{}' must be a number", key);
    return value.get<double>();
  };
  FrameInfo info;
  info.frame = static_cast<std::int64_t>(number(line.value("frame", Json()), "frame"));
  if (given("time_s")) info.time_s = number(line["time_s"], "time_s");
  if (given("laser"))
    info.laser = line["laser"].is_boolean() ? line["laser"] == true : number(line["laser"], "laser") != 0;
  if (given("servo_us")) info.servo_us = number(line["servo_us"], "servo_us");
  if (given("shift_sigma_mm")) info.shift_sigma_mm = number(line["shift_sigma_mm"], "shift_sigma_mm");
  if (info.shift_sigma_mm < 0.0) throw Error("'shift_sigma_mm' must not be negative");
  if (given("shift_mm")) {
    const Json& shift = line["shift_mm"];
    if (!shift.is_array() || shift.size() != 3) throw Error("'shift_mm' must be a list of 3 numbers");
    info.shift_mm = Vec3(number(shift[0], "shift_mm"), number(shift[1], "shift_mm"), number(shift[2], "shift_mm"));
  }
  return info;
}

}  // namespace

Recording::Recording(const fs::path& folder, const Rig* rig) {
  const bool is_image = fs::is_regular_file(folder);
  const std::vector<fs::path> entries = is_image ? std::vector<fs::path>() : ListFolder(folder);
  if (rig != nullptr) {
    for (const RigCamera& camera : rig->cameras) {
      const bool has_folder = fs::is_directory(folder / camera.name);
      if (!has_folder && rig->cameras.size() > 1) {
        throw Error("{}: has no folder for the rig's camera '{}'", folder.string(), camera.name);
      }
      cameras_.push_back(camera.name);
      lenses_.push_back(camera.lens);
      paths_.push_back(is_image ? std::vector{folder} : ListImages(has_folder ? folder / camera.name : folder));
    }
  } else if (is_image) {
    cameras_.emplace_back("camera");
    paths_.push_back({folder});
  } else {
    const auto add = [&](const fs::path& path) {
      if (auto images = ListImages(path); !images.empty()) {
        cameras_.push_back(path.filename().string());
        paths_.push_back(std::move(images));
      }
    };
    for (const fs::path& entry : entries) {
      if (fs::is_directory(entry)) add(entry);
    }
    if (cameras_.empty()) add(fs::canonical(folder));
    if (cameras_.empty()) throw Error("{}: holds no images, and no folders of images", folder.string());
    if (cameras_.size() > kMaxCameras)
      throw Error("{}: holds more than the limit of {} folders of images", folder.string(), kMaxCameras);
  }
  has_index_ = fs::exists(folder / "frames.jsonl");
  has_index_ ? PairByIndex(folder) : PairByOrder(folder);
  if (frames_.empty()) throw Error("{}: holds no frames", folder.string());

  // One scale for all of a camera's 16-bit images, from frames spread over the recording.
  for (const auto& paths : paths_) {
    int bits = 0;
    for (const std::size_t index : {paths.size() / 4, paths.size() / 2, paths.size() * 3 / 4}) {
      if (!paths[index].empty()) bits = std::max(bits, SignificantBits(paths[index]));
      if (bits == kEightBitFile) break;
    }
    significant_bits_.push_back(bits);
  }
}

void Recording::PairByOrder(const fs::path& folder) {
  for (std::size_t camera = 1; camera < cameras_.size(); ++camera) {
    if (paths_[camera].size() != paths_[0].size()) {
      throw Error("{}: '{}' has {} images but '{}' has {}, so they cannot be paired", folder.string(), cameras_[0],
                  paths_[0].size(), cameras_[camera], paths_[camera].size());
    }
  }
  frames_.resize(paths_[0].size());
  for (std::size_t i = 0; i < frames_.size(); ++i) frames_[i].frame = static_cast<std::int64_t>(i);
}

void Recording::PairByIndex(const fs::path& folder) {
  const fs::path index = folder / "frames.jsonl";
  std::vector<std::set<std::string>> missing;
  ReadJsonLines(index, kMaxIndexBytes, [&](const Json& line) {
    if (frames_.size() == kMaxRecordingFrames) throw Error("more than the limit of {} frames", kMaxRecordingFrames);
    const FrameInfo info = ParseFrameLine(line);
    if (!frames_.empty() && info.frame <= frames_.back().frame) throw Error("'frame' must rise from line to line");
    frames_.push_back(info);
    missing.push_back(line.value("missing", std::set<std::string>()));
  });
  for (std::size_t camera = 0; camera < cameras_.size(); ++camera) {
    const auto gave = [&](const auto& names) { return !names.contains(cameras_[camera]); };
    const std::vector<fs::path> files = std::exchange(paths_[camera], std::vector<fs::path>(frames_.size()));
    const auto expected = static_cast<std::size_t>(std::ranges::count_if(missing, gave));
    std::set<std::int64_t> numbers;
    for (const fs::path& file : files) numbers.insert(NumberInName(file));
    for (std::size_t i = 0, next = 0; i < frames_.size(); ++i) {
      if (!gave(missing[i])) continue;
      if (files.size() == expected) {
        paths_[camera][i] = files[next++];
      } else if (!numbers.contains(frames_[i].frame)) {
        throw Error("{}: the image of frame {} is missing: there are {} images, and frames.jsonl lists {}",
                    (folder / cameras_[camera]).string(), frames_[i].frame, files.size(), expected);
      }
    }
    if (files.size() != expected) {
      throw Error("{}: has {} images, but frames.jsonl lists {}", (folder / cameras_[camera]).string(), files.size(),
                  expected);
    }
  }
}

Image Recording::Read(std::size_t index, std::size_t camera, Colour colour) const {
  const fs::path& file = path(index, camera);
  if (file.empty()) return {};
  Image image = ReadImage(file, colour, significant_bits_[camera]);
  if (!lenses_.empty() && (image.width() != lenses_[camera].width || image.height() != lenses_[camera].height)) {
    throw Error("{}: is {}x{}, but the rig's camera '{}' is {}x{}", file.string(), image.width(), image.height(),
                cameras_[camera], lenses_[camera].width, lenses_[camera].height);
  }
  return image;
}

std::vector<Image> Recording::ReadAll(std::size_t index, Colour colour) const {
  std::vector<Image> images;
  for (std::size_t camera = 0; camera < cameras_.size(); ++camera) images.push_back(Read(index, camera, colour));
  return images;
}

std::vector<ImageView> Views(const std::vector<Image>& images) {
  std::vector<ImageView> views;
  views.reserve(images.size());
  for (const Image& image : images) views.push_back(image.view());
  return views;
}

}  // namespace stria
