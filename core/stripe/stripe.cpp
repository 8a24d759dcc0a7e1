#include "core/stripe/stripe.h"

#include <algorithm>
#include <cmath>

#include "core/stripe/chain.h"
#include "core/stripe/search.h"
#include "core/stripe/slices.h"

namespace stria {
namespace {

ImageView Crop(ImageView image, const PixelBox& box) {
  if (image.empty() || box.empty()) return image;
  image.data = image.row(box.y) + std::ptrdiff_t{box.x} * image.channels;
  image.width = box.width;
  image.height = box.height;
  return image;
}

// Noise, compression and glare leave scraps that are faint beside the real stripe, and either many or near the
// threshold.
void DropClutter(const LaserSignal& signal, std::span<const StripeSample> raw, std::vector<Trace>& traces) {
  constexpr std::size_t kLongTrace = 80;
  const bool crowded = traces.size() > 40;
  float squares = 0.0F;
  float cubes = 0.0F;
  for (std::size_t i = 0; i < raw.size(); i += 1 + raw.size() / 128) {
    squares += raw[i].energy * raw[i].energy;
    cubes += raw[i].energy * raw[i].energy * raw[i].energy;
  }
  std::erase_if(traces, [&](const Trace& trace) {
    if (trace.count > kLongTrace) return false;
    float energy = 0.0F;
    float width_px = 0.0F;
    for (const StripeSample& sample : raw.subspan(trace.first, trace.count)) {
      energy += sample.energy;
      width_px += sample.width_px;
    }
    const float height = energy / (2.5F * width_px + 1e-3F);
    return (crowded || height < 2.5F * signal.seed_level()) &&
           energy * squares < 0.25F * cubes * static_cast<float>(trace.count);
  });
}

// A trace that stopped at another's flank is a branch. One that stopped at just one end has turned a corner.
void NameJunctions(Stripe& stripe) {
  for (StripeInflection& junction : stripe.inflections) {
    if (junction.kind != InflectionKind::kBranch) continue;
    const StripeChain& chain = stripe.chains[junction.chain];
    const float reach_px = 4.0F * stripe.samples[(chain.begin + chain.end) / 2].width_px + 2.0F;
    const auto meets = [&](const StripeInflection& other) {
      const bool open = other.kind == InflectionKind::kEnd || other.kind == InflectionKind::kBranch;
      return open && other.chain != junction.chain && std::hypot(other.x - junction.x, other.y - junction.y) < reach_px;
    };
    if (std::ranges::count_if(stripe.inflections, meets) != 1) continue;
    std::ranges::find_if(stripe.inflections, meets)->kind = InflectionKind::kJump;
    junction.kind = InflectionKind::kJump;
  }
}

}  // namespace

std::string_view Name(InflectionKind kind) {
  constexpr std::string_view kNames[] = {"end", "jump", "bend", "branch"};
  return kNames[static_cast<int>(kind)];
}

struct StripeFinder::Work {
  // False if it stopped at more traces than a laser makes.
  bool TraceAll(const LaserSignal& signal) {
    const auto most_traces = static_cast<std::size_t>(std::max(signal.image.width, signal.image.height) / 6 + 50);
    tracer.Reset(signal);
    raw.clear();
    traces.clear();
    for (int round = 0; search.Round(round, signal, raw, seeds); ++round) {
      for (Seed& seed : seeds) {
        while (const std::optional<Trace> trace = tracer.Next(seed, raw)) {
          trace->count < 3 ? raw.resize(trace->first) : traces.push_back(*trace);
          if (traces.size() > most_traces) return false;
        }
      }
    }
    return true;
  }

  SignalMaker signals;
  SeedSearch search;
  std::vector<Seed> seeds;
  StripeTracer tracer;
  std::vector<StripeSample> raw;
  std::vector<Trace> traces;
  SliceCutter slices;
  ChainBuilder chains;
};

StripeFinder::StripeFinder() : work_(std::make_unique<Work>()) {}
StripeFinder::~StripeFinder() = default;

void StripeFinder::Find(const ImageView& image, const ImageView& laser_off, const PixelBox& region, Stripe& stripe) {
  stripe.samples.clear();
  stripe.chains.clear();
  stripe.inflections.clear();
  stripe.spot.reset();
  stripe.is_lit_room = false;
  const ImageView cropped = Crop(image, region);
  if (cropped.empty() || std::min(cropped.width, cropped.height) < kBatchLines) return;
  const bool comparable = laser_off.width == image.width && laser_off.height == image.height;
  LaserSignal signal = work_->signals.Make(cropped, comparable ? Crop(laser_off, region) : ImageView{});

  stripe.is_lit_room = signal.is_lit_room;

  // Where some of the image is far noisier than the rest, it shows as a crowd of scraps.
  for (int attempt = 0; !work_->TraceAll(signal) && attempt < 4; ++attempt) signal.noise *= 1.6F;
  DropClutter(signal, work_->raw, work_->traces);
  const float usual_width_px = UsualWidthOf(work_->raw);
  for (const Trace& trace : work_->traces) {
    for (const Trace& part : work_->slices.Cut(trace, work_->raw, usual_width_px)) {
      work_->chains.Add(signal, part, std::span(work_->raw).subspan(part.first, part.count), stripe);
    }
  }
  for (StripeChain& chain : stripe.chains) {
    chain.is_narrow =
        IsNarrow(std::span(stripe.samples).subspan(chain.begin, chain.end - chain.begin), 0.95F * usual_width_px);
  }
  NameJunctions(stripe);
  if (!stripe.chains.empty()) stripe.spot.reset();

  if (region.empty()) return;
  const auto uncrop = [&](auto& point) {
    point.x += static_cast<float>(region.x);
    point.y += static_cast<float>(region.y);
  };
  std::ranges::for_each(stripe.samples, uncrop);
  std::ranges::for_each(stripe.inflections, uncrop);
  if (stripe.spot) uncrop(*stripe.spot);
}

}  // namespace stria
