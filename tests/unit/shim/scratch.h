#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include "common/base/error.h"
#include "common/base/files.h"

namespace slotwarden {

// A folder that goes with the test, in which it declares its fake cgroup tree.
class Scratch {
 public:
  Scratch() : path_(::testing::TempDir() + "slotwarden-XXXXXX") { EXPECT_TRUE(::mkdtemp(path_.data())); }
  Scratch(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(path_); }

  std::string path(const std::string& name = "") const { return path_ + name; }
  std::string read(const std::string& name) const { return read_file(path(name), 1 << 20); }

  void write(const std::string& folder, const std::map<std::string, std::string>& files) const {
    std::filesystem::create_directories(path(folder));
    for (const auto& [name, content] : files)
      std::ofstream(std::filesystem::path(path(folder)) / name) << content;
  }

 private:
  std::string path_;
};

inline auto fails_with(const std::string& part) {
  return ::testing::ThrowsMessage<Error>(::testing::HasSubstr(part));
}

}  // namespace slotwarden
