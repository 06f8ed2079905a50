#include "cli/terminal/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <cwchar>
#include <utility>

#include "common/base/files.h"
#include "common/base/text.h"

namespace slotwarden::cli {
namespace {

constexpr size_t kGap = 2;  // between columns

bool wants_colour() {
  static const bool wanted = [] {
    const char* no_colour = std::getenv("NO_COLOR");
    const char* terminal = std::getenv("TERM");
    return output_is_terminal() && (no_colour == nullptr || *no_colour == '\0') &&
           (terminal == nullptr || std::string_view(terminal) != "dumb");
  }();
  return wanted;
}

std::string coloured(const std::string& text, Tone tone) {
  constexpr std::array kCodes = {"", "1", "2", "32", "33", "31"};  // in the order of Tone
  if (tone == Tone::kPlain || text.empty() || !wants_colour()) return text;
  return std::string("\033[") + kCodes.at(static_cast<size_t>(tone)) + "m" + text + "\033[0m";
}

std::string paragraph(std::string_view text, std::string_view lead, Tone lead_tone) {
  size_t indent = display_width(lead);
  std::vector<std::string> lines = wrapped(text, std::max(output_width(), indent + 20) - indent);
  return painted(lead, lead_tone) + joined(lines, "\n" + std::string(indent, ' ')) + "\n";
}

}  // namespace

bool output_is_terminal() {
  return isatty(STDOUT_FILENO) == 1;
}

size_t output_width() {
  if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) return size.ws_col;
  const char* columns = std::getenv("COLUMNS");
  long width = columns == nullptr ? 0 : std::strtol(columns, nullptr, 10);
  return width > 0 ? width : 80;
}

size_t display_width(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return text.size();
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t previous = uselocale(utf8);
  size_t width = 0;
  while (!text.empty()) {
    std::mbstate_t state{};
    wchar_t character = L'?';
    size_t size = std::mbrtowc(&character, text.data(), text.size(), &state);
    text.remove_prefix(size == 0 || size > text.size() ? 1 : size);
    width += std::abs(wcwidth(character));
  }
  uselocale(previous);
  return width;
}

std::string painted(std::string_view text, Tone tone) {
  return coloured(printable(text), tone);
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) text.append(i == 0 ? "" : separator).append(parts[i]);
  return text;
}

std::vector<std::string> wrapped(std::string_view text, size_t width) {
  std::string safe = printable(text);
  std::vector<std::string> lines;
  size_t used = 0;
  for (size_t end = 0, start = 0; (start = safe.find_first_not_of(' ', end)) != std::string::npos;) {
    size_t gap = start - end;
    end = std::min(safe.find(' ', start), safe.size());
    std::string word = safe.substr(start, end - start);
    size_t size = display_width(word);
    if (lines.empty() || used + gap + size > width) {
      lines.emplace_back();
      used = gap = 0;
    }
    lines.back().append(gap, ' ').append(word);
    used += gap + size;
  }
  return lines;
}

void write_out(std::string_view text) {
  write_all(STDOUT_FILENO, "standard output", text);
}

void say(std::string_view text, std::string_view lead, Tone lead_tone) {
  write_out(paragraph(text, lead, lead_tone));
}

void say_command(std::string_view command, std::string_view lead) {
  bool fits = display_width(lead) + 1 + display_width(command) <= output_width();
  write_out(painted(lead, Tone::kStrong) + (fits ? " " : "\n  ") + printable(command) + "\n");
}

void note(std::string_view text, std::string_view lead) {
  // A program or a log file is better served by one line.
  std::string lines = isatty(STDERR_FILENO) == 1 ? paragraph(text, lead, Tone::kPlain)
                                                 : printable(lead) + printable(text) + "\n";
  std::fputs(lines.c_str(), stderr);
}

void warn(std::string_view text) {
  note(text, "warning: ");
}

std::string TerminalFilter::feed(std::string_view chunk) {
  pending_ += chunk;
  size_t whole = pending_.size();
  for (size_t back = 1; back <= std::min<size_t>(3, pending_.size()); ++back) {
    auto byte = static_cast<unsigned char>(pending_[pending_.size() - back]);
    if (std::cmp_greater(std::countl_one(byte), back)) whole = pending_.size() - back;
  }
  std::string rest = pending_.substr(whole);
  pending_.resize(whole);
  std::string safe = finish();
  pending_ = std::move(rest);
  return safe;
}

std::string TerminalFilter::finish() {
  std::string safe;
  for (std::string_view text = pending_; !text.empty();) {
    size_t end = std::min(text.find_first_of("\n\t"), text.size());
    safe.append(printable(text.substr(0, end))).append(text.substr(end, 1));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  pending_.clear();
  return safe;
}

Cell::Cell(std::string_view content, Tone colour) : text(printable(content)), tone(colour) {}

Table::Table(const std::vector<std::string>& headings, size_t name_columns)
    : name_columns_(name_columns), rows_(1) {
  for (std::string_view heading : headings) {
    to_right_.push_back(heading.starts_with('>'));
    rows_.front().emplace_back(heading.substr(to_right_.back() ? 1 : 0), Tone::kStrong);
  }
}

void Table::add(std::vector<Cell> row) {
  row.resize(to_right_.size(), "");
  rows_.push_back(std::move(row));
}

std::optional<size_t> Table::narrowed_names(size_t width) const {
  size_t names = 0, others = 0;
  for (size_t i = 0; i < widths_.size(); ++i) (i < name_columns_ ? names : others) += widths_[i] + kGap;
  if (names + others - kGap <= width || name_columns_ == 0 || others >= width) return std::nullopt;
  return width - others;
}

std::string Table::folded_name(const std::vector<Cell>& row, size_t room) const {
  std::string name = row.front().text;
  for (size_t i = 1; i < name_columns_; ++i) name += "/" + row[i].text;
  size_t used = display_width(name);
  return coloured(name, row.front().tone) + (used > room ? "\n" : "") +
         std::string(room + kGap - (used > room ? 0 : used), ' ');
}

std::string Table::take_text(std::optional<size_t> width) {
  widths_.resize(to_right_.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths_[i] = std::max(widths_[i], display_width(row[i].text));
  }
  std::optional<size_t> room = width ? narrowed_names(*width) : std::nullopt;
  std::string text;
  for (const auto& row : rows_) {
    if (room) text += folded_name(row, *room);
    for (size_t i = room ? name_columns_ : 0; i < row.size(); ++i) {
      size_t padding = widths_[i] - display_width(row[i].text);
      text.append(to_right_[i] ? padding : 0, ' ').append(coloured(row[i].text, row[i].tone));
      text.append((to_right_[i] ? 0 : padding) + kGap, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  rows_.clear();
  return text;
}

void Table::print() {
  write_out(take_text(output_is_terminal() ? std::optional(output_width()) : std::nullopt));
}

}  // namespace slotwarden::cli
