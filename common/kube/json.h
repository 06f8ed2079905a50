#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slotwarden::kube {

using JsonVisitor = std::function<void(const nlohmann::json&)>;

// Nesting beyond this is dropped while parsing, so that no object can overflow the stack of what walks it.
inline constexpr size_t kDeepestJson = 200;

// Parses one API object, without its managedFields, and shows it to `visit`. Throws if it is not JSON.
void visit_json(std::string_view text, const JsonVisitor& visit);

// The typed object in `text`, by `from_json(const nlohmann::json&, T&)`.
template <class T>
T decode(std::string_view text) {
  T object;
  visit_json(text, [&](const nlohmann::json& json) { from_json(json, object); });
  return object;
}

// `text` without managedFields and the lists and objects named in `skip`; null if it is not JSON.
nlohmann::json parse_lean(std::string_view text, const std::vector<std::string>& skip = {});

struct ListPosition {
  std::string resource_version;
  std::string continue_token;  // empty on the last page
};

// Shows the items of a list to `visit` as they are parsed, as lean as above. Nothing if `text` is not a list.
std::optional<ListPosition> visit_list(std::string_view text, const std::vector<std::string>& skip,
                                       const JsonVisitor& visit);

// The member `key` of `json`, or null if `json` is no object or lacks it.
const nlohmann::json& member(const nlohmann::json& json, std::string_view key);
// The same for a string, or "".
const std::string& text_member(const nlohmann::json& json, std::string_view key);

}  // namespace slotwarden::kube
