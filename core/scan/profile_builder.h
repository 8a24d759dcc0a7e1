#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/scan/inflections.h"

namespace stria {

// Triangulates every camera's stripe against the laser's plane, rejects reflections, and merges what is left.
class ProfileBuilder {
 public:
  explicit ProfileBuilder(const std::vector<PosedCamera>& cameras) : cameras_(cameras) {}

  // Fills the points and inflections of a profile that has its info and plane. `axis` says where the laser is. Where
  // the plane is only one of many through a line of matches, `only_near` is that line.
  void Build(std::span<const Stripe> stripes, std::span<const Rays> rays, const std::optional<Line>& axis,
             const std::optional<Line>& only_near, Profile& profile);
  // The one point of a laser spot.
  void BuildSpot(std::span<const Stripe> stripes, Profile& profile) const;

  // What a pixel covered in the last profile, and how many times that a point moved for each pixel across the stripe.
  [[nodiscard]] double pixel_mm() const { return fan_.pixel_mm; }
  [[nodiscard]] double gain() const { return gain_; }

 private:
  void Place(std::span<const Stripe> stripes, std::span<const Rays> rays, const Plane& plane);
  void FanOut(const Plane& plane, const std::optional<Line>& axis);
  void Judge(bool confirmed_only, bool scenery_moves);
  void Emit(std::vector<ScanPoint>& points) const;

  const std::vector<PosedCamera>& cameras_;
  std::vector<FanPoint> placed_;
  std::vector<float> slopes_;
  std::vector<ChainFate> fates_;
  Fan fan_;
  double gain_ = 1.0;
  bool is_stereo_ = false;  // Whether cameras confirm each other anywhere in this frame.
  InflectionMerger merger_;
};

}  // namespace stria
