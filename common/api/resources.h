#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "common/api/quantity.h"

namespace slotwarden {

// What a pod requests or a node offers.
struct Resources {
  MilliCpu cpus;
  Bytes memory;
  // Everything else by its Kubernetes name: GPUs, huge pages, ephemeral-storage. It holds no zeros.
  std::map<std::string, int64_t> extended;

  Resources& operator+=(const Resources& other);
  Resources& operator-=(const Resources& other);
  // Raises each resource to at least that of `other`.
  void raise_to(const Resources& other);
  bool fits_in(const Resources& room) const;

  auto operator<=>(const Resources&) const = default;
};

// "2 cpus, 700Mi memory, 1 nvidia.com/gpu".
std::string describe(const Resources& resources);

// A map of quantities. CPU is read from "cpu" or "cpus", and written as "cpus".
void from_json(const nlohmann::json& json, Resources& resources);
void to_json(nlohmann::json& json, const Resources& resources);

}  // namespace slotwarden
