#include "common/api/meta.h"

#include "common/api/fields.h"

namespace slotwarden {

std::string_view value_of(const Labels& labels, std::string_view key) {
  const auto found = labels.find(key);
  return found == labels.end() ? std::string_view() : found->second;
}

Condition dated(Condition condition, const std::vector<Condition>& earlier, Time now) {
  const auto before = std::ranges::find(earlier, condition.type, &Condition::type);
  const bool unchanged = before != earlier.end() && before->holds == condition.holds;
  condition.since = unchanged ? before->since : std::chrono::floor<std::chrono::seconds>(now);
  return condition;
}

void from_json(const nlohmann::json& json, ObjectMeta& meta) {
  read(json, "namespace", meta.ns);
  read(json, "name", meta.name);
  read(json, "uid", meta.uid);
  read(json, "resourceVersion", meta.resource_version);
  read(json, "generation", meta.generation);
  read(json, "creationTimestamp", meta.created);
  read(json, "deletionTimestamp", meta.deletion_requested);
  if (meta.deletion_requested) {
    // The API's timestamp is the end of the grace period.
    int64_t grace = 0;
    read(json, "deletionGracePeriodSeconds", grace);
    meta.deletion_has_grace = grace > 0;
    *meta.deletion_requested -= std::chrono::seconds(std::clamp<int64_t>(grace, 0, INT32_MAX));
  }
}

void from_json(const nlohmann::json& json, Condition& condition) {
  read(json, "type", condition.type);
  condition.holds = field(json, "status") == "True";
  read(json, "reason", condition.reason);
  read(json, "message", condition.message);
  read(json, "lastTransitionTime", condition.since);
}

void to_json(nlohmann::json& json, const Condition& condition) {
  put(json, "type", condition.type);
  put(json, "status", condition.holds ? "True" : "False");
  put(json, "reason", condition.reason);
  put(json, "message", condition.message);
  put(json, "lastTransitionTime", to_string(condition.since));
}

}  // namespace slotwarden
