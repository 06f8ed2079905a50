#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace slotwarden::kube {

// Each non-empty document of YAML (or JSON) `text`. Scalars are typed as kubectl types them, and quoted ones
// stay strings. Throws, naming `source` and the line.
std::vector<nlohmann::json> parse_yaml(const std::string& text, std::string_view source);

// The objects in a manifest, with Lists replaced by their items. Each has a string `kind`, or it throws.
std::vector<nlohmann::json> parse_manifests(const std::string& text, std::string_view source);

// The same for a file of at most 256 MiB, or for standard input if `path` is "-".
std::vector<nlohmann::json> read_manifests(const std::string& path);

// Block-style YAML that reads back as `json`, ends in a newline and holds no control characters.
std::string to_yaml(const nlohmann::json& json);

}  // namespace slotwarden::kube
