#include "core/markers/pattern_kernel.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/markers/pattern_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stria::pattern_kernel::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kMaxLanes>;
using Ints = hn::RebindToSigned<Floats>;
using V = hn::Vec<Floats>;
constexpr Floats kFloats;
constexpr Ints kInts;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(kFloats));
constexpr int kBlock = 256;  // Samples whose derivatives are held at once, in the first-level cache.

HWY_INLINE V All(float value) { return hn::Set(kFloats, value); }
HWY_INLINE float Total(V v) { return hn::GetLane(hn::SumOfLanes(kFloats, v)); }

HWY_INLINE void ToSquare(const std::array<float, 9>& h, V x, V y, V& s, V& t) {
  const V scale = All(1) / hn::MulAdd(All(h[6]), x, hn::MulAdd(All(h[7]), y, All(h[8])));
  s = hn::MulAdd(All(h[0]), x, hn::MulAdd(All(h[1]), y, All(h[2]))) * scale;
  t = hn::MulAdd(All(h[3]), x, hn::MulAdd(All(h[4]), y, All(h[5]))) * scale;
}

void CollectSamples(const ImageView& image, const Window& window, Samples& samples) {
  const hn::Rebind<std::uint8_t, Floats> bytes;
  const auto& curve = window.curve;
  const int end = window.box.x + window.box.width;
  const auto near_line = [&](V coordinate, float reach) {
    const V cells = hn::MulAdd(coordinate, All(window.half_side), All(window.half_side));
    return hn::Abs(cells - hn::Round(cells)) <= All(reach);
  };
  V darkest = All(255);
  V brightest = All(0);
  int count = 0;
  for (int row = window.box.y; row < window.box.y + window.box.height; ++row) {
    const V dy = All(static_cast<float>(row - window.origin_y));
    for (int column = window.box.x; column < end && count + kLanes <= samples.capacity; column += kLanes) {
      const V dx = hn::Iota(kFloats, 0) + All(static_cast<float>(column - window.origin_x));
      const V x = dx - hn::MulAdd(dx, hn::MulAdd(All(curve[0]), dx, All(curve[1]) * dy), All(curve[2]) * dy * dy);
      const V y = dy - hn::MulAdd(dx, hn::MulAdd(All(curve[3]), dx, All(curve[4]) * dy), All(curve[5]) * dy * dy);
      V s, t;
      ToSquare(window.square_from_pixel, x, y, s, t);
      auto keep = hn::And(hn::Abs(s) <= All(window.limit[0]), hn::Abs(t) <= All(window.limit[1]));
      keep = hn::And(keep, hn::Or(near_line(s, window.reach_cells[0]), near_line(t, window.reach_cells[1])));
      keep = hn::And(keep, hn::FirstN(kFloats, end - column));
      if (hn::AllFalse(kFloats, keep)) continue;
      const std::uint8_t* pixels = image.row(row) + column;
      std::uint8_t last[kLanes] = {};
      if (column + kLanes > image.width) pixels = std::copy_n(pixels, end - column, last) - (end - column);
      const V grey = hn::ConvertTo(kFloats, hn::PromoteTo(kInts, hn::LoadU(bytes, pixels)));
      darkest = hn::Min(darkest, hn::IfThenElse(keep, grey, darkest));
      brightest = hn::Max(brightest, hn::IfThenElseZero(keep, grey));
      hn::StoreU(hn::Compress(x, keep), kFloats, samples.x + count);
      hn::StoreU(hn::Compress(y, keep), kFloats, samples.y + count);
      hn::StoreU(hn::Compress(grey, keep), kFloats, samples.grey + count);
      count += static_cast<int>(hn::CountTrue(kFloats, keep));
    }
  }
  for (float* list : {samples.x, samples.y, samples.grey}) hn::StoreU(All(0), kFloats, list + count);
  samples.count = count;
  samples.darkest = hn::GetLane(hn::MinOfLanes(kFloats, darkest));
  samples.brightest = hn::GetLane(hn::MaxOfLanes(kFloats, brightest));
}

// What lies beyond an edge: its share of a pixel's light, and that share's first two derivatives by the distance in
// standard deviations. The blur is (1 - r²)⁸ for r from -1 to 1, which is close to a Gaussian over a square pixel, and
// needs no exponential. Its standard deviation is 1/√19.
struct Beyond {
  V share, slope, curve;
};
constexpr float kSigmaOfKernel = 0.22941573F;

