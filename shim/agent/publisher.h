#pragma once

#include <optional>
#include <string>

#include "common/api/node_report.h"
#include "common/kube/client.h"

namespace slotwarden::agent {

// Writes this node's NodeReport, one request at a time, and creates it when it is missing. A failed write is
// not sent again: after a pause the report is due, and so goes out with fresh figures.
class Publisher {
 public:
  // The client must outlive it.
  Publisher(kube::Client& client, Duration heartbeat);

  bool is_due(const ReportStatus& current) const;
  // The report is named after `node` and owned by it. Not while busy().
  void publish(const ObjectMeta& node, ReportStatus status);

  bool busy() const { return busy_; }
  bool has_published() const { return has_published_; }

 private:
  void send_status();
  void create_report();
  void finish(const kube::Response& response);

  kube::Client& client_;
  Duration heartbeat_;
  ObjectMeta node_;
  ReportStatus status_;  // The last one sent.
  runtime::Clock::time_point sent_at_;
  runtime::Clock::time_point retry_at_;
  Duration retry_pause_{};
  bool stored_ = false;  // The server holds `status_`.
  bool has_published_ = false;
  bool busy_ = false;
  bool tried_to_create_ = false;
  runtime::Inbox inbox_;
};

}  // namespace slotwarden::agent
