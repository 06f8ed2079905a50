#include "common/api/quota_group.h"

#include "common/api/fields.h"

namespace slotwarden {

// A smaller weight is read as this one, so that use divided by weight stays finite.
constexpr double kLeastWeight = 1e-12;

static void from_json(const nlohmann::json& json, GroupSpec& spec) {
  read(json, "parent", spec.parent);
  with_field(json, "quota", [&](const nlohmann::json& quota) {
    for_each_entry(quota, [&](const std::string& name, const nlohmann::json& amount) {
      if (name == "cpu") throw Error("write cpus");
      spec.quota[name] = (name == "cpus" ? parse_cpu_portion : parse_portion)(quantity_text(amount));
    });
  });
  read(json, "acceptSurplus", spec.accept_surplus);
  if (!field(json, "namespaces").is_null()) read(json, "namespaces", spec.namespaces.emplace());
  with_field(json, "weights", [&](const nlohmann::json& weights) {
    for_each_entry(weights, [&](const std::string& name, const nlohmann::json& weight) {
      decode(weight, spec.weights[name]);
      if (spec.weights[name] <= 0) throw Error("must be more than 0");
      spec.weights[name] = std::max(spec.weights[name], kLeastWeight);
    });
  });
}

static void from_json(const nlohmann::json& json, SubmitterStatus& submitter) {
  read(json, "namespace", submitter.ns);
  read(json, "user", submitter.user);
  read(json, "weight", submitter.weight);
  read(json, "running", submitter.running);
  read(json, "idle", submitter.idle);
  read(json, "use", submitter.use);
  read(json, "pastUse", submitter.past_use);
  read(json, "share", submitter.share);
  read(json, "place", submitter.place);
}

static void to_json(nlohmann::json& json, const SubmitterStatus& submitter) {
  put(json, "namespace", submitter.ns);
  put_if_any(json, "user", submitter.user);
  put(json, "weight", submitter.weight);
  put(json, "running", submitter.running);
  put(json, "idle", submitter.idle);
  put(json, "use", submitter.use);
  put(json, "pastUse", submitter.past_use);
  put(json, "share", submitter.share);
  if (submitter.place > 0) put(json, "place", submitter.place);
}

static void from_json(const nlohmann::json& json, GroupStatus& status) {
  read(json, "quota", status.quota);
  read(json, "use", status.use);
  read(json, "demand", status.demand);
  read(json, "submitters", status.submitters);
  read(json, "asOf", status.as_of);
  read(json, "problem", status.problem);
}

void to_json(nlohmann::json& json, const GroupStatus& status) {
  put(json, "quota", status.quota);
  put(json, "use", status.use);
  put(json, "demand", status.demand);
  put(json, "submitters", status.submitters);
  put_if_any(json, "asOf", status.as_of);
  put_if_any(json, "problem", status.problem);
}

void from_json(const nlohmann::json& json, QuotaGroup& group) {
  read(json, "metadata", group.meta);
  group.spec.accept_surplus = group.meta.name == names::kDefaultGroup;
  read(json, "spec", group.spec);
  read(json, "status", group.status);
}

}  // namespace slotwarden
