#include "cli/terminal/progress.h"

#include <fmt/core.h>

#include <algorithm>

namespace slotwarden::cli {
namespace {

std::string rate_text(double per_second) {
  if (per_second >= 1) return fmt::format("{:.1f}/s", per_second);
  if (per_second * 60 >= 1) return fmt::format("{:.1f}/min", per_second * 60);
  return fmt::format("{:.1f}/h", per_second * 3600);
}

}  // namespace

std::optional<double> Progress::tasks_a_second(int32_t finished, runtime::Clock::time_point now) {
  if (samples_.empty() || samples_.back().second != finished) samples_.emplace_back(now, finished);
  while (samples_.size() > 2 && now - samples_[1].first > std::chrono::minutes(5)) samples_.pop_front();
  auto [since, before] = samples_.front();
  if (finished <= before || now <= since) return std::nullopt;
  return (finished - before) / std::chrono::duration<double>(now - since).count();
}

std::string Progress::line(const JobStatus& status, runtime::Clock::time_point now, size_t width) {
  constexpr int64_t kBarWidth = 20;
  int32_t finished = status.succeeded + status.failed;
  int32_t to_run = status.idle + status.running;
  int32_t total = std::max(1, finished + to_run + status.held);
  std::string bar(std::clamp<int64_t>(kBarWidth * finished / total, 0, kBarWidth), '#');
  bar.resize(kBarWidth, '.');

  std::string text = fmt::format("[{}] {}/{}", bar, finished, total);
  auto add = [&](const std::string& part) {
    if (text.size() + 2 + part.size() <= width) text += "  " + part;
  };
  if (auto rate = tasks_a_second(finished, now)) {
    add(rate_text(*rate));
    if (to_run > 0)
      add(approximate(std::chrono::seconds(1 + static_cast<int64_t>(to_run / *rate))) + " left");
  }
  if (status.failed > 0) add(fmt::format("{} failed", status.failed));
  if (status.held > 0) add(fmt::format("{} held", status.held));
  if (status.running > 0) add(fmt::format("{} running", status.running));
  return text.substr(0, width);
}

}  // namespace slotwarden::cli
