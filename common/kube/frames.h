#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace slotwarden::kube {

// Cuts a watch stream into its frames, one a line, wherever its chunks begin and end.
class FrameSplitter {
 public:
  static constexpr size_t kLargestFrame = size_t{16} << 20;

  // Calls `frame` for each non-empty line that `chunk` completes. Returns false, and must then be thrown
  // away, once `frame` returns false or a line passes kLargestFrame.
  bool feed(std::string_view chunk, const std::function<bool(std::string_view)>& frame);

 private:
  std::string partial_;
};

}  // namespace slotwarden::kube
