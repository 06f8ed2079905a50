#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/kube/json.h"

// Requests and responses as plain values:
//
//   client.send(merge_patch({kSlotJobs, job.ns, job.name, "status"}, body), [](const Response& response)
//   {...});
namespace slotwarden::kube {

struct Resource {
  std::string_view api_version;
  std::string_view plural;
};

inline constexpr Resource kPods{"v1", "pods"};
inline constexpr Resource kNodes{"v1", "nodes"};
inline constexpr Resource kEvents{"v1", "events"};
inline constexpr Resource kNamespaces{"v1", "namespaces"};
inline constexpr Resource kConfigMaps{"v1", "configmaps"};
inline constexpr Resource kResourceQuotas{"v1", "resourcequotas"};
inline constexpr Resource kDeployments{"apps/v1", "deployments"};
inline constexpr Resource kLeases{"coordination.k8s.io/v1", "leases"};
inline constexpr Resource kRuntimeClasses{"node.k8s.io/v1", "runtimeclasses"};
inline constexpr Resource kSelfSubjectReviews{"authentication.k8s.io/v1", "selfsubjectreviews"};
inline constexpr Resource kSlotJobs{"slotwarden.dev/v1alpha1", "slotjobs"};
inline constexpr Resource kSlotPolicies{"slotwarden.dev/v1alpha1", "slotpolicies"};
inline constexpr Resource kNodeReports{"slotwarden.dev/v1alpha1", "nodereports"};
inline constexpr Resource kQuotaGroups{"slotwarden.dev/v1alpha1", "quotagroups"};
inline constexpr Resource kRecordBatches{"slotwarden.dev/v1alpha1", "recordbatches"};
inline constexpr Resource kSpoolTickets{"slotwarden.dev/v1alpha1", "spooltickets"};
inline constexpr Resource kJobCounters{"slotwarden.dev/v1alpha1", "jobcounters"};

// One object, or without a name a collection. `ns` is empty for cluster-wide kinds and for all namespaces.
struct Target {
  Resource resource;
  std::string ns;
  std::string name;
  std::string subresource;  // such as "status" or "log"
};

// The objects of a collection to list or watch.
struct Selection {
  Resource resource;
  std::string ns;      // empty: all
  std::string labels;  // a label selector, such as "app=web"
  std::string fields;  // a field selector, such as "spec.nodeName=n1"
  // Lists and objects that the reader has no use for, such as "env". They are dropped at any depth.
  std::vector<std::string> skip;
  bool metadata_only = false;  // The server sends nothing else of each object.
};

enum class Verb {
  kGet,
  kList,
  kWatch,
  kCreate,
  kUpdate,
  kMergePatch,
  kStrategicPatch,
  kJsonPatch,
  kApply,
  kDelete
};

// "get", "list", "watch", "create", "update", "patch" or "delete".
std::string_view verb_name(Verb verb);

struct Request {
  Verb verb = Verb::kGet;
  Target target;
  std::string body;                                        // JSON
  std::vector<std::pair<std::string, std::string>> query;  // not yet escaped
  std::optional<int> max_attempts;                         // absent: the client's
  // Goes ahead of the queue, outside the bound on requests in flight, and past the write gate. For leases.
  bool urgent = false;
  bool metadata_only = false;  // For a list or a watch, as in Selection.
};

Request get(Target object);
Request list_page(const Selection& selection, int limit, const std::string& continue_token = "");
Request create(Target collection, std::string object);
Request update(Target object, std::string body);
// With metadata.resourceVersion in the patch, a changed object answers 409.
Request merge_patch(Target object, std::string patch);
Request strategic_patch(Target object, std::string patch);  // built-in kinds only
Request json_patch(Target object, std::string operations);
// Server-side apply, which takes over conflicting fields.
Request apply(Target object, std::string body, std::string field_manager);

struct DeleteOptions {
  std::string uid;  // if set, another object under the same name answers 409
  std::optional<std::chrono::seconds> grace;
  std::string propagation = "Background";
};
Request remove(Target object, const DeleteOptions& options = {});

// The path and query of `request`. Throws if a name could address anything else: one that holds a slash, is
// "." or "..", or is missing where the verb needs one. Client::send turns that into a 400.
std::string request_path(const Request& request);

struct Response {
  int status = 0;  // 0: no answer came, or the write was withheld
  std::string body;
  std::string reason;   // on failure: the server's, such as "AlreadyExists" or "Forbidden"
  std::string message;  // on failure: the server's text or ours; never empty, and not yet safe for a terminal
  bool withheld = false;  // the write gate refused the last attempt
  // An attempt got no answer or a 5xx, so a write may have taken effect whatever `status` says.
  bool uncertain = false;
  std::optional<std::chrono::seconds> retry_after;

  bool ok() const { return status >= 200 && status < 300; }
  bool forbidden() const { return status == 403; }
  bool not_found() const { return status == 404; }
  bool conflict() const { return status == 409; }
  // A create can be sent twice on a dropped connection: give objects fixed names and take this as done.
  bool already_exists() const { return status == 409 && reason == "AlreadyExists"; }
  // The same request may well succeed later.
  bool transient() const { return status == 0 || status == 401 || status == 429 || status >= 500; }

  // The object in a successful answer. Throws if it is malformed.
  template <class T>
  T as() const {
    return decode<T>(body);
  }
};

// The Response for a Status object, which is the body of a failure or the object of a watch's ERROR event.
Response status_response(const nlohmann::json& status);

}  // namespace slotwarden::kube
