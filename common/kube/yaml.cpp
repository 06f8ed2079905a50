#include "common/kube/yaml.h"

#include <unistd.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/kube/json.h"

namespace slotwarden::kube {
namespace {

constexpr size_t kLargestManifest = size_t{256} << 20;
// What aliases may add to a text, in rough bytes of memory. A few nested ones can ask for gigabytes.
constexpr size_t kMostAliasedBytes = size_t{256} << 20;
constexpr size_t kBytesPerNode = 64;

template <class Number>
std::optional<Number> whole_text_as(std::string_view text, auto format) {
  Number number{};
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, format);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::optional<nlohmann::json> plain_number(std::string text) {
  if (text.starts_with('_')) return std::nullopt;
  std::erase(text, '_');
  int sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.erase(0, 1);
  if (text.empty() || (std::isdigit(static_cast<unsigned char>(text[0])) == 0 && text[0] != '.'))
    return std::nullopt;
  for (auto [prefix, base] :
       {std::pair<std::string_view, int>{"0x", 16}, {"0o", 8}, {"0b", 2}, {"0", 8}, {"", 10}}) {
    if (!text.starts_with(prefix)) continue;
    auto number = whole_text_as<uint64_t>(std::string_view(text).substr(prefix.size()), base);
    if (number && *number <= INT64_MAX) return sign * static_cast<int64_t>(*number);
  }
  if (auto number = whole_text_as<double>(text, std::chars_format::general)) return sign * *number;
  return std::nullopt;
}

// yaml-cpp leaves scalars untyped. These are the YAML 1.1 rules that kubectl applies.
nlohmann::json plain_scalar(const std::string& text) {
  constexpr std::array kTrue = {"true", "True", "TRUE", "yes", "Yes", "YES", "y", "Y", "on", "On", "ON"};
  constexpr std::array kFalse = {"false", "False", "FALSE", "no", "No", "NO", "n", "N", "off", "Off", "OFF"};
  if (std::ranges::find(kTrue, text) != kTrue.end()) return true;
  if (std::ranges::find(kFalse, text) != kFalse.end()) return false;
  return plain_number(text).value_or(text);
}

// Turns the parser's events into JSON documents, without the cost of YAML::Node.
class DocumentBuilder final : public YAML::EventHandler {
 public:
  std::vector<nlohmann::json> documents;

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma the parser would report empty documents for ever.
    if (std::exchange(document_at_, mark.pos) == mark.pos)
      throw YAML::ParserException(mark, "unexpected character");
    anchors_.clear();
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(mark, anchor, {nullptr, kBytesPerNode});
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    bool typed = !expects_key() &&
                 (tag == "?" || tag.ends_with(":int") || tag.ends_with(":float") || tag.ends_with(":bool"));
    add(mark, anchor, {typed ? plain_scalar(text) : nlohmann::json(text), kBytesPerNode + text.size()});
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      throw YAML::ParserException(mark, "an alias refers to the value that holds it");
    add(mark, YAML::NullAnchor, copy(mark, found->second));
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, nlohmann::json::array());
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, nlohmann::json::object());
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Value {
    nlohmann::json json;
    size_t bytes = kBytesPerNode;
    size_t depth = 0;
  };
  struct Collection {
    YAML::Mark mark;
    YAML::anchor_t anchor;
    Value value;
    std::optional<std::string> key;
  };

  bool expects_key() const {
    return !open_.empty() && open_.back().value.json.is_object() && !open_.back().key;
  }

  Value copy(const YAML::Mark& mark, const Value& value) {
    copied_bytes_ += value.bytes;
    if (copied_bytes_ > kMostAliasedBytes)
      throw YAML::ParserException(mark, "its aliases expand past 256 MiB");
    return value;
  }

  void open(const YAML::Mark& mark, YAML::anchor_t anchor, nlohmann::json empty) {
    if (open_.size() >= kDeepestJson) throw YAML::ParserException(mark, "it is nested too deeply");
    open_.push_back({mark, anchor, {std::move(empty)}});
  }

