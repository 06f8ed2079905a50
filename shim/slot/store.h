#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/fd.h"
#include "shim/slot/policy.h"
#include "shim/slot/slot_record.h"

namespace slotwarden::slot {

inline constexpr std::string_view kStateDirectory = "/run/slotwarden";

// Whether `id` may name a container or a pod here: runc's alphabet, at most 128 bytes, no leading dot.
bool is_valid_id(std::string_view id);

// The node's state, shared by hooks, keepers and the agent, which may all use it at once:
//
//   policy.json        Policy, from the agent
//   slots/ID           SlotRecord; it appears by rename (IN_MOVED_TO) and goes by unlink (IN_DELETE)
//   evidence/ID        Evidence; replaced by rename whenever it grows
//   claims/KEY@BYTES   MemoryPromise; the name alone lets the hook add them up
//
// Names that start with a dot are drafts. A slot may end at any moment, so a missing entry is an ordinary
// result. Failures of the file system throw.
class Store {
 public:
  // Makes the folders, for root alone, if they are missing.
  explicit Store(std::string directory = std::string(kStateDirectory));

  const std::string& directory() const { return directory_; }
  std::string slots_directory() const { return directory_ + "/slots"; }
  std::string evidence_directory() const { return directory_ + "/evidence"; }
  std::string promises_directory() const { return directory_ + "/claims"; }

  // Until there is a policy the hook starts no pod, so that none escapes it after a reboot.
  void save_policy(const Policy& policy) const;
  std::optional<Policy> policy() const;

  void add(const SlotRecord& record) const;
  std::vector<std::string> ids() const;
  std::optional<SlotRecord> find(const std::string& id) const;
  // Every slot record that can be read.
  std::vector<SlotRecord> slot_records() const;
  // Drops the slot record and its evidence, and its promise unless the rest of the pod still needs that.
  // Poststop does this; the agent does it for a slot record whose cgroup is long gone.
  void remove(const SlotRecord& record) const;

  // While the result is open, the slot counts as kept. The hook passes it on to the keeper.
  [[nodiscard]] Fd keep(const std::string& id) const;
  bool is_kept(const std::string& id) const;
  // For a container that has ended. It gives up after 3 s, on a keeper that is stopped.
  void await_keeper(const std::string& id) const;

  Evidence evidence(const std::string& id) const;
  // Merges `news` into the slot's evidence and returns the whole. Saves nothing if the slot is gone.
  Evidence note(const std::string& id, const Evidence& news) const;
  // Call it before signalling the slot, so that the verdict cannot miss it.
  void note_cause(const std::string& id, Cause cause) const;

  // Held while deciding on a promise and adding it, so that two starts never count on the same memory.
  [[nodiscard]] Fd lock_promises() const;
  void add(const MemoryPromise& promise) const;
  void remove_promise(const std::string& key) const;
  std::vector<MemoryPromise> promises() const;
  // Only `key` and `limit` of each promise, at the cost of one directory listing.
  std::vector<MemoryPromise> promise_sizes() const;

 private:
  std::string directory_;
};

}  // namespace slotwarden::slot
