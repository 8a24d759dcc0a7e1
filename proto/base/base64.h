#pragma once

#include <string>
#include <string_view>

namespace stria {

std::string ToBase64(std::string_view bytes);
std::string FromBase64(std::string_view text);

}  // namespace stria
