#include "common/base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cstdio>
#include <memory>

#include "common/base/error.h"
#include "common/base/fd.h"

namespace slotwarden {

std::string read_all(int fd, std::string_view name, size_t limit) {
  std::string content;
  std::array<char, 16384> chunk;
  for (;;) {
    const ssize_t got = ::read(fd, chunk.data(), chunk.size());
    if (got == 0) return content;
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw system_error("read", name);
    content.append(chunk.data(), static_cast<size_t>(got));
    if (content.size() > limit) throw Error("{} is larger than the limit of {} bytes", name, limit);
  }
}

void write_all(int fd, std::string_view name, std::string_view data) {
  while (!data.empty()) {
    const ssize_t written = ::write(fd, data.data(), data.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) throw system_error("write", name);
    data.remove_prefix(static_cast<size_t>(written));
  }
}

std::optional<std::string> read_file_if_present(const std::string& path, size_t limit) {
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd && errno == ENOENT) return std::nullopt;
  if (!fd) throw system_error("open", path);
  return read_all(fd.get(), path, limit);
}

std::string read_file(const std::string& path, size_t limit) {
  auto content = read_file_if_present(path, limit);
  if (!content) throw system_error("open", path, ENOENT);
  return std::move(*content);
}

std::vector<std::string> list_folder(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(path.c_str()), ::closedir);
  if (!listing) throw system_error("list", path);
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(listing.get())) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  return names;
}

void replace_file(const std::string& path, std::string_view data, mode_t mode) {
  const std::string draft = fmt::format("{}.{}.tmp", path, ::getpid());
  const Fd fd(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode));
  if (!fd) throw system_error("create", draft);
  try {
    write_all(fd.get(), draft, data);
    if (::fchmod(fd.get(), mode) != 0 || ::fsync(fd.get()) != 0) throw system_error("save", draft);
    if (::rename(draft.c_str(), path.c_str()) != 0) throw system_error("replace", path);
  } catch (const Error&) {
    ::unlink(draft.c_str());
    throw;
  }
}

}  // namespace slotwarden
