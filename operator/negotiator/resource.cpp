#include "operator/negotiator/resource.h"

#include <fmt/core.h>

#include <algorithm>

namespace slotwarden::negotiator {

ResourceKind::ResourceKind(std::string name) : name_(std::move(name)), kind_(Kind::kExtended) {
  if (name_ == "cpus") kind_ = Kind::kCpus;
  if (name_ == "memory") kind_ = Kind::kMemory;
}

void ResourceKind::set(Resources& resources, int64_t amount) const {
  if (kind_ == Kind::kCpus) {
    resources.cpus = {amount};
  } else if (kind_ == Kind::kMemory) {
    resources.memory = {amount};
  } else if (amount == 0) {
    resources.extended.erase(name_);
  } else {
    resources.extended[name_] = amount;
  }
}

std::string ResourceKind::figure(int64_t amount) const {
  amount = std::max<int64_t>(amount, 0);
  if (is_cpus()) return fmt::format("{}", static_cast<double>(amount) / 1000);
  const bool is_size =
      kind_ == Kind::kMemory || name_ == "ephemeral-storage" || name_.starts_with("hugepages-");
  return is_size ? approximate(Bytes{amount}) : std::to_string(amount);
}

std::string ResourceKind::describe(int64_t amount) const {
  return fmt::format("{} {}", figure(amount), is_cpus() && amount == kCore.value ? "cpu" : name_);
}

std::optional<ResourceKind> first_short(const Resources& request, const Resources& room) {
  if (request.cpus > room.cpus) return ResourceKind("cpus");
  if (request.memory > room.memory) return ResourceKind("memory");
  for (const auto& [name, amount] : request.extended) {
    if (ResourceKind resource(name); amount > resource.in(room)) return resource;
  }
  return std::nullopt;
}

double dominant_share(const Resources& part, const Resources& whole) {
  const auto share = [](int64_t some, int64_t all) {
    return all > 0 ? static_cast<double>(some) / static_cast<double>(all) : 0;
  };
  double most =
      std::max(share(part.cpus.value, whole.cpus.value), share(part.memory.value, whole.memory.value));
  for (const auto& [name, amount] : part.extended) {
    const auto all = whole.extended.find(name);
    if (all != whole.extended.end()) most = std::max(most, share(amount, all->second));
  }
  return most;
}

Resources shortfall(const Resources& request, const Resources& room) {
  Resources lacking{std::max(request.cpus - room.cpus, {}), std::max(request.memory - room.memory, {})};
  for (const auto& [name, amount] : request.extended) {
    if (const int64_t missing = amount - ResourceKind(name).in(room); missing > 0)
      lacking.extended[name] = missing;
  }
  return lacking;
}

}  // namespace slotwarden::negotiator
