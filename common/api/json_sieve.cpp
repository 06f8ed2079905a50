#include "common/api/json_sieve.h"

#include <vector>

namespace slotwarden {

// Takes the parser's events.
class JsonSieve::Builder {
 public:
  using Json = nlohmann::json;

  Builder(JsonSieve& sieve, Json& root) : sieve_(sieve), root_(root) {}

  bool null() { return scalar(nullptr); }
  bool boolean(bool value) { return scalar(value); }
  bool number_integer(int64_t value) { return scalar(value); }
  bool number_unsigned(uint64_t value) { return scalar(value); }
  bool number_float(double value, const std::string& /*text*/) { return scalar(value); }
  bool string(const std::string& value) { return scalar(value); }
  static bool binary(const Json::binary_t& /*value*/) { return false; }
  bool start_object(size_t /*size*/) { return open(Json::value_t::object); }
  bool start_array(size_t /*size*/) { return open(Json::value_t::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(const std::string& name) {
    if (skipping_ == 0) key_ = name;
    return true;
  }

  bool parse_error(size_t /*at*/, const std::string& /*token*/, const Json::exception& error) {
    sieve_.on_error(error);
    return false;
  }

 private:
  // Where the next value goes; null if it is dropped.
  Json* place(bool is_object, bool is_list) {
    if (skipping_ > 0) return nullptr;
    const bool is_member = !open_.empty() && open_.back()->is_object();
    if (!sieve_.wants({open_.size(), is_member ? &key_ : nullptr, is_object, is_list})) return nullptr;
    if (open_.empty()) return &root_;
    return is_member ? &open_.back()->get_ref<Json::object_t&>()[key_] : &open_.back()->emplace_back();
  }

  bool scalar(const auto& value) {
    if (Json* const target = place(false, false)) *target = value;
    return true;
  }

  bool open(Json::value_t type) {
    if (Json* const target = place(type == Json::value_t::object, type == Json::value_t::array)) {
      open_.push_back(&(*target = Json(type)));
    } else {
      ++skipping_;
    }
    return true;
  }

  bool close() {
    if (skipping_ > 0) {
      --skipping_;
      return true;
    }
    open_.pop_back();
    if (!open_.empty()) sieve_.on_end(open_.size(), *open_.back());
    return true;
  }

  JsonSieve& sieve_;
  Json& root_;
  std::vector<Json*> open_;
  std::string key_;
  size_t skipping_ = 0;  // depth inside a dropped value
};

nlohmann::json JsonSieve::parse(std::string_view text) {
  nlohmann::json root;
  Builder builder(*this, root);
  if (!nlohmann::json::sax_parse(text, &builder)) return nullptr;
  return root;
}

}  // namespace slotwarden
