#pragma once

#include <set>
#include <string>

#include "shim/install/containerd.h"

namespace slotwarden::install {

// The handlers whose containers runc starts: by itself, or behind a wrapper such as NVIDIA's. Each one's
// program is asked for its version. "" stands for the default handler.
std::set<std::string> find_runc_handlers(const Host& host, const Containerd& containerd);

// Whether `runtime` is such a handler, for a containerd with that PATH.
bool is_runc(const Host& host, const Runtime& runtime, const std::string& search_path);

}  // namespace slotwarden::install
