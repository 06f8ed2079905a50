#include "operator/jobs/launcher.h"

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/runtime/log.h"

namespace slotwarden::jobs {

Refusal classify_refusal(const kube::Response& response) {
  const auto says = [&](std::string_view part) { return response.message.find(part) != std::string::npos; };
  std::string_view cause = response.message;
  if (const size_t start = cause.find("is forbidden: "); start != std::string_view::npos)
    cause.remove_prefix(start + 14);
  if (const size_t start = cause.find("unknown field"); start != std::string_view::npos)
    cause.remove_prefix(start);
  const std::string message = "The API server refuses its pods: " + quoted_sentence(cause);

  if (says("exceeded quota") || says("status unknown for quota") || says("on resourcequotas")) {
    return {
        false,
        {.reason = "ResourceQuota", .message = message, .remedy = "Wait, or have the ResourceQuota raised."}};
  }
  // These pass: a new namespace gets its service account a moment late, and the chart may be mid-upgrade.
  const bool passing = response.transient() || response.conflict() || response.not_found() ||
                       says("error looking up service account") || says("being terminated") ||
                       says("RuntimeClass") || says("cannot create resource");
  return {!passing, {.reason = "PodRefused", .message = message}};
}

void Launcher::reconsider(const std::string& node) {
  if (const auto waiting = on_probation_.extract(node)) {
    ready_.insert(ready_.begin(), waiting.mapped().begin(), waiting.mapped().end());
    context_.wake();
  }
}

void Launcher::pump() {
  while (in_flight_ < context_.options.max_in_flight && !ready_.empty()) {
    const auto found = attempts_.find(ready_.front());
    ready_.pop_front();
    if (found != attempts_.end() && found->second.stage == Attempt::Stage::kStaged) launch(found->second);
  }
}

void Launcher::launch(Attempt& attempt) {
  if (!context_.pool.is_open(attempt.order.node)) return listener_.unwanted(attempt);
  const Job& job = *attempt.job;
  const std::string digest = job.ledger.digest();
  Trial& trial = trials_[attempt.job_uid];
  if (trial.in_flight) return trial.waiting.push_back(attempt.key());
  if (!listener_.admit(attempt.order.node)) return on_probation_[attempt.order.node].push_back(attempt.key());

  std::string pod;
  try {
    pod = make_pod(job.meta, job.spec(), digest, attempt.order);
  } catch (const Error& error) {
    return listener_.refused(attempt, {true, {.message = quoted_sentence(error.what())}}, digest);
  }
  kube::Request request = kube::create({kube::kPods, attempt.ns}, std::move(pod));
  request.query.emplace_back("fieldValidation",
                             "Strict");  // Or a misspelt field would be dropped in silence.
  trial.in_flight = trial.accepted != digest;
  attempt.stage = Attempt::Stage::kCreating;
  send(attempt.key(), std::move(request), digest);
}

// An attempt is never erased while it is being created.
void Launcher::send(const std::string& key, kube::Request request, const std::string& digest) {
  ++in_flight_;
  context_.client.send(std::move(request), [this, key, digest](const kube::Response& response) {
    --in_flight_;
    answered(attempts_.at(key), response, digest);
    pump();
  });
}

void Launcher::answered(Attempt& attempt, const kube::Response& response, const std::string& digest) {
  // Admission runs before the name is checked, so a second try can be refused although the first has landed.
  const bool exists = response.ok() || response.already_exists() || attempt.pod.has_value();
  if (const auto found = trials_.find(attempt.job_uid); found != trials_.end()) {
    Trial& trial = found->second;
    trial.accepted = exists ? digest : "";
    trial.in_flight = false;
    ready_.insert(ready_.begin(), trial.waiting.begin(), trial.waiting.end());
    trial.waiting.clear();
  }
  if (exists) return listener_.created(attempt);
  runtime::log_debug("pod refused", {{"pod", attempt.key()}, {"error", response.message}});
  // If the pod does turn up, it is adopted: its name is still that of the task's next attempt.
  listener_.refused(attempt, classify_refusal(response), digest);
}

}  // namespace slotwarden::jobs
