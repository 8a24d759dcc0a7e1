#include "drivers/factory/hardware_config.h"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/base/error.h"

namespace stria {
namespace {

constexpr int kLastMaestroChannel = 23;

std::pair<int, int> ReadPixelPair(const Yaml& node, int least) {
  (void)node.Numbers(2);
  const std::vector<Yaml> items = node.Items();
  return {items[0].Integer(least, kMaxImageSidePx), items[1].Integer(least, kMaxImageSidePx)};
}

CaptureOptions ReadCapture(const Yaml& node, std::vector<std::string_view>& keys) {
  keys.insert(keys.end(),
              {"size", "offset", "pixel_format", "frames_per_s", "trigger", "trigger_source", "latency_ms"});
  CaptureOptions capture;
  PixelBox& region = capture.region;
  if (const auto size = node.Find("size")) std::tie(region.width, region.height) = ReadPixelPair(*size, 4);
  if (const auto offset = node.Find("offset")) {
    if (region.empty()) offset->Fail("needs 'size' too");
    std::tie(region.x, region.y) = ReadPixelPair(*offset, 0);
  }
  if (const auto format = node.Find("pixel_format")) {
    capture.pixel_format = static_cast<PixelFormat>(format->Choice(kPixelFormatNames));
  }
  if (const auto rate = node.Find("frames_per_s")) capture.frames_per_s = rate->Number(1.0, 10'000.0);
  if (const auto trigger = node.Find("trigger")) {
    capture.trigger = static_cast<Trigger>(trigger->Choice({"none", "software", "hardware"}));
  }
  if (const auto source = node.Find("trigger_source"); source && capture.trigger != Trigger::kHardware) {
    source->Fail("needs 'trigger: hardware'");
  }
  if (const auto latency = node.Find("latency_ms")) {
    capture.latency = std::chrono::microseconds(std::lround(1e3 * latency->Number(0.0, 1000.0)));
  }
  return capture;
}

std::uint64_t ReadGuid(const Yaml& node) {
  std::string text = node.Text();
  if (text.starts_with("0x") || text.starts_with("0X")) text.erase(0, 2);
  std::uint64_t guid = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), guid, 16);
  if (error != std::errc() || end != text.data() + text.size()) {
    node.Fail("must be up to 16 hexadecimal digits, as `stria cameras` prints it");
  }
  return guid;
}

ServoLimits ReadLimits(const Yaml& node, ServoLimits limits) {
  if (const auto least = node.Find("min_us")) limits.min_us = least->Integer(400, 2600);
  if (const auto most = node.Find("max_us")) limits.max_us = most->Integer(400, 2600);
  if (limits.min_us >= limits.max_us) {
    node.Fail(fmt::format("min_us ({}) must be less than max_us ({})", limits.min_us, limits.max_us));
  }
  return limits;
}

}  // namespace

void AllowKeysWith(const Yaml& node, std::vector<std::string_view> keys, std::initializer_list<std::string_view> more) {
  keys.insert(keys.end(), more);
  node.AllowKeys(keys);
}

Dc1394Options ReadDc1394Options(const Yaml& node, std::vector<std::string_view> keys) {
  Dc1394Options options;
  options.capture = ReadCapture(node, keys);
  AllowKeysWith(node, keys, {"guid", "format7", "speed_mbit", "shutter", "gain", "gamma"});
  options.guid = ReadGuid(node["guid"]);
  if (const auto mode = node.Find("format7")) options.format7 = mode->Integer(0, 7);
  if (const auto offset = node.Find("offset"); offset && !options.format7) offset->Fail("needs 'format7'");
  if (const auto speed = node.Find("speed_mbit"))
    options.speed_mbit = 100 << speed->Choice({"100", "200", "400", "800"});
  if (options.capture.trigger == Trigger::kSoftware) node["trigger"].Fail("must be none or hardware with this driver");
  if (const auto source = node.Find("trigger_source")) options.trigger_source = source->Integer(0, 3);
  if (const auto gamma = node.Find("gamma")) options.gamma = gamma->Integer(0, 4095);
  if (const auto shutter = node.Find("shutter")) {
    if (node.Find("exposure_us")) shutter->Fail("sets the exposure, so remove 'exposure_us'");
    options.shutter = shutter->Integer(0, 4095);
  }
  if (const auto gain = node.Find("gain")) {
    if (node.Find("gain_db")) gain->Fail("sets the gain, so remove 'gain_db'");
    options.gain = gain->Integer(0, 4095);
  }
  return options;
}

AravisOptions ReadAravisOptions(const Yaml& node, std::vector<std::string_view> keys) {
  AravisOptions options;
  options.capture = ReadCapture(node, keys);
  AllowKeysWith(node, keys, {"address", "serial", "packet_bytes", "features"});
  if (const auto address = node.Find("address")) {
    options.address = address->Text();
    if (in_addr parsed{}; ::inet_pton(AF_INET, options.address.c_str(), &parsed) != 1) {
      address->Fail("must be a numeric IPv4 address, such as 192.168.10.21");
    }
  }
  if (const auto serial = node.Find("serial")) options.serial = serial->Text();
  if (options.address.empty() == options.serial.empty()) node.Fail("needs either 'address' or 'serial'");
  if (const auto source = node.Find("trigger_source")) options.trigger_source = source->Text();
  if (const auto packet = node.Find("packet_bytes")) options.packet_bytes = packet->Integer(576, 16'384);
  if (const auto features = node.Find("features")) {
    for (const auto& [name, value] : features->Entries()) options.features.emplace_back(name, value.Text());
  }
  return options;
}

PicOptions ReadPicOptions(const Yaml& node, std::vector<std::string_view> keys) {
  AllowKeysWith(node, std::move(keys), {"port", "min_us", "max_us", "pace_ms"});
  PicOptions options;
  options.port = node["port"].Text();
  options.limits = ReadLimits(node, options.limits);
  if (const auto pace = node.Find("pace_ms")) options.pace = std::chrono::milliseconds(pace->Integer(20, 50));
  return options;
}

MaestroOptions ReadMaestroOptions(const Yaml& node, std::vector<std::string_view> keys) {
  AllowKeysWith(node, std::move(keys),
                {"port", "min_us", "max_us", "baud", "device", "servo_channel", "laser_channels"});
  MaestroOptions options;
  options.port = node["port"].Text();
  options.limits = ReadLimits(node, options.limits);
  if (const auto baud = node.Find("baud")) options.baud = baud->Integer(2400, 115'200);
  if (const auto device = node.Find("device")) options.device = device->Integer(0, 127);
  if (const auto servo = node.Find("servo_channel")) options.servo_channel = servo->Integer(0, kLastMaestroChannel);
  if (const auto lasers = node.Find("laser_channels")) {
    options.laser_channels.clear();
    for (const Yaml& item : lasers->Items()) options.laser_channels.push_back(item.Integer(0, kLastMaestroChannel));
    if (options.laser_channels.empty() || options.laser_channels.size() > 2) lasers->Fail("must list one or two");
  }
  std::vector<int> channels = options.laser_channels;
  channels.push_back(options.servo_channel);
  std::ranges::sort(channels);
  if (std::ranges::adjacent_find(channels) != channels.end()) {
    node.Fail("servo_channel and laser_channels must all differ");
  }
  return options;
}

}  // namespace stria
