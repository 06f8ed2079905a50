#pragma once

#include <algorithm>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "common/api/time.h"

namespace slotwarden {

// At most one time for each key. Code that reads no clock keeps these in place of timers.
template <class Key>
class Deadlines {
 public:
  void set(const Key& key, Time when) {
    cancel(key);
    by_key_.emplace(key, when);
    by_time_.emplace(when, key);
  }

  void cancel(const Key& key) {
    if (const auto old = by_key_.extract(key)) by_time_.erase({old.mapped(), old.key()});
  }

  std::optional<Time> find(const Key& key) const {
    const auto found = by_key_.find(key);
    return found == by_key_.end() ? std::nullopt : std::optional(found->second);
  }

  std::optional<Time> next() const {
    return by_time_.empty() ? std::nullopt : std::optional(by_time_.begin()->first);
  }

  // Removes and returns the keys whose time has come, earliest first.
  std::vector<Key> take_due(Time now) {
    std::vector<Key> due;
    while (!by_time_.empty() && by_time_.begin()->first <= now) {
      due.push_back(std::move(by_time_.extract(by_time_.begin()).value().second));
      by_key_.erase(due.back());
    }
    return due;
  }

 private:
  std::map<Key, Time> by_key_;
  std::set<std::pair<Time, Key>> by_time_;
};

// A deadline that has always passed.
inline constexpr Time kAtOnce{};

inline std::optional<Time> earliest(std::initializer_list<std::optional<Time>> times) {
  std::optional<Time> first;
  for (const std::optional<Time>& time : times) {
    if (time) first = std::min(*time, first.value_or(*time));
  }
  return first;
}

}  // namespace slotwarden
