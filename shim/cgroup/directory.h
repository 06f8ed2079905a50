#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/fd.h"

namespace slotwarden::cgroup {

// One directory of a cgroup file system, held open, so that a new cgroup of the same name is never taken
// for it. A file that is missing, or whose cgroup has been removed, is an ordinary result.
class Directory {
 public:
  Directory() = default;
  // False if there is no such directory.
  explicit Directory(std::string path);
  explicit operator bool() const { return static_cast<bool>(fd_); }

  const std::string& path() const { return path_; }
  bool exists() const { return has("cgroup.procs"); }
  bool has(const std::string& file) const;

  // `name` may be ".", or lead upwards.
  Directory at(const std::string& name) const;
  std::vector<Directory> children() const;

  Fd open(const std::string& file) const;
  std::optional<std::string> read(const std::string& file) const;
  std::optional<int64_t> number(const std::string& file) const;
  std::optional<int64_t> field(const std::string& file, std::string_view key) const;

  // Zero, or the kernel's errno.
  [[nodiscard]] int write(const std::string& file, std::string_view value) const;

 private:
  Directory(int parent, const std::string& name, std::string path);

  std::string path_;
  Fd fd_;
};

// The whole of an open control file, from its start. Nothing once its cgroup is removed.
std::optional<std::string> reread(int fd, std::string_view name);

}  // namespace slotwarden::cgroup
