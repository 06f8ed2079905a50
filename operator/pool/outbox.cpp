#include "operator/pool/outbox.h"

#include "common/api/fields.h"
#include "common/runtime/log.h"

namespace slotwarden::pool {

void Outbox::put(const std::string& key, kube::Request request, std::function<void()> then) {
  const auto [entry, added] = entries_.try_emplace(key);
  entry->second.request = std::move(request);
  entry->second.then = std::move(then);
  ++entry->second.revision;
  if (added) ready_.push_back(key);
  pump();
}

void Outbox::pump() {
  for (; in_flight_ < most_in_flight_ && !ready_.empty(); ready_.pop_front()) {
    const Entry& entry = entries_.at(ready_.front());
    ++in_flight_;
    client_.send(entry.request,
                 [this, key = ready_.front(), revision = entry.revision](const auto& response) {
                   --in_flight_;
                   answered(key, revision, response);
                   pump();
                 });
  }
}

void Outbox::answered(const std::string& key, uint64_t revision, const kube::Response& response) {
  Entry& entry = entries_.at(key);
  if (entry.revision != revision) {
    ready_.push_back(key);
    return;
  }
  const bool replaced = response.conflict() || response.message.find("metadata.uid") != std::string::npos;
  if (!response.ok() && !response.not_found() && !replaced) {
    runtime::log_warning("a write failed", {{"write", key}, {"error", response.message}});
    // Even a refusal may come from a webhook or a role that someone will mend.
    entry.retry = client_.loop().after(std::chrono::seconds(response.transient() ? 1 : 30), [this, key] {
      ready_.push_back(key);
      pump();
    });
    return;
  }
  const auto then = std::move(entry.then);
  entries_.erase(key);
  if (then) then();
}

kube::Request replace_status(kube::Resource resource, const std::string& name, const nlohmann::json& status) {
  return kube::json_patch({resource, "", name, "status"},
                          fmt::format(R"([{{"op":"add","path":"/status","value":{}}}])", serialize(status)));
}

}  // namespace slotwarden::pool
