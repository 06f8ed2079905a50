// Field numbers are those of pkg/api/api.proto in github.com/containerd/nri.
#include "shim/nri/adjustment.h"

#include <algorithm>
#include <map>
#include <protozero/pbf_writer.hpp>

#include "common/api/gate.h"
#include "common/api/names.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "shim/install/handler.h"
#include "shim/install/wire.h"

namespace slotwarden::nri {
namespace {

using install::protobuf_field;
using install::protobuf_fields;
using protozero::pbf_writer;
using Annotations = std::map<std::string_view, std::string_view>;

constexpr uint32_t kAnnotationsField = 6;  // Of a pod and of a container.
constexpr uint32_t kCreateRuntimeField = 2;
constexpr uint32_t kPoststopField = 6;

Annotations annotations_of(std::string_view object) {
  Annotations annotations;
  for (const std::string_view entry : protobuf_fields(object, kAnnotationsField))
    annotations[protobuf_field(entry, 1)] = protobuf_field(entry, 2);
  return annotations;
}

bool has_annotation(const Annotations& annotations, std::string_view key, std::string_view value) {
  const auto found = annotations.find(key);
  return found != annotations.end() && found->second == value;
}

void check_handler(const Setup& setup, std::string_view pod, const Annotations& annotations) {
  constexpr uint32_t kHandlerField = 7;
  const std::string handler(has_annotation(annotations, kUntrustedAnnotation, "true")
                                ? "untrusted"
                                : protobuf_field(pod, kHandlerField));
  if (setup.handlers.contains(handler)) return;
  if (handler.empty()) throw Error("Slotwarden cannot confine it, because {}", kDefaultIsNotRunc);
  throw Error(
      "Slotwarden cannot confine it, because runc does not run the handler \"{}\"; choose another "
      "RuntimeClass, or none",
      shortened(printable(handler), 100));
}

// By its name, because the install folder may have changed since the handler was added.
bool has_hook(std::string_view container) {
  constexpr uint32_t kHooksField = 10;
  return std::ranges::any_of(
      protobuf_fields(protobuf_field(container, kHooksField), kCreateRuntimeField),
      [](std::string_view hook) { return protobuf_field(hook, 1).ends_with("/slotwarden-hook"); });
}

bool gate_is_closed(std::string_view container) {
  constexpr uint32_t kEnvironmentField = 8;
  const std::string prefix = fmt::format("{}=", kGateVariable);
  std::vector<std::string_view> gates = protobuf_fields(container, kEnvironmentField);
  std::erase_if(gates, [&](std::string_view variable) { return !variable.starts_with(prefix); });
  if (gates.empty() || gates.back().substr(prefix.size()) != kClosedGate) return false;
  // containerd lists the image's variables before the pod's, and would change only the first.
  if (gates.size() > 1)
    throw Error("its image sets {}, which is Slotwarden's own; build the image without it", kGateVariable);
  return true;
}

void add_pair(pbf_writer& parent, uint32_t field, std::string_view key, std::string_view value) {
  pbf_writer pair(parent, field);
  pair.add_bytes(1, key.data(), key.size());
  pair.add_bytes(2, value.data(), value.size());
}

void add_hook(pbf_writer& hooks, uint32_t field, const std::string& path, const char* stage) {
  pbf_writer hook(hooks, field);
  hook.add_string(1, path);
  hook.add_string(2, "slotwarden-hook");
  hook.add_string(2, stage);
  pbf_writer(hook, 4).add_int64(1, install::kHookTimeoutSeconds);
}

}  // namespace

std::string adjust_container(const Setup& setup, std::string_view request) {
  constexpr uint32_t kNewAnnotations = 2;
  constexpr uint32_t kNewEnvironment = 4;
  constexpr uint32_t kNewHooks = 5;
  const std::string_view pod = protobuf_field(request, 1);
  const std::string_view container = protobuf_field(request, 2);
  const Annotations annotations = annotations_of(pod);
  if (!has_annotation(annotations, names::kConfineAnnotation, "true")) return "";
  check_handler(setup, pod, annotations);
  const bool opens_gate = gate_is_closed(container);

  std::string response;
  {
    pbf_writer writer(response);
    pbf_writer adjustment(writer, 1);
    // Two plugins may not set the same annotation.
    const Annotations present = annotations_of(container);
    for (const auto& [key, value] : annotations) {
      if (key.starts_with("slotwarden.dev/") && !has_annotation(present, key, value))
        add_pair(adjustment, kNewAnnotations, key, value);
    }
    if (opens_gate) add_pair(adjustment, kNewEnvironment, kGateVariable, kOpenGate);
    if (!has_hook(container)) {
      pbf_writer hooks(adjustment, kNewHooks);
      add_hook(hooks, kCreateRuntimeField, setup.hook, "createRuntime");
      add_hook(hooks, kPoststopField, setup.hook, "poststop");
    }
  }
  return response;
}

}  // namespace slotwarden::nri
