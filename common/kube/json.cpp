#include "common/kube/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/api/fields.h"
#include "common/api/json_sieve.h"
#include "common/base/error.h"

namespace slotwarden::kube {
namespace {

using Json = nlohmann::json;

// Drops the parts nobody reads, which are over half of a pod. With a visitor, the elements of the top-level
// "items" go there instead, so a list is never in memory whole.
class LeanSieve final : public JsonSieve {
 public:
  LeanSieve(const std::vector<std::string>& skip, const JsonVisitor* visit_item)
      : skip_(skip), visit_item_(visit_item) {}

 private:
  bool wants(const Value& value) override {
    if (!value.is_object && !value.is_list) return true;
    if (value.depth == 1) in_items_ = value.is_list && value.key != nullptr && *value.key == "items";
    if (value.depth >= kDeepestJson) return false;
    return value.key == nullptr ||
           (*value.key != "managedFields" && std::ranges::count(skip_, *value.key) == 0);
  }

  void on_end(size_t depth, Json& parent) override {
    if (visit_item_ == nullptr || !in_items_ || depth != 2) return;
    (*visit_item_)(parent.back());
    parent.clear();
  }

  const std::vector<std::string>& skip_;
  const JsonVisitor* visit_item_;
  bool in_items_ = false;
};

}  // namespace

Json parse_lean(std::string_view text, const std::vector<std::string>& skip) {
  return LeanSieve(skip, nullptr).parse(text);
}

void visit_json(std::string_view text, const JsonVisitor& visit) {
  Json json = parse_lean(text);
  if (json.is_null()) throw Error("the API server's answer is not JSON");
  visit(json);
}

std::optional<ListPosition> visit_list(std::string_view text, const std::vector<std::string>& skip,
                                       const JsonVisitor& visit) {
  Json list = LeanSieve(skip, &visit).parse(text);
  if (!list.contains("items")) return std::nullopt;
  const Json& metadata = member(list, "metadata");
  return ListPosition{text_member(metadata, "resourceVersion"), text_member(metadata, "continue")};
}

const Json& member(const Json& json, std::string_view key) {
  static const Json kAbsent;
  auto found = json.find(key);
  return found == json.end() ? kAbsent : *found;
}

const std::string& text_member(const Json& json, std::string_view key) {
  static const std::string kAbsent;
  const Json& value = member(json, key);
  return value.is_string() ? value.get_ref<const std::string&>() : kAbsent;
}

}  // namespace slotwarden::kube
