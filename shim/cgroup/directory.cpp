#include "shim/cgroup/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <memory>

#include "common/base/error.h"
#include "shim/cgroup/parse.h"

namespace slotwarden::cgroup {
namespace {

bool means_gone(int code) {
  return code == ENOENT || code == ENODEV;
}

// Within a list, a read may also fall short where the next entry would not have fitted.
enum class EndsAt { kShortRead, kEmptyRead };

std::optional<std::string> read_from_start(int fd, std::string_view name, EndsAt end) {
  std::string content;
  std::array<char, 4096> chunk;
  for (;;) {
    const ssize_t got = ::pread(fd, chunk.data(), chunk.size(), static_cast<off_t>(content.size()));
    if (got >= 0) {
      content.append(chunk.data(), static_cast<size_t>(got));
      if (end == EndsAt::kShortRead ? got < std::ssize(chunk) : got == 0) return content;
    } else if (means_gone(errno) || errno == EOPNOTSUPP) {  // cgroup.procs of a threaded cgroup
      return std::nullopt;
    } else if (errno != EINTR) {
      throw system_error("read", name);
    }
  }
}

}  // namespace

Directory::Directory(std::string path) : path_(std::move(path)) {
  *this = Directory(AT_FDCWD, path_, path_);
}

Directory::Directory(int parent, const std::string& name, std::string path)
    : path_(std::move(path)), fd_(::openat(parent, name.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {
  if (!fd_ && !means_gone(errno)) throw system_error("open", path_);
}

bool Directory::has(const std::string& file) const {
  return ::faccessat(fd_.get(), file.c_str(), F_OK, 0) == 0;
}

Directory Directory::at(const std::string& name) const {
  return {fd_.get(), name, path_ + '/' + name};
}

std::vector<Directory> Directory::children() const {
  std::vector<Directory> found;
  // Each child adds a link. Most cgroups have none, and to list their files is slow.
  if (struct stat info{}; ::fstat(fd_.get(), &info) == 0 && info.st_nlink == 2) return found;
  const int fd = ::openat(fd_.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0) return found;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::fdopendir(fd), ::closedir);
  if (!listing) throw system_error("list", path_);
  while (const dirent* entry = ::readdir(listing.get())) {
    const std::string name = entry->d_name;
    if (entry->d_type != DT_DIR || name == "." || name == "..") continue;
    if (Directory child = at(name)) found.push_back(std::move(child));
  }
  return found;
}

Fd Directory::open(const std::string& file) const {
  Fd fd(::openat(fd_.get(), file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd && !means_gone(errno)) throw system_error("open", path_ + '/' + file);
  return fd;
}

std::optional<std::string> Directory::read_list(const std::string& file) const {
  const Fd fd = open(file);
  return fd ? read_from_start(fd.get(), file, EndsAt::kEmptyRead) : std::nullopt;
}

std::optional<std::string> Directory::read(const std::string& file) const {
  Fd& fd = open_files_[file];
  if (auto content = fd ? reread(fd.get(), file) : std::nullopt) return content;
  // Also if it was open: on v2, a controller that is turned off and on again has new files.
  fd = open(file);
  return fd ? reread(fd.get(), file) : std::nullopt;
}

std::optional<int64_t> Directory::number(const std::string& file) const {
  return parse_number(read(file).value_or(""));
}

std::optional<int64_t> Directory::field(const std::string& file, std::string_view key) const {
  return parse_field(read(file).value_or(""), key);
}

int Directory::write(const std::string& file, std::string_view value) const {
  const Fd fd(::openat(fd_.get(), file.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  return fd && ::write(fd.get(), value.data(), value.size()) >= 0 ? 0 : errno;
}

std::optional<std::string> reread(int fd, std::string_view name) {
  return read_from_start(fd, name, EndsAt::kShortRead);
}

}  // namespace slotwarden::cgroup
