#pragma once

#include <memory>
#include <string>

#include "drivers/sim/sim_station.h"

namespace stria {

// Starts this program again in a network of its own, where nothing but loopback exists, unless it is there already.
// Returns false if the system allows no such network. Call it before any work that should not be done twice.
bool EnterPrivateNetwork();
bool InPrivateNetwork();

// Aravis's fake camera, looking at a simulated station and speaking real GVCP and GVSP. It starts with gamma on.
// Destroying it unplugs it.
class GigeCamera {
 public:
  // `camera` is the index of one of the station's first two. Throws Error outside a private network.
  GigeCamera(const std::shared_ptr<SimStation>& station, int camera);
  ~GigeCamera();

  [[nodiscard]] static std::string Address(int camera) { return "127.0.0." + std::to_string(camera + 2); }
  [[nodiscard]] static std::string Serial(int camera) { return "GV0" + std::to_string(camera + 1); }

  void LosePackets(double share);

 private:
  struct Fake;
  std::unique_ptr<Fake> fake_;
};

}  // namespace stria
