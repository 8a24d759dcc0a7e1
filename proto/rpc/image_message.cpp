#include "proto/rpc/image_message.h"

#include "core/base/error.h"
#include "proto/base/base64.h"

namespace stria {

Json FramesMessage(const FrameSet& frames, const std::vector<std::string>& cameras) {
  const FrameInfo& info = frames.info;
  Json message = {{"type", "frames"}, {"frame", info.frame}, {"time_s", info.time_s}, {"laser", info.laser}};
  if (info.servo_us) message["servo_us"] = *info.servo_us;
  if (info.shift_mm) message["shift_mm"] = {info.shift_mm->x(), info.shift_mm->y(), info.shift_mm->z()};
  message["shift_sigma_mm"] = info.shift_sigma_mm;
  for (std::size_t camera = 0; camera < cameras.size(); ++camera) {
    const ImageView& image = frames.images[camera];
    Json& entry = message["images"][cameras[camera]];
    if (image.empty()) continue;
    std::string pixels;
    for (int y = 0; y < image.height; ++y) {
      pixels.append(reinterpret_cast<const char*>(image.row(y)),
                    static_cast<std::size_t>(image.width) * image.channels);
    }
    entry = {{"width", image.width}, {"height", image.height}, {"channels", image.channels}};
    entry["pixels"] = ToBase64(pixels);
  }
  return message;
}

ReceivedFrames ParseFramesMessage(const Json& message) {
  ReceivedFrames frames;
  frames.info.frame = message.at("frame");
  frames.info.time_s = message.at("time_s");
  frames.info.laser = message.at("laser");
  frames.info.shift_sigma_mm = message.at("shift_sigma_mm");
  if (message.contains("servo_us")) frames.info.servo_us = message["servo_us"].get<double>();
  if (const auto shift = message.find("shift_mm"); shift != message.end()) {
    frames.info.shift_mm = Vec3(shift->at(0).get<double>(), shift->at(1).get<double>(), shift->at(2).get<double>());
  }
  for (const auto& entry : message.at("images").items()) {
    frames.cameras.push_back(entry.key());
    Image& image = frames.images.emplace_back();
    const Json& sent = entry.value();
    if (sent.is_null()) continue;
    const std::string pixels = FromBase64(sent.at("pixels").get_ref<const std::string&>());
    image.Reshape(sent.at("width"), sent.at("height"), sent.at("channels"));
    if (std::ssize(pixels) != image.stride() * image.height()) throw Error("{}: the image is cut short", entry.key());
    std::ranges::copy(pixels, image.row(0));
  }
  return frames;
}

}  // namespace stria
