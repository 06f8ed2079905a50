#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/api/deadlines.h"

namespace slotwarden::admission {

// When to ask the API server again about the jobs whose pods a rule has refused. Any webhook may be that
// rule, so asking is the only way to learn that it has been mended.
class DryRunSchedule {
 public:
  // After a pause that doubles with each call for the job, from a second to five minutes.
  void back_off(const std::string& job, Time now);
  // Something has changed: at once, and then with the shortest pause.
  void restart(const std::string& job);
  void forget(const std::string& job);

  // A job whose turn has come, at most 20 a second. Follow it with `back_off` or `forget`.
  std::optional<std::string> take_next(Time now);
  std::optional<Time> next_deadline() const;

 private:
  std::map<std::string, int> pauses_;
  Deadlines<std::string> turns_;
  Time not_before_;
};

}  // namespace slotwarden::admission
