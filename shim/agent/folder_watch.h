#pragma once

#include <functional>
#include <set>
#include <string>

#include "common/base/fd.h"
#include "common/runtime/loop.h"

namespace slotwarden::agent {

// Tells, on the loop, which files of one folder were renamed into place or removed. Names that start with a
// dot are drafts and are left out. The kernel drops events when too many wait, so owners also look for
// themselves now and then.
class FolderWatch {
 public:
  using Callback = std::function<void(const std::set<std::string>& names)>;

  FolderWatch(runtime::Loop& loop, const std::string& folder, Callback changed);
  FolderWatch(const FolderWatch&) = delete;
  FolderWatch& operator=(const FolderWatch&) = delete;

  // False if the kernel had no inotify instance to spare, as happens on a full node: containerd's shims take
  // them.
  bool works() const { return static_cast<bool>(inotify_); }

 private:
  void read_events();

  Callback changed_;
  Fd inotify_;
  runtime::FdWatch watch_;
};

}  // namespace slotwarden::agent
