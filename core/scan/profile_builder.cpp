#include "core/scan/profile_builder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/base/units.h"
#include "core/geometry/rig.h"

namespace stria {
namespace {

constexpr float kFlattestView = 0.05F;  // The sine of the angle between a ray and the plane.
constexpr float kRaySpacingPx = 1.1F;
constexpr float kSameSurfacePx = 1.3F;  // Across the stripe.
constexpr float kMostRays = 40'000.0F;

// The width of the stripe where it falls squarely: that of the narrowest long chain.
float UsualWidth(const Stripe& stripe) {
  float usual_px = std::numeric_limits<float>::max();
  for (const StripeChain& chain : stripe.chains) {
    const std::uint32_t count = chain.end - chain.begin;
    if (8 * stripe.chains.size() * count < stripe.samples.size()) continue;
    float sum_px = 0.0F;
    for (std::uint32_t i = 1; i < 8; ++i) sum_px += stripe.samples[chain.begin + i * count / 8].width_px;
    usual_px = std::min(usual_px, std::max(0.8F, sum_px / 7.0F));
  }
  return usual_px;
}

}  // namespace

void ProfileBuilder::Place(std::span<const Stripe> stripes, std::span<const Rays> rays, const Plane& plane) {
  placed_.clear();
  fates_.clear();
  fan_.pixel_mm = std::numeric_limits<float>::max();
  const Vec3f normal = plane.normal.cast<float>();
  float gains = 0.0F;
  for (std::uint32_t index = 0; index < cameras_.size(); ++index) {
    const Stripe& stripe = stripes[index];
    const Vec3f centre = cameras_[index].centre.cast<float>();
    const auto standoff_mm = static_cast<float>(-plane.Distance(cameras_[index].centre));
    const auto radians_per_px = static_cast<float>(1.0 / FocalPx(cameras_[index]));
    const float per_wide_px = 1.0F / (1.6F * UsualWidth(stripe));
    const std::size_t before = placed_.size();
    float ranges_mm = 0.0F;
    for (const StripeChain& chain : stripe.chains) {
      ChainFate fate;
      fate.is_narrow = chain.is_narrow;
      for (std::uint32_t i = chain.begin; i < chain.end; ++i) {
        const Vec3f& ray = rays[index][i];
        const float gain = 1.0F / normal.dot(ray);
        const float range_mm = standoff_mm * gain;
        if (!(range_mm > 0.0F && std::abs(gain) < 1.0F / kFlattestView)) continue;
        // A stripe that grazes a surface is smeared, and its centre is biased.
        const float smear = Square(std::max(1.0F, stripe.samples[i].width_px * per_wide_px));
        const float sigma_mm = std::sqrt(Square(chain.noise_px * smear) + Square(stripe.samples[i].doubt_px)) *
                               radians_per_px * range_mm * std::abs(gain);
        placed_.push_back({centre + range_mm * ray, sigma_mm, 0.0F, static_cast<std::uint32_t>(fates_.size()), index});
        ++fate.sightings;
        fate.energy += stripe.samples[i].energy;
        ranges_mm += range_mm;
        gains += std::abs(gain);
      }
      fate.energy /= static_cast<float>(std::max(1, fate.sightings));
      fates_.push_back(fate);
    }
    if (placed_.size() == before) continue;
    fan_.pixel_mm = std::min(fan_.pixel_mm, radians_per_px * ranges_mm / static_cast<float>(placed_.size() - before));
  }
  gain_ = gains / static_cast<float>(std::max<std::size_t>(1, placed_.size()));
  fan_.same_mm = kSameSurfacePx * fan_.pixel_mm * std::max(2.0F, static_cast<float>(gain_));
}

void ProfileBuilder::FanOut(const Plane& plane, const std::optional<Line>& axis) {
  Vec3 middle = Vec3::Zero();
  for (std::size_t i = 0; i < 16; ++i)
    middle += placed_[(2 * i + 1) * placed_.size() / 32].position_mm.cast<double>() / 16.0;
  Vec3 viewpoint = Vec3::Zero();
  for (const PosedCamera& camera : cameras_) viewpoint += camera.centre / static_cast<double>(cameras_.size());
  const double range_mm = (cameras_[0].centre - middle).norm();
  Vec3 up = viewpoint - plane.Distance(viewpoint) * plane.normal - middle;
  if (axis && (axis->Nearest(viewpoint) - middle).dot(up) > 0.0) up = axis->Nearest(viewpoint) - middle;
  if (up.norm() < 1e-6) up = plane.normal.unitOrthogonal();
  up = up.normalized() * std::clamp(up.norm(), range_mm, 4.0 * range_mm);
  fan_.source = (middle + up).cast<float>();
  fan_.down = -up.normalized().cast<float>();
  fan_.sideways = plane.normal.cast<float>().cross(fan_.down);
  // Profiles run the same way whichever way their planes face.
  if (fan_.sideways.dot(Vec3f(1.0F, 0.6F, 0.3F)) < 0.0F) fan_.sideways = -fan_.sideways;

  slopes_.resize(placed_.size());
  const auto least_depth_mm = static_cast<float>(0.1 * up.norm());
  float least = std::numeric_limits<float>::max();
  float most = -least;
  for (std::size_t i = 0; i < placed_.size(); ++i) {
    placed_[i].depth_mm = std::max(least_depth_mm, fan_.Depth(placed_[i].position_mm));
    slopes_[i] = std::clamp(fan_.sideways.dot(placed_[i].position_mm - fan_.source) / placed_[i].depth_mm, -4.0F, 4.0F);
    least = std::min(least, slopes_[i]);
    most = std::max(most, slopes_[i]);
  }
  fan_.first_slope = least;
  fan_.rays_per_slope =
      std::min(static_cast<float>(up.norm()) / (kRaySpacingPx * fan_.pixel_mm), kMostRays / (most - least + 1e-6F));
  const auto ray_of = [&](float slope) { return static_cast<std::size_t>((slope - least) * fan_.rays_per_slope); };

  // A counting sort by ray.
  fan_.starts.assign(ray_of(most) + 3, 0);
  for (const float slope : slopes_) ++fan_.starts[ray_of(slope) + 2];
  std::partial_sum(fan_.starts.begin(), fan_.starts.end(), fan_.starts.begin());
  fan_.sightings.resize(placed_.size());
  for (std::size_t i = 0; i < placed_.size(); ++i) fan_.sightings[fan_.starts[ray_of(slopes_[i]) + 1]++] = placed_[i];
  fan_.starts.pop_back();
  for (int ray = 0; ray < fan_.rays(); ++ray) {
    const auto begin = fan_.sightings.begin() + fan_.starts[ray];
    const auto end = fan_.sightings.begin() + fan_.starts[ray + 1];
    const auto [near, far] = std::ranges::minmax_element(begin, end, {}, &FanPoint::depth_mm);
    if (begin != end && far->depth_mm - near->depth_mm > fan_.same_mm)
      std::ranges::sort(begin, end, {}, &FanPoint::depth_mm);
  }
}

void ProfileBuilder::Judge(bool confirmed_only, bool scenery_moves) {
  const float same_mm = fan_.same_mm;
  // Calls `visit` with each sighting and the others on its ray.
  const auto for_each = [&](auto visit) {
    for (int ray = 0; ray < fan_.rays(); ++ray) {
      const std::span<const FanPoint> on_ray = fan_.On(ray);
      for (const FanPoint& sighting : on_ray) visit(sighting, on_ray, fates_[sighting.chain]);
    }
  };
  for_each([&](const FanPoint& sighting, std::span<const FanPoint> others, ChainFate& fate) {
    fate.confirmed += std::ranges::any_of(others, [&](const FanPoint& other) {
      return other.camera != sighting.camera && std::abs(other.depth_mm - sighting.depth_mm) < same_mm;
    });
  });
  for_each([&](const FanPoint& sighting, std::span<const FanPoint> others, ChainFate& fate) {
    fate.contradicted += std::ranges::any_of(others, [&](const FanPoint& other) {
      if (std::abs(other.depth_mm - sighting.depth_mm) <= same_mm || other.chain == sighting.chain) return false;
      const ChainFate& rival = fates_[other.chain];
      return fate.is_confirmed() ? rival.is_confirmed() && rival.energy > 3.0F * fate.energy
                                 : rival.is_confirmed() || rival.energy > fate.energy;
    });
  });
  // A surface that one camera sees foreshortened faces another. A narrow stripe that no other sees is a sliced one.
  is_stereo_ = std::ranges::any_of(fates_, &ChainFate::is_confirmed);
  // Where much of the light is shown to be moving scenery, so may be the rest that no other camera confirms.
  int clutter = 0;
  for (const ChainFate& fate : fates_) clutter += 4 * fate.contradicted - fate.confirmed;
  const bool cluttered = scenery_moves && clutter > 0;
  for (ChainFate& fate : fates_) {
    const bool doubtful = confirmed_only || (is_stereo_ && (fate.is_narrow || cluttered));
    fate.accepted = (fate.is_confirmed() || !doubtful) && 5 * fate.contradicted < 3 * fate.sightings;
  }
}

// Where cameras put one ray's light a little apart, it is no reflection: the stripe is sliced or partly hidden there.
// Neither place is then to be trusted, unless one is far surer than the other.
void ProfileBuilder::Emit(std::vector<ScanPoint>& points) const {
  constexpr float kNearlySame = 5.0F;  // These three are in units of Fan::same_mm.
  constexpr float kAloneDoubt = 0.11F;
  constexpr float kMostDoubt = 0.33F;
  const auto seen_by_another = [&](int ray, const FanPoint& sighting) {
    return std::ranges::any_of(fan_.On(ray), [&](const FanPoint& other) {
      return other.camera != sighting.camera && std::abs(other.depth_mm - sighting.depth_mm) < fan_.same_mm;
    });
  };
  struct Cluster {
    ScanPoint point;
    float depth_mm = 0.0F;
    std::uint32_t cameras = 0;  // A bit for each.
    bool disputed = false;
  };
  for (int ray = 0; ray < fan_.rays(); ++ray) {
    const std::span<const FanPoint> on_ray = fan_.On(ray);
    Cluster held;
    for (std::size_t i = 0; i < on_ray.size();) {
      const FanPoint& first = on_ray[i];
      Cluster next{{Vec3f::Zero()}, first.depth_mm};
      float total = 0.0F;
      float least_mm = first.depth_mm;
      float most_mm = first.depth_mm;

      for (; i < on_ray.size() && on_ray[i].depth_mm - first.depth_mm <= fan_.same_mm; ++i) {
        if (!fates_[on_ray[i].chain].accepted) continue;
        const float weight = 1.0F / Square(on_ray[i].sigma_mm);
        next.point.position_mm += weight * (on_ray[i].position_mm - first.position_mm);
        next.cameras |= 1U << on_ray[i].camera;
        total += weight;
        least_mm = std::min(least_mm, on_ray[i].depth_mm);
        most_mm = std::max(most_mm, on_ray[i].depth_mm);
      }
      if (total == 0.0F) continue;
      next.point = {first.position_mm + next.point.position_mm / total, 1.0F / std::sqrt(total)};
      // Cameras that disagree are biased, and one alone beside whatever hides the other often is.
      float& sigma_mm = next.point.sigma_mm;
      if (!std::has_single_bit(next.cameras)) {
        sigma_mm = std::max(sigma_mm, 0.3F * (most_mm - least_mm) - sigma_mm);
      } else if (is_stereo_ && !seen_by_another(ray - 1, first) && !seen_by_another(ray + 1, first)) {
        sigma_mm += kAloneDoubt * fan_.same_mm;
      }
      next.disputed = sigma_mm > kMostDoubt * fan_.same_mm;
      if (held.cameras != 0 && (held.cameras & next.cameras) == 0 &&
          next.depth_mm - held.depth_mm < kNearlySame * fan_.same_mm) {
        held.disputed |= 3.0F * held.point.sigma_mm > next.point.sigma_mm;
        next.disputed |= 3.0F * next.point.sigma_mm > held.point.sigma_mm;
      }
      // Light that falls on one surface leaves only a sliver for another. Two cameras outweigh one, and else the surer.
      if (const bool held_alone = std::has_single_bit(held.cameras), next_alone = std::has_single_bit(next.cameras);
          is_stereo_ && held.cameras != 0 && (held_alone || next_alone)) {
        const bool held_loses = held_alone != next_alone ? held_alone : held.point.sigma_mm > next.point.sigma_mm;
        (held_loses ? held : next).disputed = true;
      }
      if (held.cameras != 0 && !held.disputed) points.push_back(held.point);
      held = next;
    }
    if (held.cameras != 0 && !held.disputed) points.push_back(held.point);
  }
}

void ProfileBuilder::Build(std::span<const Stripe> stripes, std::span<const Rays> rays, const std::optional<Line>& axis,
                           const std::optional<Line>& only_near, Profile& profile) {
  profile.points.clear();
  profile.inflections.clear();
  Place(stripes, rays, *profile.plane);
  if (placed_.empty()) return;
  FanOut(*profile.plane, axis);
  Judge(only_near.has_value(), profile.info.shift_mm && std::ranges::any_of(stripes, &Stripe::is_lit_room));
  Emit(profile.points);
  merger_.Merge(cameras_, stripes, rays, *profile.plane, fan_, fates_, profile.inflections);
  if (only_near) {
    const auto is_far = [&](const Vec3& at) { return (only_near->Nearest(at) - at).norm() > 4.0 * fan_.same_mm; };
    std::erase_if(profile.points, [&](const ScanPoint& point) { return is_far(point.position_mm.cast<double>()); });
    std::erase_if(profile.inflections, [&](const Inflection& inflection) { return is_far(inflection.position_mm); });
  }
  if (const auto& shift_mm = profile.info.shift_mm) {
    for (ScanPoint& point : profile.points) point.position_mm -= shift_mm->cast<float>();
    for (Inflection& inflection : profile.inflections) inflection.position_mm -= *shift_mm;
  }
}

void ProfileBuilder::BuildSpot(std::span<const Stripe> stripes, Profile& profile) const {
  constexpr double kSpotSigmaPx = 0.07;
  constexpr double kMostMissPx = 2.0;
  std::array<Line, kMaxCameras> rays;
  std::size_t count = 0;
  double pixel_rad = 0.0;
  for (std::size_t index = 0; index < cameras_.size(); ++index) {
    if (const auto& spot = stripes[index].spot) {
      rays[count++] = cameras_[index].Ray({spot->x, spot->y});
      pixel_rad = std::max(pixel_rad, 1.0 / FocalPx(cameras_[index]));
    }
  }
  const std::optional<Vec3> point = count < 2 ? std::nullopt : Triangulate(std::span(rays).first(count));
  if (!point) return;
  const double pixel_mm = pixel_rad * (*point - rays[0].origin).dot(rays[0].direction);
  for (const Line& ray : std::span(rays).first(count)) {
    if ((ray.Nearest(*point) - *point).norm() > kMostMissPx * pixel_mm) return;
  }
  const double sigma_mm = kSpotSigmaPx * pixel_mm * std::sqrt(2.0) / rays[0].direction.cross(rays[1].direction).norm();
  profile.points.push_back(
      {(*point - profile.info.shift_mm.value_or(Vec3::Zero())).cast<float>(), static_cast<float>(sigma_mm)});
}

}  // namespace stria