HWY_INLINE Beyond BeyondEdge(V distance) {
  constexpr float kPeak = 109395.0F / 65536.0F;
  constexpr float kTerms[] = {-8.0F / 15, 28.0F / 13, -56.0F / 11, 70.0F / 9, -8.0F, 28.0F / 5, -8.0F / 3, 1.0F};
  const V r = hn::Min(distance, All(1));
  const V r2 = r * r;
  const V fall = All(1) - r2;
  const V fall2 = fall * fall;
  const V fall7 = (fall2 * fall2) * (fall2 * fall);
  V area = All(kPeak / 17);
#pragma GCC unroll 8
  for (const float term : kTerms) area = hn::MulAdd(r2, area, All(kPeak * term));
  return {hn::NegMulAdd(r, area, All(0.5F)), fall7 * fall * All(kPeak * kSigmaOfKernel),
          fall7 * r * All(16 * kPeak * kSigmaOfKernel * kSigmaOfKernel)};
}

// Blurs three cells in a line, for a pixel in the middle one: the value and its first two derivatives.
struct Blurred {
  V value, slope, curve;
};

HWY_INLINE Blurred BlurThree(V first, V middle, V last, const Beyond& before, const Beyond& after) {
  const V back = first - middle;
  const V ahead = last - middle;
  return {hn::MulAdd(back, before.share, hn::MulAdd(ahead, after.share, middle)),
          hn::NegMulAdd(back, before.slope, ahead * after.slope), hn::MulAdd(back, before.curve, ahead * after.curve)};
}

// The blurred pattern from 0 to 1, with its derivatives by the unit square's coordinates and by the blur's logarithm.
struct Light {
  V value, by_s, by_t, by_blur;
};

// Gives nine bits for a cell: its 3x3 neighbourhood by rows, set where white. The ring around the pattern is cell 0.
class Neighbourhoods {
 public:
  using Bits = hn::Vec<Ints>;

#if HWY_TARGET <= HWY_AVX3 && HWY_ARCH_X86
  // All the rows fit in one vector, which is several times as quick as a gather.
  explicit Neighbourhoods(const Model& model) : rows_(model.rows.data()) {}

  [[nodiscard]] HWY_INLINE Bits Around(Bits column, Bits row) const {
    const auto three = [&](int down) {
      return hn::TableLookupLanes(hn::LoadU(kInts, rows_ + down), hn::IndicesFromVec(kInts, row)) >> column &
             hn::Set(kInts, 7);
    };
    return three(0) | hn::ShiftLeft<3>(three(1)) | hn::ShiftLeft<6>(three(2));
  }

 private:
  const std::int32_t* rows_;
#else
  explicit Neighbourhoods(const Model& model) {
    const auto& rows = model.rows;
    for (int y = 0; y < model.side + 2; ++y) {
      for (int x = 0; x < model.side + 2; ++x) {
        table_[y * 16 + x] = (rows[y] >> x & 7) | (rows[y + 1] >> x & 7) << 3 | (rows[y + 2] >> x & 7) << 6;
      }
    }
  }

  [[nodiscard]] HWY_INLINE Bits Around(Bits column, Bits row) const {
    return hn::GatherIndex(kInts, table_, hn::ShiftLeft<4>(row) + column);
  }

 private:
  std::int32_t table_[16 * (kMaxPatternSide + 2)];
#endif
};

// Where each of a block of samples lies in the pattern.
struct Places {
  HWY_ALIGN float s[kBlock], t[kBlock];
  HWY_ALIGN float across[kBlock], down[kBlock];  // Within its cell, from 0 to 1.
  HWY_ALIGN std::int32_t neighbourhood[kBlock];
  HWY_ALIGN float grey[kBlock];
};

// Takes runs of kMaxLanes samples, `stride` apart.
HWY_INLINE void Place(const Samples& samples, const Model& model, const Neighbourhoods& cells, int begin, int stride,
                      int count, Places& places) {
  const float half_side = 0.5F * static_cast<float>(model.side);
  // In this order, a coordinate that is not a number becomes a valid index.
  const auto cell_of = [&](V coordinate) {
    const V cell = hn::MulAdd(coordinate, All(half_side), All(half_side + 1));
    return hn::Min(hn::IfThenElseZero(cell > All(0), cell), All(2 * half_side + 1.999F));
  };
  for (int i = 0; i < count; i += kLanes) {
    const int from = (begin + i) / kMaxLanes * stride + i % kMaxLanes;
    V s, t;
    ToSquare(model.square_from_pixel, hn::LoadU(kFloats, samples.x + from), hn::LoadU(kFloats, samples.y + from), s, t);
    const V u = cell_of(s);
    const V v = cell_of(t);
    const V column = hn::Floor(u);
    const V row = hn::Floor(v);
    hn::Store(s, kFloats, places.s + i), hn::Store(t, kFloats, places.t + i);
    hn::Store(u - column, kFloats, places.across + i), hn::Store(v - row, kFloats, places.down + i);
    hn::Store(cells.Around(hn::ConvertTo(kInts, column), hn::ConvertTo(kInts, row)), kInts, places.neighbourhood + i);
    hn::Store(hn::LoadU(kFloats, samples.grey + from), kFloats, places.grey + i);
  }
}

