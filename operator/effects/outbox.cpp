#include "operator/effects/outbox.h"

#include "common/runtime/log.h"

namespace slotwarden::effects {

void Outbox::append(const std::string& key, kube::Request request, OnRefusal on_refusal) {
  const auto [entry, added] = entries_.try_emplace(key);
  entry->second.writes.push_back({std::move(request), std::move(on_refusal)});
  if (added) ready_.push_back(key);
  send_ready();
}

void Outbox::replace(const std::string& key, kube::Request request) {
  if (const auto entry = entries_.find(key); entry != entries_.end()) {
    entry->second.writes.clear();
    entry->second.replaced = true;
  }
  append(key, std::move(request));
}

void Outbox::send_ready() {
  for (; in_flight_ < most_in_flight_ && !ready_.empty(); ready_.pop_front()) {
    Entry& entry = entries_.at(ready_.front());
    entry.replaced = false;
    ++in_flight_;
    client_.send(entry.writes.front().request, [this, key = ready_.front()](const kube::Response& response) {
      --in_flight_;
      answered(key, response);
      send_ready();
    });
  }
}

void Outbox::answered(const std::string& key, const kube::Response& response) {
  Entry& entry = entries_.at(key);
  if (entry.replaced) return ready_.push_back(key);
  const bool is_moot = response.not_found() || response.conflict() ||
                       response.message.find("metadata.uid") != std::string::npos;
  if (!response.ok() && !is_moot) {
    runtime::log_warning("a write failed", {{"write", key}, {"error", response.message}});
    // A webhook that cannot be reached refuses with a server error.
    const bool refused = !response.transient() || response.message.find("webhook") != std::string::npos;
    if (const OnRefusal on_refusal = entry.writes.front().on_refusal; refused && on_refusal) {
      entries_.erase(key);
      return on_refusal(response.message);
    }
    // Even a refusal may come from a webhook or a role that someone will mend.
    entry.retry = client_.loop().after(std::chrono::seconds(response.transient() ? 1 : 30), [this, key] {
      ready_.push_back(key);
      send_ready();
    });
    return;
  }
  entry.writes.erase(entry.writes.begin());
  if (entry.writes.empty()) {
    entries_.erase(key);
  } else {
    ready_.push_back(key);
  }
}

}  // namespace slotwarden::effects
