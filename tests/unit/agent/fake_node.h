#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "common/base/files.h"
#include "shim/slot/node_memory.h"

namespace slotwarden::agent {

// A folder that stands for a node's /proc and cgroup v2 hierarchy.
class FakeNode {
 public:
  FakeNode() {
    EXPECT_NE(::mkdtemp(root_.data()), nullptr);
    put("/proc/vmstat", "");
    put("/cgroup/cgroup.procs", "");
    set_available(kGiB * 4);
  }
  ~FakeNode() { std::filesystem::remove_all(root_); }

  std::string path(const std::string& name) const { return root_ + name; }
  std::string get(const std::string& name) const { return read_file(path(name), 4096); }

  void put(const std::string& name, const std::string& content) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    replace_file(path(name), content, 0644);
  }

  void set_available(Bytes available, Bytes swapped = {}) const {
    put("/proc/meminfo", "MemTotal: 8388608 kB\nMemAvailable: " + std::to_string(available.value / 1024) +
                             " kB\nSwapTotal: " + std::to_string(swapped.value / 1024 + 1000) +
                             " kB\nSwapFree: 1000 kB\n");
  }

  slot::MemorySources sources(cgroup::Version version = cgroup::Version::kV2) const {
    return {.hierarchy = {version, path("/cgroup")}, .meminfo = path("/proc/meminfo")};
  }

 private:
  std::string root_ = testing::TempDir() + "agent.XXXXXX";
};

}  // namespace slotwarden::agent
