#include "shim/install/block.h"

#include <vector>

#include "common/base/error.h"

namespace slotwarden::install {
namespace {

constexpr std::string_view kBegin = "# BEGIN slotwarden: its agent rewrites these lines, and removes them.";
constexpr std::string_view kEnd = "# END slotwarden";

// Each with its line end.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

std::string_view trimmed(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t\r\n"), line.size()));
  return line.substr(0, line.find_last_not_of(" \t\r\n") + 1);
}

struct Parts {
  std::string before;
  std::optional<std::string> body;
  std::string after;
};

Parts split_at_block(std::string_view text) {
  Parts parts;
  bool ended = false;
  for (const std::string_view line : lines_of(text)) {
    const bool begins = trimmed(line) == kBegin;
    const bool ends = trimmed(line) == kEnd;
    if ((begins && parts.body) || (ends && (!parts.body || ended))) {
      throw Error("the comment \"{}\" is out of place; remove Slotwarden's lines by hand", trimmed(line));
    }
    if (begins) {
      parts.body.emplace();
    } else if (ends) {
      ended = true;
    } else {
      (ended ? parts.after : parts.body ? *parts.body : parts.before) += line;
    }
  }
  if (parts.body && !ended)
    throw Error("the comment \"{}\" is gone; remove Slotwarden's lines by hand", kEnd);
  return parts;
}

bool is_handler_header(std::string_view line) {
  std::string header(line.substr(0, line.find(']')));
  std::erase_if(header, [](char c) { return c == '"' || c == '\'' || c == ' '; });
  return (header + ".").find(".containerd.runtimes.slotwarden.") != std::string::npos;
}

}  // namespace

// A block always brings one line break before it, so a file with no last newline can be told from one with.
std::string with_block(std::string_view text, std::string_view body) {
  const Parts parts = split_at_block(text);
  return fmt::format("{}{}{}\n{}{}\n{}", parts.before, parts.body ? "" : "\n", kBegin, body, kEnd,
                     parts.after);
}

std::string without_block(std::string_view text) {
  Parts parts = split_at_block(text);
  if (!parts.body) return parts.before;
  // Ours is CRLF only if the site has converted the whole file, block included.
  const std::string_view ours = parts.body->ends_with("\r\n") ? "\r\n" : "\n";
  if (!parts.before.ends_with(ours)) return parts.before + parts.after;
  const std::string rest = parts.before.substr(0, parts.before.size() - ours.size());
  const bool would_join_lines = !rest.empty() && !rest.ends_with('\n') && !parts.after.empty();
  return (would_join_lines ? parts.before : rest) + parts.after;
}

std::optional<std::string> block_of(std::string_view text) {
  std::optional<std::string> body = split_at_block(text).body;
  if (body) std::erase(*body, '\r');
  return body;
}

std::string without_handler_tables(std::string_view text) {
  std::string kept;
  bool inside = false;
  for (const std::string_view line : lines_of(text)) {
    const std::string_view content = trimmed(line);
    if (content.starts_with('[')) inside = is_handler_header(content);
    if (!inside || content.starts_with('#')) kept += line;
  }
  return kept;
}

}  // namespace slotwarden::install
