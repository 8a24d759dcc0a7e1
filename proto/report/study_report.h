#pragma once

#include <map>
#include <string>
#include <vector>

#include "proto/base/json.h"

namespace stria {

// What a study needs of an `inspection` message. The functions below take these. Throws Error if any is missing.
Json StudiedPart(const Json& inspection);

// The `study` message of some `inspection` messages of one recipe: a type 1 study if they are of one part, and else a
// gauge R&R by their `part` and `operator`. `true_values` are that one part's, by measurement. Throws Error.
Json StudyMessage(const std::vector<Json>& inspections, const std::map<std::string, double>& true_values);

std::string StudyText(const Json& study);
std::string StudyHtml(const Json& study, const std::vector<Json>& inspections);

}  // namespace stria
