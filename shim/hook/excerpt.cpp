#include "shim/hook/excerpt.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "common/base/error.h"

namespace slotwarden::hook {
namespace {

using nlohmann::json;

// Takes the parser's events. The library's own filter still builds much of what it drops, and is quadratic in
// a list of objects.
class Excerptor {
 public:
  Excerptor(json& root, std::initializer_list<std::string_view> paths) : paths_(paths), member_(&root) {}

  bool null() { return put(nullptr); }
  bool boolean(bool value) { return put(value); }
  bool number_integer(int64_t value) { return put(value); }
  bool number_unsigned(uint64_t value) { return put(value); }
  bool number_float(double value, const std::string& /*text*/) { return put(value); }
  bool string(const std::string& value) { return put(value); }
  static bool binary(const json::binary_t& /*value*/) { return false; }  // not in JSON
  bool start_object(size_t /*size*/) { return open(json::value_t::object); }
  bool start_array(size_t /*size*/) { return open(json::value_t::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(const std::string& name) {
    const Level& level = levels_.back();
    member_ = nullptr;
    if (level.kept == nullptr) return true;
    path_.resize(level.path_size);
    path_.append(name).push_back('/');
    const auto meets = [&](std::string_view path) {
      return path.starts_with(path_) || path_.starts_with(path);
    };
    if (std::ranges::any_of(paths_, meets)) member_ = &(*level.kept)[name];
    return true;
  }

  static bool parse_error(size_t /*at*/, const std::string& /*token*/, const std::exception& error) {
    throw Error("{}", error.what());
  }

 private:
  struct Level {
    json* kept;  // null for an object or list that is dropped
    size_t path_size;
  };

  // Where the next value goes; null if nowhere.
  json* place() {
    json* const parent = levels_.empty() ? nullptr : levels_.back().kept;
    if (parent != nullptr && parent->is_array()) return &parent->emplace_back();
    return std::exchange(member_, nullptr);
  }

  bool put(const auto& value) {
    if (json* const target = place()) *target = value;
    return true;
  }

  bool open(json::value_t type) {
    constexpr size_t kDeepest = 32;
    if (levels_.size() == kDeepest) throw Error("it is nested more than {} deep", kDeepest);
    json* const target = place();
    if (target != nullptr) *target = json(type);
    levels_.push_back({target, path_.size()});
    return true;
  }

  bool close() {
    path_.resize(levels_.back().path_size);
    levels_.pop_back();
    return true;
  }

  std::initializer_list<std::string_view> paths_;
  std::vector<Level> levels_;
  std::string path_;
  json* member_;
};

}  // namespace

nlohmann::json excerpt(std::string_view text, std::initializer_list<std::string_view> paths) {
  json root;
  Excerptor excerptor(root, paths);
  json::sax_parse(text, &excerptor);
  return root;
}

}  // namespace slotwarden::hook
