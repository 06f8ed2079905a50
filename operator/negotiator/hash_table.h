#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "operator/negotiator/prefetch.h"

namespace slotwarden::negotiator {

// Owns objects and finds them by their member `key`, which must not change. An object never moves.
//
// The hashes are kept in one array and probed in a row, so a search reads one cache line and only the object
// that it finds, and growing reads no object at all. std::unordered_map follows a pointer for each step of
// either, which with 100,000 jobs is a trip to memory.
template <class T>
class HashTable {
 public:
  using Key = decltype(T::key);

  // Null if there is none.
  T* find(const Key& key) const {
    return slots_.empty() ? nullptr : slots_[position_of(key, hash_of(key))].object.get();
  }

  // The object with this key, and whether it had to be made.
  std::pair<T&, bool> find_or_add(Key key) {
    if (size_ * 4 >= slots_.size() * 3) grow();
    const uint64_t hash = hash_of(key);
    Slot& slot = slots_[position_of(key, hash)];
    if (slot.object) return {*slot.object, false};
    slot = {hash, std::make_unique<T>()};
    slot.object->key = std::move(key);
    ++size_;
    return {*slot.object, true};
  }

  // Destroys an object of this table.
  void erase(const T& object) {
    size_t hole = position_of(object.key, hash_of(object.key));
    slots_[hole] = {};
    --size_;
    // A search stops at a hole, so whatever was pushed past it moves back.
    for (size_t later = wrap(hole + 1); slots_[later].object; later = wrap(later + 1)) {
      if (wrap(later - home_of(slots_[later].hash)) < wrap(later - hole)) continue;
      slots_[hole] = std::move(slots_[later]);
      hole = later;
    }
  }

  // Prefetches for a search that is soon to come.
  void expect(const Key& key) const {
    if (!slots_.empty()) prefetch(&slots_[home_of(hash_of(key))]);
  }

  // In no particular order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Slot& slot : slots_) {
      if (slot.object) visit(std::as_const(*slot.object));
    }
  }

 private:
  struct Slot {
    uint64_t hash = 0;
    std::unique_ptr<T> object;
  };

  // std::hash leaves a pointer as it is. Fibonacci hashing spreads it over the high bits.
  static uint64_t hash_of(const Key& key) { return std::hash<Key>()(key) * 0x9e3779b97f4a7c15; }
  size_t home_of(uint64_t hash) const { return hash >> (64 - std::countr_zero(slots_.size())); }
  size_t wrap(size_t position) const { return position & (slots_.size() - 1); }

  // Where the key is, or else where it would go.
  size_t position_of(const Key& key, uint64_t hash) const {
    size_t position = home_of(hash);
    while (slots_[position].object &&
           (slots_[position].hash != hash || slots_[position].object->key != key)) {
      position = wrap(position + 1);
    }
    return position;
  }

  void grow() {
    std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(std::max<size_t>(4, slots_.size() * 2)));
    for (Slot& slot : old) {
      if (!slot.object) continue;
      const size_t position = position_of(slot.object->key, slot.hash);
      slots_[position] = std::move(slot);
    }
  }

  std::vector<Slot> slots_;  // A power of two of them, of which a quarter or more are empty.
  size_t size_ = 0;
};

}  // namespace slotwarden::negotiator
