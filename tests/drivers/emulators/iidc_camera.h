#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <vector>

#include "drivers/device/pixel_format.h"

namespace stria {

// The registers of an IIDC 1.31 camera with a 640x480 sensor. A consumer camera has the standard modes of a Fire-i,
// and takes its shutter and gain only as register values. An industrial one adds more modes, Format 7, absolute
// values and a trigger input. Both start with gamma on.
class IidcCamera {
 public:
  IidcCamera(std::uint64_t guid, bool industrial);

  [[nodiscard]] std::vector<std::uint32_t> Rom() const;
  // Addresses count from the start of the node's register space.
  [[nodiscard]] std::uint32_t Read(std::uint32_t address) const;
  void Write(std::uint32_t address, std::uint32_t value);

  struct Video {
    bool sending = false;
    bool triggered = false;
    PixelBox box;
    PixelFormat format = PixelFormat::kMono8;
    std::chrono::microseconds period{0};
    std::chrono::microseconds transfer{0};
    std::chrono::microseconds exposure{0};
    double gain_db = 0.0;
    bool gamma = false;
  };
  [[nodiscard]] Video video() const;

 private:
  [[nodiscard]] std::uint32_t Stored(std::uint32_t offset) const;
  [[nodiscard]] Video Format7() const;

  std::uint64_t guid_;
  std::map<std::uint32_t, std::uint32_t> registers_;  // By offset from the command base.
};

}  // namespace stria
