#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Text for people. Only `write_out` passes on what it is given; all else removes control characters, and adds
// colour only on a terminal and without NO_COLOR.
namespace slotwarden::cli {

enum class Tone { kPlain, kStrong, kFaint, kGood, kWarning, kBad };

bool output_is_terminal();
// The terminal's width, or else $COLUMNS, or else 80.
size_t output_width();

// How many columns `text` takes on a terminal.
size_t display_width(std::string_view text);
// `text`, made printable and coloured.
std::string painted(std::string_view text, Tone tone);
std::string joined(const std::vector<std::string>& parts, std::string_view separator);

// `text`, made printable, as lines of at most `width` columns. Only a word that is longer by itself overruns.
std::vector<std::string> wrapped(std::string_view text, size_t width);

// Writes to standard output as it stands, and flushes. Throws if that fails.
void write_out(std::string_view text);

// A wrapped paragraph after `lead`, with its further lines indented as far. say("") gives an empty line.
void say(std::string_view text, std::string_view lead = "", Tone lead_tone = Tone::kPlain);
// A command to copy, after `lead` or else on the next line. It is never broken.
void say_command(std::string_view command, std::string_view lead);
// As `say` on standard error, with `note` for what is not a result and `warn` for what went wrong.
void note(std::string_view text, std::string_view lead = "");
void warn(std::string_view text);

// Makes a stream of any bytes safe for a terminal. It keeps lines and tabs.
class TerminalFilter {
 public:
  // Holds back a last character that the next chunk may complete.
  std::string feed(std::string_view chunk);
  std::string finish();

 private:
  std::string pending_;
};

struct Cell {
  Cell(std::string_view content, Tone colour = Tone::kPlain);
  Cell(const std::string& content) : Cell(std::string_view(content)) {}
  Cell(const char* content) : Cell(std::string_view(content)) {}

  std::string text;
  Tone tone;
};

// Columns in kubectl's manner. Nothing is cut, since names get copied into other commands.
class Table {
 public:
  // A heading that starts with '>' has its column aligned to the right. The first `name_columns` name a row.
  explicit Table(const std::vector<std::string>& headings, size_t name_columns = 0);

  // Cells beyond the headings are dropped, so that rows need not know about -o wide.
  void add(std::vector<Cell> row);
  // The rows added since the last call, at first with the headings. Columns only ever widen, except to
  // fit `width`: then the name columns become one, "namespace/name", and a long name gets a line of its own.
  std::string take_text(std::optional<size_t> width = std::nullopt);
  // Fits a terminal. A pipe gets one line for each row.
  void print();

 private:
  // What `width` leaves for the names, if they need more and the other columns fit.
  std::optional<size_t> narrowed_names(size_t width) const;
  std::string folded_name(const std::vector<Cell>& row, size_t room) const;

  size_t name_columns_;
  std::vector<bool> to_right_;
  std::vector<size_t> widths_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace slotwarden::cli
