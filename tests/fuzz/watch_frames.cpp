#include <nlohmann/json.hpp>

#include "common/api/node.h"
#include "common/api/node_report.h"
#include "common/api/pod.h"
#include "common/api/quota_group.h"
#include "common/api/slot_job.h"
#include "common/api/slot_policy.h"
#include "common/kube/frames.h"
#include "common/kube/json.h"
#include "tests/fuzz/fuzz.h"

namespace slotwarden::fuzz {
namespace {

std::vector<std::string> frames_of(std::string_view stream, size_t chunk) {
  std::vector<std::string> frames;
  kube::FrameSplitter splitter;
  for (size_t start = 0; start < stream.size(); start += chunk) {
    splitter.feed(stream.substr(start, chunk), [&](std::string_view frame) {
      frames.emplace_back(frame);
      return true;
    });
  }
  return frames;
}

template <class Object>
void decode_as(const nlohmann::json& json) {
  try {
    Object object;
    from_json(json, object);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): refusing an object is a right answer
  }
}

void decode_as_every_kind(const nlohmann::json& json) {
  decode_as<Node>(json);
  decode_as<NodeReport>(json);
  decode_as<Pod>(json);
  decode_as<QuotaGroup>(json);
  decode_as<SlotJob>(json);
  decode_as<SlotPolicy>(json);
}

}  // namespace

void check(std::string_view input) {
  const auto frames = frames_of(input, input.size());
  require(frames == frames_of(input, 1 + input.size() % 7), "frames do not depend on where chunks end");
  for (const std::string& frame : frames) {
    decode_as_every_kind(kube::member(kube::parse_lean(frame, {"volumes"}), "object"));
  }
  kube::visit_list(input, {"volumes"}, decode_as_every_kind);
}

}  // namespace slotwarden::fuzz
