#include "tests/drivers/emulators/iidc_camera.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

namespace stria {
namespace {

constexpr std::uint32_t kCommandBase = 0xf00000;
enum IidcOffset : std::uint32_t {
  kFormatInquiry = 0x100,
  kModeInquiry = 0x180,
  kRateInquiry = 0x200,
  kFormat7Pointer = 0x2e0,
  kFeatureInquiry = 0x404,
  kGammaInquiry = 0x518,
  kShutterInquiry = 0x51c,
  kGainInquiry = 0x520,
  kTriggerInquiry = 0x530,
  kCurrentRate = 0x600,
  kCurrentMode = 0x604,
  kCurrentFormat = 0x608,
  kIsoEnable = 0x614,
  kShutterPointer = 0x71c,
  kGainPointer = 0x720,
  kGamma = 0x818,
  kShutter = 0x81c,
  kGain = 0x820,
  kTrigger = 0x830,
  kAbsoluteShutter = 0x900,  // Least, most and value, as floats.
  kAbsoluteGain = 0x910,
  kMostSize = 0xa00,
  kUnitSize = 0xa04,
  kPosition = 0xa08,
  kSize = 0xa0c,
  kCoding = 0xa10,
  kCodingInquiry = 0xa14,
  kPixelCount = 0xa34,
  kTotalBytes = 0xa3c,
  kPacketLimits = 0xa40,
  kPacketBytes = 0xa44,
  kPacketsPerFrame = 0xa48,
  kUnitPosition = 0xa4c,
};

// IIDC numbers bits from the top.
constexpr std::uint32_t Bit(int number) { return 0x80000000U >> number; }
constexpr std::uint32_t Halves(std::uint32_t high, std::uint32_t low) { return high << 16 | low; }
constexpr std::uint32_t kAbsoluteBit = Bit(1);
constexpr std::uint32_t kOnBit = Bit(6);
constexpr std::uint32_t kAutomaticBit = Bit(7);
constexpr int kSensorPeriodUs = 33'333;

void AppendTextLeaf(std::vector<std::uint32_t>& rom, std::string text) {
  text.resize(16);
  rom.insert(rom.end(), {Halves(6, 0), 0, 0});
  for (std::size_t i = 0; i < text.size(); i += 4)
    rom.push_back(text[i] << 24 | text[i + 1] << 16 | text[i + 2] << 8 | text[i + 3]);
}

}  // namespace

IidcCamera::IidcCamera(std::uint64_t guid, bool industrial) : guid_(guid) {
  auto& r = registers_;
  const auto rates = [&](int mode) -> std::uint32_t& { return r[kRateInquiry + 4 * mode]; };
  r[kFormatInquiry] = Bit(0);
  r[kModeInquiry] = Bit(2) | Bit(3) | Bit(4) | Bit(5);  // YUV411, YUV422, RGB8 and MONO8.
  rates(2) = rates(5) = Bit(3) | Bit(4);                // 15 and 30 frames/s.
  rates(3) = rates(4) = Bit(3);
  r[kFeatureInquiry] = Bit(6) | Bit(7) | Bit(8);
  r[kGammaInquiry] = Bit(0) | Bit(4) | Bit(7) | 1;
  r[kGamma] = Bit(0) | kOnBit | 1;
  r[kShutterInquiry] = r[kGainInquiry] = Bit(0) | Bit(4) | Bit(6) | Bit(7) | 255;
  r[kShutter] = Bit(0) | kOnBit | kAutomaticBit | 80;  // In tenths of a millisecond.
  r[kGain] = Bit(0) | kOnBit | kAutomaticBit;          // In tenths of a decibel.
  r[kCurrentMode] = 2U << 29;
  r[kCurrentRate] = 3U << 29;
  if (!industrial) return;

  r[kFormatInquiry] |= Bit(7);
  r[kModeInquiry] |= Bit(6);  // MONO16.
  rates(3) = rates(4) = rates(6) = Bit(3) | Bit(4);
  r[kModeInquiry + 4 * 7] = Bit(0);
  r[kFormat7Pointer] = (kCommandBase + kMostSize) / 4;
  r[kMostSize] = r[kSize] = Halves(640, 480);
  r[kUnitSize] = Halves(8, 2);
  r[kUnitPosition] = Halves(2, 2);
  r[kCodingInquiry] = Bit(0) | Bit(9);  // MONO8 and RAW8.
  r[kPacketLimits] = Halves(8, 4096);
  r[kPacketBytes] = Halves(4096, 0);
  r[kGammaInquiry] |= Bit(5) | 4095;  // It can be switched off.
  r[kFeatureInquiry] |= Bit(12);
  r[kTriggerInquiry] = Bit(0) | Bit(4) | Bit(5) | Bit(8) | Bit(16);
  r[kTrigger] = Bit(0);
  r[kShutterInquiry] |= kAbsoluteBit;
  r[kGainInquiry] |= kAbsoluteBit;
  r[kShutterPointer] = (kCommandBase + kAbsoluteShutter) / 4;
  r[kGainPointer] = (kCommandBase + kAbsoluteGain) / 4;
  r[kAbsoluteShutter] = std::bit_cast<std::uint32_t>(1e-5F);
  r[kAbsoluteShutter + 4] = std::bit_cast<std::uint32_t>(0.03F);
  r[kAbsoluteGain + 4] = std::bit_cast<std::uint32_t>(24.0F);
}

std::vector<std::uint32_t> IidcCamera::Rom() const {
  // clang-format off
  std::vector<std::uint32_t> rom = {
      0x04040000, 0x31333934, 0x20ff6002, static_cast<std::uint32_t>(guid_ >> 32), static_cast<std::uint32_t>(guid_),
      Halves(2, 0), 0x03000814, 0xd1000001,              // The root directory: a vendor and one unit.
      Halves(3, 0), 0x1200a02d, 0x13000102, 0xd4000001,  // The unit: IIDC 1.3x.
      Halves(4, 0), 0x40000000 | kCommandBase / 4, 0x38000010, 0x81000002, 0x82000008};
  // clang-format on
  AppendTextLeaf(rom, "Stria");
  AppendTextLeaf(rom, Stored(kTrigger) != 0 ? "Industrial" : "Consumer");
  rom.resize(256);
  return rom;
}

std::uint32_t IidcCamera::Stored(std::uint32_t offset) const {
  const auto found = registers_.find(offset);
  return found == registers_.end() ? 0 : found->second;
}

std::uint32_t IidcCamera::Read(std::uint32_t address) const {
  if (address >= 0x400 && address < 0x800) return Rom()[(address - 0x400) / 4];
  const std::uint32_t offset = address - kCommandBase;
  const std::uint32_t pixels = (Stored(kSize) >> 16) * (Stored(kSize) & 0xffff);
  const std::uint32_t packet_bytes = std::max(Stored(kPacketBytes) >> 16, 1U);
  const std::uint32_t packets = (pixels + packet_bytes - 1) / packet_bytes;
  if (offset == kPixelCount) return pixels;
  if (offset == kPacketsPerFrame) return packets;
  if (offset == kTotalBytes) return packets * packet_bytes;
  return Stored(offset);
}

void IidcCamera::Write(std::uint32_t address, std::uint32_t value) { registers_[address - kCommandBase] = value; }

IidcCamera::Video IidcCamera::Format7() const {
  Video video;
  const auto half = [&](std::uint32_t offset, int shift) { return static_cast<int>(Stored(offset) >> shift & 0xffff); };
  video.box = {half(kPosition, 16), half(kPosition, 0), half(kSize, 16), half(kSize, 0)};
  video.format = Stored(kCoding) >> 24 == 9 ? PixelFormat::kBayerGrbg : PixelFormat::kMono8;
  video.transfer = std::chrono::microseconds(125 * Read(kCommandBase + kPacketsPerFrame));
  video.period = std::max(video.transfer, std::chrono::microseconds(kSensorPeriodUs));
  return video;
}

IidcCamera::Video IidcCamera::video() const {
  Video video;
  if (Stored(kCurrentFormat) >> 29 == 7) {
    video = Format7();
  } else {
    static constexpr std::array kFormats = {PixelFormat::kYuv411, PixelFormat::kYuv422, PixelFormat::kRgb8,
                                            PixelFormat::kMono8, PixelFormat::kMono16};
    video.box = {0, 0, 640, 480};
    video.format = kFormats.at((Stored(kCurrentMode) >> 29) - 2);
    video.period = std::chrono::microseconds(kSensorPeriodUs * (Stored(kCurrentRate) >> 29 == 4 ? 1 : 2));
    video.transfer = video.period * 9 / 10;
  }
  video.sending = (Stored(kIsoEnable) & Bit(0)) != 0;
  video.gamma = (Stored(kGamma) & kOnBit) != 0 && (Stored(kGamma) & 0xfff) != 0;
  video.triggered = (Stored(kTrigger) & kOnBit) != 0;
  const auto level = [&](std::uint32_t control, std::uint32_t absolute, double step, double in_the_dark) {
    if ((Stored(control) & kAutomaticBit) != 0) return in_the_dark;
    return (Stored(control) & kAbsoluteBit) != 0 ? std::bit_cast<float>(Stored(absolute + 8))
                                                 : step * (Stored(control) & 0xfff);
  };
  video.exposure = std::chrono::microseconds(std::lround(1e6 * level(kShutter, kAbsoluteShutter, 1e-4, 0.03)));
  video.gain_db = level(kGain, kAbsoluteGain, 0.1, 24.0);
  return video;
}

}  // namespace stria
