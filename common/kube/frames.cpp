#include "common/kube/frames.h"

#include <algorithm>
#include <utility>

namespace slotwarden::kube {

bool FrameSplitter::feed(std::string_view chunk, const std::function<bool(std::string_view)>& frame) {
  while (true) {
    std::string_view line = chunk.substr(0, chunk.find('\n'));
    if (partial_.size() + line.size() > kLargestFrame) return false;
    if (line.size() == chunk.size()) {
      partial_ += line;
      return true;
    }
    chunk.remove_prefix(line.size() + 1);
    std::string joined = std::exchange(partial_, {});
    if (!joined.empty()) line = joined.append(line);
    if (!line.empty() && !frame(line)) return false;
  }
}

}  // namespace slotwarden::kube