// A round blur in the image is a correlated one along the grid's axes. The tetrachoric series gives it from the
// separable blur S: S + ρ S_uv + ρ²/2 S_uuvv. The heat equation gives its derivative by the blur.
HWY_INLINE Light LightAt(const Model& model, const Places& places, int i) {
  const float half_side = 0.5F * static_cast<float>(model.side);
  const V across = hn::Load(kFloats, places.across + i);
  const V down = hn::Load(kFloats, places.down + i);
  const auto bits = hn::Load(kInts, places.neighbourhood + i);
  const auto white = [&](int bit) {
    return hn::IfThenElseZero(hn::RebindMask(kFloats, hn::TestBit(bits, hn::Set(kInts, 1 << bit))), All(1));
  };
  const V per_u = All(kSigmaOfKernel / model.blur_cells[0]);
  const V per_v = All(kSigmaOfKernel / model.blur_cells[1]);
  const Beyond left = BeyondEdge(across * per_u);
  const Beyond right = BeyondEdge(hn::NegMulAdd(across, per_u, per_u));
  const Blurred top = BlurThree(white(0), white(1), white(2), left, right);
  const Blurred middle = BlurThree(white(3), white(4), white(5), left, right);
  const Blurred bottom = BlurThree(white(6), white(7), white(8), left, right);
  const Beyond above = BeyondEdge(down * per_v);
  const Beyond below = BeyondEdge(hn::NegMulAdd(down, per_v, per_v));
  const Blurred plain = BlurThree(top.value, middle.value, bottom.value, above, below);
  const Blurred by_u = BlurThree(top.slope, middle.slope, bottom.slope, above, below);
  const Blurred by_uu = BlurThree(top.curve, middle.curve, bottom.curve, above, below);
  const V rho = All(model.correlation);
  return {hn::MulAdd(rho, hn::MulAdd(rho * All(0.5F), by_uu.curve, by_u.slope), plain.value),
          hn::MulAdd(rho, by_uu.slope, by_u.value) * All(half_side / model.blur_cells[0]),
          hn::MulAdd(rho, by_u.curve, plain.slope) * All(half_side / model.blur_cells[1]),
          hn::MulAdd(rho + rho, by_u.slope, by_uu.value + plain.curve)};
}

// Weighted derivatives of the model's grey for a block of samples. The row after them holds the residuals.
using Rows = float[kParameters + 1][kBlock + kMaxLanes];

// Leaves the four members of each Light in the first four rows.
HWY_INLINE void Illuminate(const Places& places, const Model& model, int count, Rows& rows) {
  for (int i = 0; i < count; i += kLanes) {
    const Light light = LightAt(model, places, i);
    hn::Store(light.value, kFloats, rows[0] + i), hn::Store(light.by_s, kFloats, rows[1] + i);
    hn::Store(light.by_t, kFloats, rows[2] + i), hn::Store(light.by_blur, kFloats, rows[3] + i);
  }
}

