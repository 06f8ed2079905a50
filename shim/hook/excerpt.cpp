#include "shim/hook/excerpt.h"

#include <algorithm>
#include <array>

#include "common/api/json_sieve.h"
#include "common/base/error.h"

namespace slotwarden::hook {
namespace {

class PathSieve final : public JsonSieve {
 public:
  explicit PathSieve(std::initializer_list<std::string_view> paths) : paths_(paths) {}

 private:
  static constexpr size_t kDeepest = 32;

  bool wants(const Value& value) override {
    if (value.depth > kDeepest) throw Error("it is nested more than {} deep", kDeepest);
    path_.resize(path_sizes_.at(value.depth));
    if (value.key != nullptr) path_.append(*value.key).push_back('/');
    path_sizes_.at(value.depth + 1) = path_.size();
    return std::ranges::any_of(
        paths_, [&](std::string_view path) { return path.starts_with(path_) || path_.starts_with(path); });
  }

  void on_error(const std::exception& error) override { throw Error("{}", error.what()); }

  std::initializer_list<std::string_view> paths_;
  std::string path_;
  std::array<size_t, kDeepest + 2> path_sizes_{};  // of the way to each depth
};

}  // namespace

nlohmann::json excerpt(std::string_view text, std::initializer_list<std::string_view> paths) {
  return PathSieve(paths).parse(text);
}

}  // namespace slotwarden::hook
