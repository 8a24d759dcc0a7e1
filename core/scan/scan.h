#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/geometry/frame_set.h"
#include "core/geometry/rig.h"
#include "core/stripe/stripe.h"

namespace stria {

// A lit point of the surface, in the world with any conveyor shift taken off.
struct ScanPoint {
  Eigen::Vector3f position_mm;
  float sigma_mm = 0.0F;  // Its standard uncertainty.
};

struct Inflection {
  Vec3 position_mm = Vec3::Zero();
  InflectionKind kind = InflectionKind::kEnd;
  // False where the stripe stops only because a shadow, an occlusion or the image's border stops it.
  bool on_edge = false;
  double sigma_mm = 0.0;
  std::optional<double> gap_mm;  // How far the first two cameras that saw it miss each other, along ray₀ × ray₁.
};

// What the laser lit in one frame set.
struct Profile {
  FrameInfo info;
  std::optional<Plane> plane;     // The sheet of light, in the world. Without it there are no points, bar a spot.
  std::vector<ScanPoint> points;  // In order along the stripe.
  std::vector<Inflection> inflections;
};

// Where a profile's plane cut the part, in the frame of its points.
inline Plane SheetOnPart(const Profile& profile) {
  const Plane& plane = *profile.plane;
  return {plane.normal, plane.offset_mm - plane.normal.dot(profile.info.shift_mm.value_or(Vec3::Zero()))};
}

// How one camera did over a scan.
struct CameraHealth {
  std::string name;
  int frames_with_stripe = 0;
  double stripe_brightness = 0.0;  // The median height of the stripe above the background, in grey levels.
  double stripe_width_px = 0.0;    // Its median standard deviation.
  double saturated_fraction = 0.0;
  bool failed = false;  // It went dark or missing while others saw the stripe.
};

// A whole sweep or conveyor pass, final.
struct Scan {
  std::vector<Profile> profiles;  // One for each laser-on frame set, in order.
  std::optional<Line> axis;       // Of the sweep, as learnt from this scan.
  std::optional<Plane> plate;     // As learnt from this scan.
  std::vector<CameraHealth> cameras;
  double pixel_mm = 0.0;  // What a pixel covers on the part.
  double bias_mm = 0.0;   // The standard uncertainty of a surface's height that more points do not average away.
  bool degraded = false;  // Some of it rests on one camera where the rig has more.
  RigAccuracy accuracy;   // Of the rig that took it.
  std::string problem;    // If not empty, why nothing may be measured from it.
};

}  // namespace stria
