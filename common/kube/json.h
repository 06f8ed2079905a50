#pragma once

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <string>
#include <string_view>

namespace slotwarden::kube {

using JsonVisitor = std::function<void(const nlohmann::json&)>;

// Parses one API object, without its managedFields, and shows it to `visit`. Throws if it is not JSON.
void visit_json(std::string_view text, const JsonVisitor& visit);

// The typed object in `text`, by `from_json(const nlohmann::json&, T&)`.
template <class T>
T decode(std::string_view text) {
  T object;
  visit_json(text, [&](const nlohmann::json& json) { from_json(json, object); });
  return object;
}

// Compact JSON for a request's body. Unlike dump(), it replaces invalid UTF-8 instead of throwing.
std::string encode(const nlohmann::json& json);

}  // namespace slotwarden::kube
