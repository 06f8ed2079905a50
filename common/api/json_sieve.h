#pragma once

#include <cstddef>
#include <exception>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace slotwarden {

// Parses JSON and builds only the parts that a subclass wants. The rest is checked, and takes no memory.
// The library's own filter still builds much of what it drops, and is quadratic in a list of objects.
class JsonSieve {
 public:
  virtual ~JsonSieve() = default;

  // Null if `text` is not JSON.
  nlohmann::json parse(std::string_view text);

 protected:
  struct Value {
    size_t depth;            // 0 for the document itself
    const std::string* key;  // null unless it is a member of an object
    bool is_object = false;
    bool is_list = false;
  };

  // Asked in the order of the text, but not for what is inside a dropped value.
  virtual bool wants(const Value& value) = 0;
  // An object or list at `depth` is now whole in `parent`.
  virtual void on_end(size_t /*depth*/, nlohmann::json& /*parent*/) {}
  virtual void on_error(const std::exception& /*error*/) {}

 private:
  class Builder;
};

}  // namespace slotwarden
