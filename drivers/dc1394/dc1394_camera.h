#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "drivers/device/capture_options.h"

namespace stria {

struct Dc1394Options {
  std::uint64_t guid = 0;
  CaptureOptions capture;      // The default region is 640x480, or all of the sensor in Format 7.
  std::optional<int> format7;  // Its mode, 0 to 7. Without it the size and pixel format pick a standard mode.
  int speed_mbit = 400;
  int trigger_source = 0;
  // Register values, for cameras that do not take seconds and decibels.
  std::optional<int> shutter;
  std::optional<int> gain;
  std::optional<int> gamma;  // The register value for a gamma of 1, where the camera does not say.
};

// An IIDC camera on IEEE 1394. Throws Error.
std::unique_ptr<Camera> OpenDc1394Camera(const Dc1394Options& options);

// Disturbs no camera that is in use.
std::vector<FoundCamera> FindDc1394Cameras();

}  // namespace stria
