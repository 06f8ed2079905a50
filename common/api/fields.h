#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "common/api/index_set.h"
#include "common/api/meta.h"
#include "common/api/quantity.h"
#include "common/base/error.h"

// Reads and writes the fields of JSON objects. It is slow to compile: include it from .cpp files only.
namespace slotwarden {

// A bad value, with the path to it: "spec.retry.memory.max: ...".
class FieldError : public Error {
 public:
  FieldError(std::string_view field, const std::exception& cause);
};

// The field, or a null value if `object` is null or lacks it. Throws if `object` is something else.
const nlohmann::json& field(const nlohmann::json& object, std::string_view name);

// Quantities may be written as strings or as numbers.
std::string quantity_text(const nlohmann::json& json);

void decode(const nlohmann::json& json, bool& value);
void decode(const nlohmann::json& json, int32_t& value);
void decode(const nlohmann::json& json, int64_t& value);
void decode(const nlohmann::json& json, double& value);
void decode(const nlohmann::json& json, std::string& value);
void decode(const nlohmann::json& json, Bytes& value);
void decode(const nlohmann::json& json, MilliCpu& value);
void decode(const nlohmann::json& json, Duration& value);
void decode(const nlohmann::json& json, Time& value);
void decode(const nlohmann::json& json, IndexSet& value);
void decode(const nlohmann::json& json, Labels& value);

// Runs `action` on the field if it is there and not null, and puts its name before any error.
template <class Action>
void with_field(const nlohmann::json& object, std::string_view name, Action action) {
  const nlohmann::json& value = field(object, name);
  if (value.is_null()) return;
  try {
    action(value);
  } catch (const std::exception& error) {
    throw FieldError(name, error);
  }
}

// Runs `action` on each element of the list `name`.
template <class Action>
void for_each_in(const nlohmann::json& object, std::string_view name, Action action) {
  with_field(object, name, [&](const nlohmann::json& list) {
    if (!list.is_array()) throw Error("must be a list");
    for (const nlohmann::json& element : list) action(element);
  });
}

// Runs `action` on each key and value of a map.
template <class Action>
void for_each_entry(const nlohmann::json& map, Action action) {
  if (!map.is_object()) throw Error("must be a map");
  for (auto entry = map.begin(); entry != map.end(); ++entry) {
    with_field(map, entry.key(), [&](const nlohmann::json& value) { action(entry.key(), value); });
  }
}

template <class T>
void decode(const nlohmann::json& json, T& value) {
  from_json(json, value);
}

// Leaves `value` alone if the field is absent.
template <class T>
void read(const nlohmann::json& object, std::string_view name, T& value) {
  with_field(object, name, [&](const nlohmann::json& json) { decode(json, value); });
}

template <class T>
void read(const nlohmann::json& object, std::string_view name, std::optional<T>& value) {
  with_field(object, name, [&](const nlohmann::json& json) { decode(json, value.emplace()); });
}

template <class T>
void read(const nlohmann::json& object, std::string_view name, std::vector<T>& values) {
  for_each_in(object, name, [&](const nlohmann::json& json) { decode(json, values.emplace_back()); });
}

// The string field, or "".
std::string text_of(const nlohmann::json& object, std::string_view name);

void to_json(nlohmann::json& json, const Bytes& value);
void to_json(nlohmann::json& json, const MilliCpu& value);
void to_json(nlohmann::json& json, const IndexSet& value);

// Sets a field. Cheaper to compile than braces, which matters with this many of them.
void put(nlohmann::json& object, const char* name, nlohmann::json value);

// Sets a field unless the string, list or optional is empty.
template <class T>
void put_if_any(nlohmann::json& object, const char* name, const T& value) {
  if (!value.empty()) put(object, name, value);
}

template <class T>
void put_if_any(nlohmann::json& object, const char* name, const std::optional<T>& value) {
  if (!value) return;
  if constexpr (std::is_same_v<T, Duration> || std::is_same_v<T, Time>) {
    put(object, name, to_string(*value));
  } else {
    put(object, name, *value);
  }
}

// Compact JSON, in which bytes that are not UTF-8 become U+FFFD.
std::string serialize(const nlohmann::json& json);

}  // namespace slotwarden
