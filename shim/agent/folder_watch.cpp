#include "shim/agent/folder_watch.h"

#include <sys/epoll.h>
#include <sys/inotify.h>

#include <array>
#include <cstring>

#include "common/base/error.h"
#include "common/runtime/log.h"

namespace slotwarden::agent {

FolderWatch::FolderWatch(runtime::Loop& loop, const std::string& folder, Callback changed)
    : changed_(std::move(changed)), inotify_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  if (!inotify_ || ::inotify_add_watch(inotify_.get(), folder.c_str(), IN_MOVED_TO | IN_DELETE) < 0) {
    runtime::log_warning("polling for slots; raise fs.inotify.max_user_instances",
                         {{"error", system_error("watch", folder).what()}});
    inotify_ = Fd();
    return;
  }
  watch_ = loop.watch(inotify_.get(), EPOLLIN, [this](uint32_t) { read_events(); });
}

void FolderWatch::read_events() {
  std::array<char, 8192> buffer;
  const ssize_t size = ::read(inotify_.get(), buffer.data(), buffer.size());
  std::set<std::string> names;
  for (ssize_t at = 0; at < size;) {
    inotify_event event{};
    std::memcpy(&event, buffer.data() + at, sizeof event);
    const char* name = buffer.data() + at + sizeof event;
    if (event.len > 0 && name[0] != '.') names.emplace(name);
    at += static_cast<ssize_t>(sizeof event + event.len);
  }
  if (!names.empty()) changed_(names);
}

}  // namespace slotwarden::agent
