#include "core/stripe/chain.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "core/stripe/ends.h"
#include "core/stripe/section_reader.h"

namespace stria {
namespace {

constexpr float kCornerSigmaPx = 0.5F;

constexpr int kEndTrack = 9;  // Half of the samples that give the direction in which a stripe ends.

// The noise of a centre, from differences two samples apart, since speckle is shared between neighbours.
float CentreNoise(std::span<const StripeSample> samples) {
  constexpr float kPriorPx = 0.2F;
  constexpr float kBendPx = 1.5F;  // A larger difference is shape.
  float sum = 2.0F * kPriorPx;
  int count = 2;
  for (std::size_t i = 2; i + 2 < samples.size(); i += 2) {
    const float bulge = std::abs(Across(samples[i - 2]) - 2.0F * Across(samples[i]) + Across(samples[i + 2]));
    sum += bulge < kBendPx ? bulge : 0.0F;
    count += bulge < kBendPx ? 1 : 0;
  }
  return sum / static_cast<float>(count) * (1.2533F / 2.4495F);
}

// The centroid of a dot, weighted by what each section holds above a floor that the trace always reaches.
void OfferSpot(const LaserSignal& signal, std::span<const StripeSample> samples, Stripe& stripe) {
  StripeSample spot = *std::ranges::max_element(samples, {}, &StripeSample::energy);
  if (spot.width_px < 0.5F || spot.energy < 8.0F * signal.seed_level()) return;
  if (stripe.spot && stripe.spot->energy > spot.energy) return;
  const float floor = std::max(samples.front().energy, samples.back().energy);
  double total = 0.0;
  double x = 0.0;
  double y = 0.0;
  for (const StripeSample& sample : samples) {
    const double weight = std::max(0.0F, sample.energy - floor);
    total += weight;
    x += weight * sample.x;
    y += weight * sample.y;
  }
  if (total <= 0.0) return;
  spot.x = static_cast<float>(x / total);
  spot.y = static_cast<float>(y / total);
  stripe.spot = spot;
}

// Adds one chain, smoothed by [1 4 6 4 1], and with its widths made square to the stripe.
void AddSmoothed(std::span<const StripeSample> raw, float noise_px, Stripe& stripe) {
  const auto begin = static_cast<std::uint32_t>(stripe.samples.size());
  stripe.samples.insert(stripe.samples.end(), raw.begin(), raw.end());
  StripeSample* smooth = stripe.samples.data() + begin;
  const int count = static_cast<int>(raw.size());
  float squareness = 1.0F;
  for (int i = 1; i < count - 1; ++i) {
    const int far = i > 1 && i < count - 2 ? 2 : 1;
    const auto at = [&](int step) { return Eigen::Vector2f(raw[i + step].x, raw[i + step].y); };
    const Eigen::Vector2f middle = 2.0F * at(0);
    const Eigen::Vector2f centre = at(0) + 0.25F * (at(-1) + at(1) - middle) + 0.0625F * (at(-far) + at(far) - middle);
    smooth[i].x = centre.x();
    smooth[i].y = centre.y();
    if (i % 4 == 1 || raw[i].along_row != raw[i - 1].along_row) {
      const Eigen::Vector2f run = at(far) - at(-far);
      squareness = std::abs(raw[i].along_row ? run.y() : run.x()) / std::sqrt(run.squaredNorm() + 1e-6F);
    }
    smooth[i].width_px *= squareness;
  }
  constexpr float kSmoothedNoise = 0.6F;
  stripe.chains.push_back({begin, static_cast<std::uint32_t>(stripe.samples.size()), false, kSmoothedNoise * noise_px});
}

// The way that a stripe runs at one end, from the `room` samples there that no corner interrupts.
Track EndTrack(std::span<const StripeSample> samples, bool at_begin, int room, float noise_px) {
  const int count = static_cast<int>(samples.size());
  const auto fit = [&](int from, int to) {
    return at_begin ? Track(samples, from, to) : Track(samples, count - to, count - from);
  };
  const int half = std::min(kEndTrack, room / 2);
  if (half < 4) return fit(0, std::max(2, room));
  Track near = fit(0, half);
  const Track far = fit(half, 2 * half);
  const auto length = static_cast<float>(half);
  const float turn = std::hypot(near.dx - far.dx, near.dy - far.dy);
  if (turn < 4.0F * noise_px * std::sqrt(24.0F / (length * length * length))) return fit(0, 2 * half);
  near.bow_x = 0.5F * (near.dx - far.dx) / (near.middle - far.middle);
  near.bow_y = 0.5F * (near.dy - far.dy) / (near.middle - far.middle);
  near.x -= near.bow_x * (length * length - 1.0F) / 12.0F;
  near.y -= near.bow_y * (length * length - 1.0F) / 12.0F;
  return near;
}

}  // namespace

void ChainBuilder::Add(const LaserSignal& signal, const Trace& trace, std::span<StripeSample> samples, Stripe& stripe) {
  const int count = static_cast<int>(samples.size());
  if (count < 3) return;
  // Where it joins other light, the sections hold both.
  const float width_px = samples[count / 2].width_px;
  const auto locate = [&](TraceStop stop, bool at_begin) {
    if (stop == TraceStop::kFaded) return LocateEnd(signal, samples, at_begin);
    return stop != TraceStop::kJoined ? FadedEnd{} : FadedEnd{0.0F, static_cast<int>(2.0F * width_px + 1.0F)};
  };
  const FadedEnd head = locate(trace.begin, true);
  const FadedEnd tail = locate(trace.end, false);
  const int sound_begin = head.blurred;
  const int sound_end = count - tail.blurred;
  const float length = static_cast<float>(count - 1) - head.inset - tail.inset;
  if (sound_end - sound_begin < 2 || length < ShortestChain(width_px)) {
    if (trace.begin != TraceStop::kBorder && trace.end != TraceStop::kBorder) OfferSpot(signal, samples, stripe);
    return;
  }

  const auto sound = samples.subspan(sound_begin, sound_end - sound_begin);
  const int sound_count = static_cast<int>(sound.size());
  const float noise_px = CentreNoise(sound);
  FindCorners(sound, noise_px, corners_);
  const auto add_inflection = [&](const Track& track, float index, InflectionKind kind, bool at_begin, float sigma_px) {
    const auto chain = static_cast<std::uint32_t>(stripe.chains.size());
    stripe.inflections.push_back({track.X(index), track.Y(index), kind, chain, sigma_px, at_begin});
  };
  const auto add_end = [&](const Track& track, float index, TraceStop stop, bool at_begin) {
    if (stop == TraceStop::kBorder) return;
    add_inflection(track, index, stop == TraceStop::kJoined ? InflectionKind::kBranch : InflectionKind::kEnd, at_begin,
                   (at_begin ? head : tail).sigma_px);
  };
  // Indices count from the first sound sample. Those that blur has mixed are put back on their own side's track.
  StripeSample* const origin = sound.data();
  const auto straighten = [&](const Track& track, int begin, int end) {
    for (int i = begin; i < end; ++i) track.MoveOnto(origin[i], i);
  };
  const int first_corner =
      corners_.empty() ? sound_count : static_cast<int>(corners_.front().index) + 1 - corners_.front().blur;
  const int last_corner = corners_.empty() ? 0 : static_cast<int>(corners_.back().index) + 1 + corners_.back().blur;
  const Track head_track = EndTrack(sound, true, first_corner, noise_px);
  const Track tail_track = EndTrack(sound, false, sound_count - last_corner, noise_px);

  const float head_index = head.inset - static_cast<float>(sound_begin);
  int begin = std::max(-sound_begin, static_cast<int>(std::ceil(head_index)));
  straighten(head_track, begin, 0);
  add_end(head_track, head_index, trace.begin, true);
  for (const Corner& corner : corners_) {
    const int at = std::max(begin + 1, static_cast<int>(corner.index) + 1);
    straighten(corner.before, std::max(begin, at - corner.blur), at);
    add_inflection(corner.before, corner.index, corner.is_step ? InflectionKind::kJump : InflectionKind::kBend, false,
                   kCornerSigmaPx);
    AddSmoothed({origin + begin, origin + at}, noise_px, stripe);
    straighten(corner.after, at, std::min(sound_count, at + corner.blur));
    if (corner.is_step) add_inflection(corner.after, corner.index, InflectionKind::kJump, true, kCornerSigmaPx);
    begin = at;
  }
  const float tail_index = static_cast<float>(count - 1 - sound_begin) - tail.inset;
  const int end = std::min(count - sound_begin, static_cast<int>(std::floor(tail_index)) + 1);
  straighten(tail_track, sound_count, end);
  add_end(tail_track, tail_index, trace.end, false);
  AddSmoothed({origin + begin, origin + end}, noise_px, stripe);
}

}  // namespace stria
