#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string_view>

#include "proto/base/json.h"

namespace stria {

// Parses JSON that anybody may have written, in time that grows only with its length. Throws Error if it is not JSON,
// is nested too deeply, or has too many keys in one object.
Json ParseJson(std::string_view text);

// Gives `take` the object on each line that is not blank. Throws Error, and adds the file and the line to what `take`
// throws.
void ReadJsonLines(const std::filesystem::path& path, std::size_t max_bytes, const std::function<void(Json&)>& take);

}  // namespace stria