  void close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    if (done.value.depth >= kDeepestJson) throw YAML::ParserException(done.mark, "it is nested too deeply");
    if (done.value.json.contains("<<")) merge(done.mark, done.value.json);
    add(done.mark, done.anchor, std::move(done.value));
  }

  static void merge(const YAML::Mark& mark, nlohmann::json& mapping) {
    nlohmann::json sources = std::move(mapping["<<"]);
    mapping.erase("<<");
    if (!sources.is_array()) sources = nlohmann::json::array({std::move(sources)});
    for (nlohmann::json& source : sources) {
      if (!source.is_object()) throw YAML::ParserException(mark, "<< needs a mapping or a list of mappings");
      mapping.get_ref<nlohmann::json::object_t&>().merge(source.get_ref<nlohmann::json::object_t&>());
    }
  }

  void add(const YAML::Mark& mark, YAML::anchor_t anchor, Value value) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = copy(mark, value);
    if (open_.empty()) {
      if (!value.json.is_null()) documents.push_back(std::move(value.json));
      return;
    }
    Collection& parent = open_.back();
    parent.value.bytes += value.bytes;
    parent.value.depth = std::max(parent.value.depth, value.depth + 1);
    if (parent.value.json.is_array()) {
      parent.value.json.push_back(std::move(value.json));
    } else if (parent.key) {
      parent.value.json[*std::exchange(parent.key, std::nullopt)] = std::move(value.json);
    } else if (!value.json.is_string()) {
      throw YAML::ParserException(mark, "a key must be a string");
    } else if (parent.value.json.contains(parent.key.emplace(value.json))) {
      throw YAML::ParserException(mark, fmt::format("\"{}\" is given twice", shortened(*parent.key, 100)));
    }
  }

  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  size_t copied_bytes_ = 0;
  int document_at_ = -1;
};

void add_objects(nlohmann::json object, std::string_view where, std::vector<nlohmann::json>& objects) {
  std::string kind = text_member(object, "kind");
  if (kind.empty()) throw Error("{} is not a Kubernetes object: it has no kind", where);
  if (!kind.ends_with("List") || !object.contains("items")) return objects.push_back(std::move(object));
  size_t number = 0;
  for (nlohmann::json& item : object["items"]) {
    // The items of a PodList, as the API server sends it, leave their kind out.
    if (item.is_object() && !item.contains("kind")) {
      item["kind"] = kind.substr(0, kind.size() - 4);
      item["apiVersion"] = text_member(object, "apiVersion");
    }
    add_objects(std::move(item), fmt::format("{}, item {}", where, ++number), objects);
  }
}

// The parser's own words for these two, which no editor shows, are "illegal map value".
std::string_view invisible_cause(std::string_view text) {
  if (text.find("\n\t") != std::string_view::npos) return "; indent with spaces, not tabs";
  if (text.find("\u00a0") != std::string_view::npos)
    return "; the text has no-break spaces, as if pasted from a web page";
  return "";
}

void emit_string(YAML::Emitter& out, const std::string& text) {
  // Other readers take "2025-01-02" for a date and "1:30" for a number.
  bool looks_typed = text.find_first_not_of("0123456789:-+._TZ") == std::string::npos || text == "<<" ||
                     text == "=" || text.starts_with('.') || !plain_scalar(text).is_string();
  if (printable(text) != text) {
    out << YAML::DoubleQuoted << YAML::EscapeNonAscii;
  } else if (looks_typed) {
    out << YAML::DoubleQuoted;
  }
  out << text;
}

void emit(YAML::Emitter& out, const nlohmann::json& json) {
  if (json.is_structured() && json.empty()) out << YAML::Flow;
  if (json.is_object()) {
    out << YAML::BeginMap;
    for (const auto& [key, value] : json.get_ref<const nlohmann::json::object_t&>()) {
      emit_string(out, key);
      emit(out, value);
    }
    out << YAML::EndMap;
  } else if (json.is_array()) {
    out << YAML::BeginSeq;
    for (const nlohmann::json& element : json) emit(out, element);
    out << YAML::EndSeq;
  } else if (json.is_string()) {
    emit_string(out, json.get_ref<const std::string&>());
  } else if (json.is_null()) {
    out << YAML::Null;
  } else {
    out << json.dump();
  }
}

}  // namespace

std::vector<nlohmann::json> parse_yaml(const std::string& text, std::string_view source) {
  std::istringstream input(text);
  DocumentBuilder builder;
  try {
    YAML::Parser parser(input);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    throw Error("{}, line {}: {}{}", printable(source), error.mark.line + 1, printable(error.msg),
                invisible_cause(text));
  }
  return std::move(builder.documents);
}

std::vector<nlohmann::json> parse_manifests(const std::string& text, std::string_view source) {
  std::vector<nlohmann::json> objects;
  size_t number = 0;
  for (nlohmann::json& document : parse_yaml(text, source)) {
    add_objects(std::move(document), fmt::format("{}, document {}", printable(source), ++number), objects);
  }
  return objects;
}

std::vector<nlohmann::json> read_manifests(const std::string& path) {
  if (path != "-") return parse_manifests(read_file(path, kLargestManifest), path);
  return parse_manifests(read_all(STDIN_FILENO, "standard input", kLargestManifest), "standard input");
}

std::string to_yaml(const nlohmann::json& json) {
  YAML::Emitter out;
  emit(out, json);
  return std::string(out.c_str()) + "\n";
}

}  // namespace slotwarden::kube
