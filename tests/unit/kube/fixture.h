#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "common/base/error.h"
#include "common/kube/blocking.h"
#include "tests/unit/kube/loopback.h"

namespace slotwarden::kube {

using loopback::Call;
using loopback::Server;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using namespace std::chrono_literals;

inline constexpr auto kPatience = 60s;

Config config_for(const Server& server);
// With pauses short enough for a test.
ClientOptions quick();
Request get_pod();
void answer_ok(Call& call);

// The text of the Error that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

// Removed with what it holds.
class Folder {
 public:
  Folder();
  ~Folder();
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }
  // An executable file, whose folders are made. Returns its path.
  std::string write(const std::string& name, const std::string& content) const;

 private:
  std::string path_;
};

// Sets, or with nullopt unsets, an environment variable until destroyed.
class Variable {
 public:
  Variable(std::string name, const std::optional<std::string>& value);
  ~Variable();

 private:
  std::string name_;
  std::optional<std::string> before_;
};

}  // namespace slotwarden::kube
