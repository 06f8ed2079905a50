#include "common/kube/election.h"

#include <nlohmann/json.hpp>

#include "common/api/fields.h"
#include "common/api/time.h"
#include "common/runtime/log.h"

namespace slotwarden::kube {
namespace {

// The API server refuses a lease time without exactly six fractional digits.
std::string lease_time() {
  Time now = wall_clock();
  std::string text = to_string(now);
  return text.insert(text.size() - 1, fmt::format(".{:03}000", now.time_since_epoch().count() % 1000));
}

const std::string& holder_of(const nlohmann::json& lease) {
  return text_member(member(lease, "spec"), "holderIdentity");
}

int spec_number(const nlohmann::json& lease, std::string_view key) {
  const nlohmann::json& value = member(member(lease, "spec"), key);
  return value.is_number_integer() ? value.get<int>() : 0;
}

}  // namespace

class Election::Impl {
 public:
  Impl(Client& client, ElectionOptions options)
      : client_(client),
        options_(std::move(options)),
        duration_(options_.lease_duration),
        inbox_(client.loop()) {
    tick();
  }

  bool is_leader() const { return role_ == Role::kLeader && runtime::Clock::now() < leader_until_; }

  void resign(std::function<void()> done) {
    bool held = role_ == Role::kLeader;
    leave();
    resigned_ = std::move(done);
    tick_ = client_.loop().after(std::chrono::seconds(held ? 2 : 0), [this] { finish_resigning(); });
    if (held) free_lease();
  }

 private:
  enum class Role { kCandidate, kLeader, kOut };

  // Ticks do not wait for answers, so one request that hangs does not cost the lease.
  void tick() {
    tick_ = client_.loop().after(duration_ / 5, [this] { tick(); });
    if (role_ == Role::kCandidate) return read();
    is_leader() ? acquire_or_renew() : depose("it was not renewed in time");
  }

  void send(Request request, std::function<void(const Response&)> done) {
    request.urgent = true;
    request.max_attempts = 1;
    client_.send(std::move(request), inbox_.guard(std::move(done)));
  }

  Target target() const { return {kLeases, options_.ns, options_.name}; }

  void read() {
    send(get(target()), [this, renewals = renewals_](const Response& response) {
      if (role_ == Role::kOut || renewals != renewals_) return;  // a renewal has overtaken this answer
      if (!response.ok() && !response.not_found()) return complain(response);
      observe(response.ok() ? parse_lean(response.body) : nlohmann::json());
    });
  }

  // Time is measured here, from the last change seen: the times in the lease come from another clock.
  void observe(nlohmann::json lease) {
    auto now = runtime::Clock::now();
    bool changed = member(lease, "spec") != member(lease_, "spec");
    // The holder of a lease that has just been deleted does not know that yet.
    const nlohmann::json& latest = lease.is_null() ? lease_ : lease;
    bool taken = !holder_of(latest).empty() && holder_of(latest) != options_.identity;
    if (changed)
      free_at_ = now + std::chrono::seconds(taken ? spec_number(latest, "leaseDurationSeconds") : 0);
    lease_ = std::move(lease);
    if (role_ == Role::kLeader && (taken || !is_leader())) return depose("it has run out or been taken");
    if (now >= free_at_) acquire_or_renew();
  }

  void acquire_or_renew() {
    nlohmann::json lease = lease_;
    lease["metadata"]["name"] = options_.name;
    nlohmann::json& spec = lease["spec"];
    if (holder_of(lease_) != options_.identity) {
      spec["acquireTime"] = lease_time();
      spec["leaseTransitions"] = lease_.is_null() ? 0 : spec_number(lease_, "leaseTransitions") + 1;
    }
    spec["holderIdentity"] = options_.identity;
    spec["leaseDurationSeconds"] = options_.lease_duration.count();
    spec["renewTime"] = lease_time();
    // Counted from before the request, since nobody can have seen the change sooner.
    auto until = runtime::Clock::now() + duration_ * 2 / 3;
    send(lease_.is_null() ? create(target(), serialize(lease)) : update(target(), serialize(lease)),
         [this, until](const Response& response) { on_renewed(response, until); });
  }

  void on_renewed(const Response& response, runtime::Clock::time_point until) {
    if (role_ == Role::kOut) return;
    if (role_ == Role::kLeader && !is_leader()) return depose("it was not renewed in time");
    if (response.conflict()) {
      if (role_ == Role::kLeader) read();
      return;
    }
    if (!response.ok()) return complain(response);
    ++renewals_;
    lease_ = parse_lean(response.body);
    if (runtime::Clock::now() >= until) return;
    leader_until_ = std::max(leader_until_, until);
    expiry_ = client_.loop().at(leader_until_, [this] { depose("it was not renewed in time"); });
    if (std::exchange(role_, Role::kLeader) == Role::kLeader) return;
    runtime::log_info("elected leader", {{"identity", options_.identity}});
    if (options_.elected) options_.elected();
  }

  void complain(const Response& response) const {
    runtime::log_warning("cannot read or write the lease",
                         {{"lease", options_.name}, {"error", response.message}});
  }

  void leave() {
    role_ = Role::kOut;
    tick_.cancel();
    expiry_.cancel();
  }

  void depose(std::string_view why) {
    leave();
    runtime::log_error("lost the lease", {{"lease", options_.name}, {"cause", why}});
    if (options_.deposed) options_.deposed();
  }

  // A patch would need another permission, and a renewal may be in flight: read, then update until it holds.
  void free_lease() {
    send(get(target()), [this](const Response& current) {
      nlohmann::json lease = parse_lean(current.body);
      if (!current.ok() || holder_of(lease) != options_.identity) return finish_resigning();
      lease["spec"]["holderIdentity"] = "";
      send(update(target(), serialize(lease)), [this](const Response& written) {
        written.conflict() && resigned_ ? free_lease() : finish_resigning();
      });
    });
  }

  void finish_resigning() {
    tick_.cancel();
    if (resigned_) std::exchange(resigned_, nullptr)();
  }

  Client& client_;
  ElectionOptions options_;
  runtime::Clock::duration duration_;
  Role role_ = Role::kCandidate;
  nlohmann::json lease_;   // as last seen; null: there is none
  uint64_t renewals_ = 0;  // that succeeded
  runtime::Clock::time_point free_at_;
  runtime::Clock::time_point leader_until_;
  std::function<void()> resigned_;
  runtime::Inbox inbox_;
  runtime::Timer tick_;
  runtime::Timer expiry_;
};

Election::Election(Client& client, ElectionOptions options)
    : impl_(std::make_unique<Impl>(client, std::move(options))) {}

Election::~Election() = default;

bool Election::is_leader() const {
  return impl_->is_leader();
}

void Election::resign(std::function<void()> done) {
  impl_->resign(std::move(done));
}

}  // namespace slotwarden::kube
