#include "common/api/resources.h"

#include "common/api/fields.h"

namespace slotwarden {
namespace {

void add_scaled(Resources& sum, const Resources& other, int64_t sign) {
  sum.cpus += other.cpus * sign;
  sum.memory += other.memory * sign;
  for (const auto& [name, amount] : other.extended) sum.extended[name] += amount * sign;
  std::erase_if(sum.extended, [](const auto& entry) { return entry.second == 0; });
}

}  // namespace

Resources& Resources::operator+=(const Resources& other) {
  add_scaled(*this, other, 1);
  return *this;
}

Resources& Resources::operator-=(const Resources& other) {
  add_scaled(*this, other, -1);
  return *this;
}

void Resources::raise_to(const Resources& other) {
  cpus = std::max(cpus, other.cpus);
  memory = std::max(memory, other.memory);
  for (const auto& [name, amount] : other.extended) {
    if (amount > 0) extended[name] = std::max(extended[name], amount);
  }
}

bool Resources::fits_in(const Resources& room) const {
  return cpus <= room.cpus && memory <= room.memory && std::ranges::all_of(extended, [&](const auto& wanted) {
           const auto offered = room.extended.find(wanted.first);
           return offered != room.extended.end() && wanted.second <= offered->second;
         });
}

std::string describe(const Resources& resources) {
  std::string text = fmt::format("{} {}, {} memory", static_cast<double>(resources.cpus.value) / 1000,
                                 resources.cpus == kCore ? "cpu" : "cpus", approximate(resources.memory));
  for (const auto& [name, amount] : resources.extended) {
    const bool is_size = name == "ephemeral-storage" || name.starts_with("hugepages-");
    text += fmt::format(", {} {}", is_size ? approximate(Bytes{amount}) : std::to_string(amount), name);
  }
  return text;
}

void from_json(const nlohmann::json& json, Resources& resources) {
  for_each_entry(json, [&](const std::string& name, const nlohmann::json& quantity) {
    if (name == "cpu" || name == "cpus") {
      decode(quantity, resources.cpus);
    } else if (name == "memory") {
      decode(quantity, resources.memory);
    } else if (const int64_t amount = parse_count(quantity_text(quantity)); amount > 0) {
      resources.extended[name] = amount;
    } else {
      resources.extended.erase(name);
    }
  });
}

void to_json(nlohmann::json& json, const Resources& resources) {
  put(json, "cpus", resources.cpus);
  put(json, "memory", resources.memory);
  for (const auto& [name, amount] : resources.extended) put(json, name.c_str(), std::to_string(amount));
}

}  // namespace slotwarden