// The response takes light L to the grey fraction f with L = f + bend·f·(f - 1): exact for a gamma of 1 or 2.
HWY_INLINE void Differentiate(const Places& places, const Model& model, int count, Rows& rows, Sums& sums) {
  V weights = All(0), weighted_squares = All(0), squares = All(0);
  for (int i = 0; i < count; i += kLanes) {
    const auto get = [&](const float* list) { return hn::Load(kFloats, list + i); };
    const V s = get(places.s), t = get(places.t), seen = get(places.grey);
    const Light light{get(rows[0]), get(rows[1]), get(rows[2]), get(rows[3])};
    const V linear = All(1 - model.bend);
    const V root = hn::Sqrt(hn::Max(hn::MulAdd(All(4 * model.bend), light.value, linear * linear), All(0.005F)));
    const V shared_inverse = All(1) / (root * (linear + root));
    const V fraction = (light.value + light.value) * root * shared_inverse;
    const V gain = hn::MulAdd(All(model.light[0]), s, hn::MulAdd(All(model.light[1]), t, All(1)));
    const V even = hn::MulAdd(All(model.contrast), fraction, All(model.black));
    const V error = hn::NegMulAdd(even, gain, seen);
    const auto clipped = hn::Or(hn::And(seen >= All(254), error < All(0)), hn::And(seen <= All(0), error > All(0)));
    const auto counts = hn::AndNot(clipped, hn::FirstN(kFloats, count - i));
    const V residual = hn::IfThenElseZero(counts, error);
    const V relative = residual * All(1 / model.outlier_grey);
    const V weight = hn::IfThenElseZero(counts, hn::ApproximateReciprocalSqrt(hn::MulAdd(relative, relative, All(1))));
    const V by_light = weight * gain * All(model.contrast) * (linear + root) * shared_inverse;
    const V by_s = by_light * light.by_s;
    const V by_t = by_light * light.by_t;
    const V outward = hn::Neg(hn::MulAdd(by_s, s, by_t * t));
    const auto put = [&](int row, V value) { hn::Store(value, kFloats, rows[row] + i); };
    put(0, by_s * s), put(1, by_s * t), put(2, by_s);
    put(3, by_t * s), put(4, by_t * t), put(5, by_t);
    put(6, outward * s), put(7, outward * t);
    put(kLogBlur, by_light * light.by_blur);
    put(kBlack, weight * gain);
    put(kContrast, weight * gain * fraction);
    put(kBend, by_light * hn::NegMulAdd(fraction, fraction, fraction));
    put(kLightX, weight * even * s), put(kLightY, weight * even * t);
    put(kParameters, weight * residual);
    weights = hn::MulAdd(weight, weight, weights);
    weighted_squares = hn::MulAdd(weight * residual, weight * residual, weighted_squares);
    squares = hn::MulAdd(residual, residual, squares);
  }
  sums.weights += Total(weights);
  sums.weighted_squares += Total(weighted_squares);
  sums.squares += Total(squares);
}

// Adds the products of one row with each of the first kCount rows.
template <int kCount>
HWY_INLINE void AddProducts(const Rows& rows, int row, int count, V* totals) {
  V sums[kCount];
#pragma GCC unroll 16
  for (int k = 0; k < kCount; ++k) sums[k] = totals[k];
  for (int i = 0; i < count; i += kLanes) {
    const V value = hn::Load(kFloats, rows[row] + i);
#pragma GCC unroll 16
    for (int k = 0; k < kCount; ++k) sums[k] = hn::MulAdd(value, hn::Load(kFloats, rows[k] + i), sums[k]);
  }
#pragma GCC unroll 16
  for (int k = 0; k < kCount; ++k) totals[k] = sums[k];
}

void AccumulateSums(const Samples& samples, const Model& shared, int thinning, bool with_information, Sums& sums) {
  const Model model = shared;  // So that stores cannot alias it.
  const int stride = thinning * kMaxLanes;
  sums.count = samples.count / stride * kMaxLanes + std::min(samples.count % stride, kMaxLanes);
  const Neighbourhoods cells(model);
  Places places;
  HWY_ALIGN Rows rows;
  V totals[kParameters + 1][kParameters];
  const int first_row = with_information ? 0 : kParameters;
  for (int row = first_row; row <= kParameters; ++row) {
    for (V& total : totals[row]) total = All(0);
  }
  sums.weights = sums.weighted_squares = sums.squares = 0;
  // Each step has a loop of its own, since one long chain of them leaves the processor waiting.
  for (int begin = 0; begin < sums.count; begin += kBlock) {
    const int count = std::min(kBlock, sums.count - begin);
    Place(samples, model, cells, begin, stride, count, places);
    Illuminate(places, model, count, rows);
    Differentiate(places, model, count, rows, sums);
    for (int row = first_row; row <= kParameters; ++row) {
      if (row < 5) {
        AddProducts<5>(rows, row, count, totals[row]);
      } else if (row < 10) {
        AddProducts<10>(rows, row, count, totals[row]);
      } else {
        AddProducts<kParameters>(rows, row, count, totals[row]);
      }
    }
  }
  for (int k = 0; k < kParameters; ++k) sums.gradient[k] = Total(totals[kParameters][k]);
  for (int row = first_row; row < kParameters; ++row) {
    for (int k = 0; k <= row; ++k) sums.information(row, k) = sums.information(k, row) = Total(totals[row][k]);
  }
}

}  // namespace stria::pattern_kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stria::pattern_kernel {

HWY_EXPORT(CollectSamples);
HWY_EXPORT(AccumulateSums);

void Collect(const ImageView& grey, const Window& window, Samples& samples) {
  HWY_DYNAMIC_DISPATCH(CollectSamples)(grey, window, samples);
}

void Accumulate(const Samples& samples, const Model& model, int thinning, bool with_information, Sums& sums) {
  HWY_DYNAMIC_DISPATCH(AccumulateSums)(samples, model, thinning, with_information, sums);
}

}  // namespace stria::pattern_kernel
#endif
