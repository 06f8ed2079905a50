#include "common/kube/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/api/fields.h"
#include "common/base/error.h"

namespace slotwarden::kube {
namespace {

using Json = nlohmann::json;

// A SAX handler that builds a document without the parts nobody reads, which are over half of a pod. With a
// visitor, the elements of the top-level "items" go there instead, so a list is never in memory whole.
class LeanBuilder {
 public:
  LeanBuilder(const std::vector<std::string>& skip, const JsonVisitor* visit_item)
      : skip_(skip), visit_item_(visit_item) {}

  Json parse(std::string_view text) { return Json::sax_parse(text, this) ? std::move(root_) : Json(); }

  bool null() { return scalar(nullptr); }
  bool boolean(bool value) { return scalar(value); }
  bool number_integer(int64_t value) { return scalar(value); }
  bool number_unsigned(uint64_t value) { return scalar(value); }
  bool number_float(double value, const std::string& /*text*/) { return scalar(value); }
  bool string(const std::string& value) { return scalar(value); }
  bool binary(const Json::binary_t& /*value*/) { return false; }
  bool start_object(size_t /*size*/) { return open(Json::value_t::object); }
  bool start_array(size_t /*size*/) { return open(Json::value_t::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(const std::string& name) {
    if (skipping_ == 0) key_ = name;
    return true;
  }
  bool parse_error(size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) {
    return false;
  }

 private:
  Json& next_slot() {
    if (open_.empty()) return root_;
    Json& parent = *open_.back();
    return parent.is_object() ? parent.get_ref<Json::object_t&>()[key_] : parent.emplace_back();
  }

  bool scalar(const auto& value) {
    if (skipping_ == 0) next_slot() = value;
    return true;
  }

  bool unwanted() const {
    if (open_.size() >= kDeepestJson) return true;
    if (open_.empty() || !open_.back()->is_object()) return false;
    return key_ == "managedFields" || std::ranges::find(skip_, key_) != skip_.end();
  }

  bool open(Json::value_t type) {
    if (skipping_ > 0 || unwanted()) {
      ++skipping_;
      return true;
    }
    if (open_.size() == 1)
      in_items_ = visit_item_ != nullptr && key_ == "items" && type == Json::value_t::array;
    open_.push_back(&(next_slot() = Json(type)));
    return true;
  }

  bool close() {
    if (skipping_ > 0) {
      --skipping_;
      return true;
    }
    open_.pop_back();
    if (in_items_ && open_.size() == 2) {
      (*visit_item_)(open_.back()->back());
      open_.back()->clear();
    }
    return true;
  }

  const std::vector<std::string>& skip_;
  const JsonVisitor* visit_item_;
  Json root_;
  std::vector<Json*> open_;
  std::string key_;
  size_t skipping_ = 0;  // depth inside a dropped value
  bool in_items_ = false;
};

}  // namespace

Json parse_lean(std::string_view text, const std::vector<std::string>& skip) {
  return LeanBuilder(skip, nullptr).parse(text);
}

void visit_json(std::string_view text, const JsonVisitor& visit) {
  Json json = parse_lean(text);
  if (json.is_null()) throw Error("the API server's answer is not JSON");
  visit(json);
}

std::optional<ListPosition> visit_list(std::string_view text, const std::vector<std::string>& skip,
                                       const JsonVisitor& visit) {
  Json list = LeanBuilder(skip, &visit).parse(text);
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
