#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/api/resources.h"

namespace slotwarden::negotiator {

// One kind of resource, so that a rule can be written once for all of them.
class ResourceKind {
 public:
  // "cpus", "memory" or an extended resource's name.
  explicit ResourceKind(std::string name);

  const std::string& name() const { return name_; }
  bool is_cpus() const { return kind_ == Kind::kCpus; }

  // Millicores, bytes or a count.
  int64_t in(const Resources& resources) const {
    if (kind_ == Kind::kCpus) return resources.cpus.value;
    if (kind_ == Kind::kMemory) return resources.memory.value;
    const auto found = resources.extended.find(name_);
    return found == resources.extended.end() ? 0 : found->second;
  }
  void set(Resources& resources, int64_t amount) const;

  // One whole of it: a core, a byte, a device.
  int64_t unit() const { return is_cpus() ? kCore.value : 1; }
  // "2.5", "1.5Gi". A negative amount reads as 0.
  std::string figure(int64_t amount) const;
  // "2.5 cpus", "1.5Gi memory", "1 nvidia.com/gpu".
  std::string describe(int64_t amount) const;

 private:
  enum class Kind { kCpus, kMemory, kExtended };

  std::string name_;
  Kind kind_;
};

// The first resource of which `room` has less than `request`: CPU, then memory, then the rest by name.
std::optional<ResourceKind> first_short(const Resources& request, const Resources& room);

// The largest part of any resource in `whole` that `part` amounts to. Those that `whole` lacks are left out.
double dominant_share(const Resources& part, const Resources& whole);

// What `room` lacks of `request`; zero where it has enough.
Resources shortfall(const Resources& request, const Resources& room);

// The largest part of any resource in `request` that `room` lacks.
inline double part_lacking(const Resources& request, const Resources& room) {
  return dominant_share(shortfall(request, room), request);
}

// Adds `part` if `sign` is 1 and subtracts it if `sign` is -1.
inline void add(Resources& sum, const Resources& part, int sign) {
  sum.cpus += part.cpus * sign;
  sum.memory += part.memory * sign;
  if (part.extended.empty()) return;
  const Resources rest{.extended = part.extended};
  sign > 0 ? sum += rest : sum -= rest;
}

inline Resources operator+(Resources a, const Resources& b) {
  add(a, b, 1);
  return a;
}

inline Resources operator-(Resources a, const Resources& b) {
  add(a, b, -1);
  return a;
}

}  // namespace slotwarden::negotiator
