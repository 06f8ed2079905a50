#include "tests/unit/kube/fixture.h"

#include <cstdlib>
#include <filesystem>

#include "common/base/files.h"

// tests/lsan.supp needs whole stacks here, and system libraries have no frame pointers.
extern "C" const char* __asan_default_options() {
  return "fast_unwind_on_malloc=0";
}

namespace slotwarden::kube {
namespace {

void assign_variable(const std::string& name, const std::optional<std::string>& value) {
  value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
}

}  // namespace

Config config_for(const Server& server) {
  return {.server = server.url(), .ca = server.authority(), .token = "secret"};
}

ClientOptions quick() {
  return {.max_attempts = 3, .first_backoff = 2ms, .max_backoff = 20ms};
}

Request get_pod() {
  return get({kPods, "ns", "p"});
}

void answer_ok(Call& call) {
  call.reply(200);
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

Folder::Folder() : path_(testing::TempDir() + "kube-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw system_error("create", path_);
}

Folder::~Folder() {
  std::filesystem::remove_all(path_);
}

std::string Folder::write(const std::string& name, const std::string& content) const {
  std::filesystem::path path = *this / name;
  std::filesystem::create_directories(path.parent_path());
  replace_file(path, content, 0700);
  return path;
}

Variable::Variable(std::string name, const std::optional<std::string>& value) : name_(std::move(name)) {
  if (const char* before = std::getenv(name_.c_str())) before_ = before;
  assign_variable(name_, value);
}

Variable::~Variable() {
  assign_variable(name_, before_);
}

}  // namespace slotwarden::kube
