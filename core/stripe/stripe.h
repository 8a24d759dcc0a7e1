#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/image.h"

namespace stria {

// One cross-section of the stripe.
struct StripeSample {
  float x = 0.0F;  // The centre, in pixels.
  float y = 0.0F;
  float energy = 0.0F;    // Grey levels above the background, summed across the stripe.
  float width_px = 0.0F;  // The standard deviation across the stripe.
  float doubt_px = 0.0F;  // How far more than noise may have moved the centre.
  bool saturated = false;
  bool along_row = true;  // Whether the section is a row of pixels or a column.
};

// A smooth piece of the centre line, from one inflection to the next: samples [begin, end).
struct StripeChain {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  bool is_narrow = false;  // Narrower than the stripe elsewhere: foreshortened, or sliced by an edge.
  float noise_px = 0.0F;   // The standard deviation of a centre, across the stripe.
};

enum class InflectionKind : std::uint8_t { kEnd, kJump, kBend, kBranch };
std::string_view Name(InflectionKind kind);

struct StripeInflection {
  float x = 0.0F;
  float y = 0.0F;
  InflectionKind kind = InflectionKind::kEnd;
  std::uint32_t chain = 0;  // The chain that stops here.
  float sigma_px = 0.0F;    // Of its place along the stripe.
  bool at_begin = false;    // Whether it does so before its first sample or after its last.
};

// The laser's line in one image. The image's border makes no inflection.
struct Stripe {
  std::vector<StripeSample> samples;
  std::vector<StripeChain> chains;
  std::vector<StripeInflection> inflections;
  std::optional<StripeSample> spot;  // Where there is no line, but one bright dot.
  bool is_lit_room = false;          // Other light shows the scene, so that what moves in it can pass for the laser's.
};

// Finds stripes at any angle, reusing its memory. One for each thread.
class StripeFinder {
 public:
  StripeFinder();
  ~StripeFinder();

  // `laser_off` may be empty.
  void Find(const ImageView& image, const ImageView& laser_off, const PixelBox& region, Stripe& stripe);

 private:
  struct Work;
  std::unique_ptr<Work> work_;
};

}  // namespace stria
