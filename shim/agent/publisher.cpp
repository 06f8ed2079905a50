#include "shim/agent/publisher.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/api/fields.h"
#include "common/runtime/log.h"
#include "shim/agent/report_timing.h"

namespace slotwarden::agent {
namespace {

constexpr Duration kFirstRetryPause = std::chrono::seconds(1);
constexpr Duration kLongestRetryPause = std::chrono::seconds(16);

kube::Request sent_once(kube::Request request) {
  request.max_attempts = 1;
  return request;
}

}  // namespace

Publisher::Publisher(kube::Client& client, Duration heartbeat)
    : client_(client), heartbeat_(heartbeat), inbox_(client.loop()) {}

bool Publisher::is_due(const ReportStatus& current) const {
  const auto now = runtime::Clock::now();
  if (busy_) return false;
  if (!stored_) return now >= retry_at_;
  return report_is_due(status_, current, std::chrono::duration_cast<Duration>(now - sent_at_), heartbeat_);
}

void Publisher::publish(const ObjectMeta& node, ReportStatus status) {
  node_ = node;
  status_ = std::move(status);
  status_.time = wall_clock();
  sent_at_ = runtime::Clock::now();
  busy_ = true;
  tried_to_create_ = false;
  send_status();
}

void Publisher::send_status() {
  const nlohmann::json patch{{"status", status_}};
  client_.send(sent_once(kube::merge_patch({kube::kNodeReports, "", node_.name, "status"}, serialize(patch))),
               inbox_.guard([this](const kube::Response& response) {
                 response.not_found() && !tried_to_create_ ? create_report() : finish(response);
               }));
}

void Publisher::create_report() {
  tried_to_create_ = true;
  const nlohmann::json owner{
      {"apiVersion", "v1"}, {"kind", "Node"}, {"name", node_.name}, {"uid", node_.uid}};
  const nlohmann::json report{
      {"apiVersion", NodeReport::kApiVersion},
      {"kind", NodeReport::kKind},
      {"metadata", {{"name", node_.name}, {"ownerReferences", nlohmann::json::array({owner})}}}};
  client_.send(sent_once(kube::create({kube::kNodeReports}, serialize(report))),
               inbox_.guard([this](const kube::Response& response) {
                 response.ok() || response.already_exists() ? send_status() : finish(response);
               }));
}

void Publisher::finish(const kube::Response& response) {
  busy_ = false;
  stored_ = response.ok();
  if (stored_) {
    has_published_ = true;
    retry_pause_ = {};
    return;
  }
  retry_pause_ = std::clamp(retry_pause_ * 2, kFirstRetryPause, kLongestRetryPause);
  retry_at_ = runtime::Clock::now() + retry_pause_;
  runtime::log_warning("cannot write the NodeReport",
                       {{"status", response.status}, {"error", response.message}});
}

}  // namespace slotwarden::agent
