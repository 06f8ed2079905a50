#include <algorithm>
#include <charconv>
#include <random>
#include <thread>

#include "cli/condor/jobs/marks.h"
#include "cli/condor/jobs/submit.h"
#include "common/api/fields.h"

namespace slotwarden::condor {
namespace {

constexpr const char* kCounterName = "condor-cluster";

// For a new counter, in case an admin has deleted an earlier one.
int64_t highest_id_in_use(cli::Session& session) {
  int highest = 0;
  session.for_each(
      {.resource = kube::kSlotJobs, .ns = session.ns(), .labels = marks::kCluster, .metadata_only = true},
      [&](const nlohmann::json& job) {
        const std::string label = text_of(field(field(job, "metadata"), "labels"), marks::kCluster);
        int id = 0;
        std::from_chars(label.data(), label.data() + label.size(), id);
        highest = std::max(highest, id);
      });
  return highest;
}

Error counter_failure(const kube::Response& response) {
  const bool may_be_old = response.forbidden() || (response.not_found() && !cli::is_missing_object(response));
  return Error(
      "cannot take a cluster id: {}{}", response.message,
      may_be_old ? ". Ask an admin to upgrade the chart, or to give you the role slotwarden-edit" : "");
}

// Nothing if another submitter came between the read and the write. A write whose answer was lost ends so
// too, and then only wastes its ids.
std::optional<int> try_to_take(cli::Session& session, int count) {
  const kube::Target target{kube::kJobCounters, session.ns(), kCounterName};
  const kube::Response found = session.client().send(kube::get(target));
  if (!found.ok() && !cli::is_missing_object(found)) throw counter_failure(found);
  nlohmann::json counter;
  int64_t last = 0;
  if (found.ok()) {
    counter = nlohmann::json::parse(found.body);
    read(field(counter, "spec"), "last", last);
  } else {
    put(counter, "apiVersion", kube::kJobCounters.api_version);
    put(counter, "kind", "JobCounter");
    put(counter["metadata"], "name", kCounterName);
    last = highest_id_in_use(session);
  }
  if (last + count > INT32_MAX) {
    throw Error("the namespace {} has used up its cluster ids; ask an admin to delete the JobCounter {}",
                session.ns(), kCounterName);
  }
  put(counter["spec"], "last", last + count);
  const kube::Response written = session.client().send(
      found.ok() ? kube::update(target, serialize(counter))
                 : kube::create({kube::kJobCounters, session.ns()}, serialize(counter)));
  if (written.conflict()) return std::nullopt;
  if (!written.ok()) throw counter_failure(written);
  return static_cast<int>(last + 1);
}

}  // namespace

int take_cluster_ids(cli::Session& session, int count) {
  constexpr int kLongestPause = 2000;  // In milliseconds.
  // Each round has a winner, so the loop ends. The random pauses spread out a crowd.
  std::random_device random;
  for (int pause = 20;; pause = std::min(pause * 2, kLongestPause)) {
    if (const auto first = try_to_take(session, count)) return *first;
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % pause));
  }
}

}  // namespace slotwarden::condor
