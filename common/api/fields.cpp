#include "common/api/fields.h"

#include "common/base/text.h"

namespace slotwarden {

FieldError::FieldError(std::string_view field, const std::exception& cause)
    : Error("{}{}{}", printable(field), dynamic_cast<const FieldError*>(&cause) != nullptr ? "." : ": ",
            cause.what()) {}

const nlohmann::json& field(const nlohmann::json& object, std::string_view name) {
  static const nlohmann::json absent;
  if (object.is_null()) return absent;
  if (!object.is_object()) throw Error("must be a map");
  const auto found = object.find(name);
  return found == object.end() ? absent : *found;
}

std::string quantity_text(const nlohmann::json& json) {
  if (json.is_string()) return json.get_ref<const std::string&>();
  if (json.is_number()) return json.dump();
  throw Error("must be a quantity");
}

void decode(const nlohmann::json& json, bool& value) {
  if (!json.is_boolean()) throw Error("must be true or false");
  value = json.get<bool>();
}

void decode(const nlohmann::json& json, int64_t& value) {
  if (!json.is_number_integer()) throw Error("must be a whole number");
  value = json.get<int64_t>();
}

void decode(const nlohmann::json& json, int32_t& value) {
  int64_t wide = 0;
  decode(json, wide);
  if (!std::in_range<int32_t>(wide)) throw Error("{} is out of range", wide);
  value = static_cast<int32_t>(wide);
}

void decode(const nlohmann::json& json, double& value) {
  if (!json.is_number()) throw Error("must be a number");
  value = json.get<double>();
}

void decode(const nlohmann::json& json, std::string& value) {
  if (!json.is_string()) throw Error("must be a string; put it in quotes");
  value = json.get_ref<const std::string&>();
}

void decode(const nlohmann::json& json, Bytes& value) {
  value = parse_bytes(quantity_text(json));
}

void decode(const nlohmann::json& json, MilliCpu& value) {
  value = parse_cpus(quantity_text(json));
}

void decode(const nlohmann::json& json, Duration& value) {
  value = parse_duration(json.is_string() ? json.get_ref<const std::string&>() : serialize(json));
}

void decode(const nlohmann::json& json, Time& value) {
  value = parse_time(json.is_string() ? json.get_ref<const std::string&>() : serialize(json));
}

void decode(const nlohmann::json& json, IndexSet& value) {
  value = IndexSet::parse(json.is_string() ? json.get_ref<const std::string&>() : serialize(json));
}

void decode(const nlohmann::json& json, Labels& value) {
  for_each_entry(json, [&](const std::string& key, const nlohmann::json& text) { decode(text, value[key]); });
}

std::string text_of(const nlohmann::json& object, std::string_view name) {
  std::string text;
  read(object, name, text);
  return text;
}

void to_json(nlohmann::json& json, const Bytes& value) {
  json = to_string(value);
}

void to_json(nlohmann::json& json, const MilliCpu& value) {
  json = to_string(value);
}

void to_json(nlohmann::json& json, const IndexSet& value) {
  json = to_string(value);
}

void put(nlohmann::json& object, const char* name, nlohmann::json value) {
  object[name] = std::move(value);
}

std::string serialize(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace slotwarden
