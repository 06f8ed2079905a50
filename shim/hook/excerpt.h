#pragma once

#include <initializer_list>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace slotwarden::hook {

// The JSON document `text` with only the parts at `paths`, such as "mounts/source/", where each key ends in a
// slash and lists do not count. The rest is checked and takes no memory. Throws if the text is not JSON, or
// if the excerpt is nested more than 32 deep.
nlohmann::json excerpt(std::string_view text, std::initializer_list<std::string_view> paths);

}  // namespace slotwarden::hook
