#pragma once

#include <span>

#include "proto/base/json.h"

namespace stria {

// The figures of an individuals chart of `values`, which are in the order made. `measurement` is one of an
// `inspection` message, and gives the unit and the limits. What cannot be told is null.
//
// `short_sigma` comes from the steps between one part and the next, and `cpk` from that. `sigma` and `ppk` take all of
// the spread, drift included. A zone cannot fall below zero, so `one_sided` says that its lower limit is no limit.
Json CapabilityFigures(const Json& measurement, std::span<const double> values);

}  // namespace stria
