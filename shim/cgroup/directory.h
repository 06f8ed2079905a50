#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/fd.h"

namespace slotwarden::cgroup {

// One directory of a cgroup file system, held open, so that a new cgroup of the same name is never taken
// for it. A file that is missing, or whose cgroup has been removed, is an ordinary result. For one thread
// at a time.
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
  // A file that the kernel prints entry by entry, such as cgroup.procs. It is opened afresh, because v1
  // answers an open one from a copy.
  std::optional<std::string> read_list(const std::string& file) const;
  // These three are for a file that the kernel prints in one piece. It is left open for the next time, since
  // to open and close one costs more than to read it.
  std::optional<std::string> read(const std::string& file) const;
  std::optional<int64_t> number(const std::string& file) const;
  std::optional<int64_t> field(const std::string& file, std::string_view key) const;

  // Zero, or the kernel's errno.
  [[nodiscard]] int write(const std::string& file, std::string_view value) const;

 private:
  Directory(int parent, const std::string& name, std::string path);

  std::string path_;
  Fd fd_;
  mutable std::map<std::string, Fd> open_files_;
};

// The present content of an open control file that the kernel prints in one piece. Nothing once its cgroup is
// removed.
std::optional<std::string> reread(int fd, std::string_view name);

}  // namespace slotwarden::cgroup
