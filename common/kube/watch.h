#pragma once

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "common/kube/client.h"

namespace slotwarden::kube {

struct ObjectId {
  std::string ns;
  std::string name;
  std::string uid;
};

// Only `changed` is required. None may destroy the watch.
template <class T>
struct WatchHandlers {
  // An object is new or has changed.
  std::function<void(T object)> changed;
  // An object is gone, or no longer selected. `last` is its final state, and is absent if that is malformed
  // or the deletion was found by a new list. A name's old object is deleted before its new one is reported.
  std::function<void(const ObjectId& id, std::optional<T> last)> deleted;
  // A whole list has been delivered: the first, and one after each time the watch could not be resumed.
  std::function<void()> synced;
  // `from_json` threw for this version of an object, which is logged and otherwise skipped.
  std::function<void(const ObjectId& id, const std::string& problem)> malformed;
  // A list or watch failed. It is logged, and tried again for ever.
  std::function<void(const Response& response)> failed;
};

// The part of Watch<T> that does not depend on T.
class UntypedWatch {
 public:
  struct Handlers {
    std::function<void(const nlohmann::json&)> decode;  // keeps the object for the next call, or throws
    std::function<void()> changed;
    std::function<void(const ObjectId&)> deleted;
    std::function<void()> synced;
    std::function<void(const ObjectId&, const std::string&)> malformed;
    std::function<void(const Response&)> failed;
  };

  UntypedWatch(Client& client, Selection selection, Handlers handlers);
  ~UntypedWatch();
  bool synced() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// Follows a collection from construction to destruction: lists it in pages, then watches from there, resuming
// after a cut and listing again when it must. Objects arrive one at a time on the loop, decoded by
// `from_json(const nlohmann::json&, T&)`. It keeps only their names. The client must outlive it.
template <class T>
class Watch {
 public:
  Watch(Client& client, Selection selection, WatchHandlers<T> handlers)
      : handlers_(std::move(handlers)), watch_(client, std::move(selection), untyped_handlers()) {}

  // Whether the first list has been delivered.
  bool synced() const { return watch_.synced(); }

 private:
  UntypedWatch::Handlers untyped_handlers() {
    return {
        .decode =
            [this](const nlohmann::json& json) {
              T object;
              from_json(json, object);
              decoded_ = std::move(object);
            },
        .changed = [this] { handlers_.changed(*std::exchange(decoded_, std::nullopt)); },
        .deleted =
            [this](const ObjectId& id) {
              std::optional<T> last = std::exchange(decoded_, std::nullopt);
              if (handlers_.deleted) handlers_.deleted(id, std::move(last));
            },
        .synced = handlers_.synced,
        .malformed = handlers_.malformed,
        .failed = handlers_.failed,
    };
  }

  WatchHandlers<T> handlers_;
  std::optional<T> decoded_;
  UntypedWatch watch_;
};

}  // namespace slotwarden::kube
