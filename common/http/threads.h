#pragma once

namespace slotwarden::http {

// Starts cpprestsdk's threads, once: two instead of its forty. Nothing that runs on them may block.
void start_threads();

}  // namespace slotwarden::http
