#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "common/kube/watch.h"

namespace slotwarden::kube {

// A watch that keeps the objects, for small collections. One that turns malformed keeps its last good state.
// T has `meta.ns` and `meta.name`.
template <class T>
class Cache {
 public:
  using Objects = std::map<std::pair<std::string, std::string>, T>;  // by namespace and name

  // `changed` runs after each whole list and after every change that follows the first.
  Cache(Client& client, Selection selection, std::function<void()> changed = nullptr)
      : changed_(std::move(changed)),
        watch_(client, std::move(selection),
               {.changed = [this](T object) { put(std::move(object)); },
                .deleted = [this](const ObjectId& id, const std::optional<T>&) { erase(id); },
                .synced = [this] { notify(); }}) {}

  bool synced() const { return watch_.synced(); }
  const Objects& objects() const { return objects_; }

  // Valid until the loop's next callback.
  const T* find(const std::string& ns, const std::string& name) const {
    auto found = objects_.find({ns, name});
    return found == objects_.end() ? nullptr : &found->second;
  }

 private:
  void put(T object) {
    typename Objects::key_type key{object.meta.ns, object.meta.name};
    objects_.insert_or_assign(std::move(key), std::move(object));
    notify();
  }
  void erase(const ObjectId& id) {
    objects_.erase({id.ns, id.name});
    notify();
  }
  void notify() {
    if (changed_ && synced()) changed_();
  }

  std::function<void()> changed_;
  Objects objects_;
  Watch<T> watch_;
};

}  // namespace slotwarden::kube
