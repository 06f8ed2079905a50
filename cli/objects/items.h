#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace slotwarden::cli {

// The items in a list of one a line, in UTF-8, with any line endings and with or without a byte-order mark.
// Blank lines are skipped, and the rest are kept exactly. Throws, naming `source` and the line.
std::vector<std::string> parse_items(std::string_view text, std::string_view source);

// The same for a file, or for standard input if `path` is "-".
std::vector<std::string> read_items(const std::string& path);

// The length of UTF-8 text, as a schema counts it.
size_t characters_in(std::string_view text);

// Whether the API can carry `text` unchanged to a process: it is UTF-8, without NUL.
bool is_text(std::string_view text);

// `word`, written so that kubelet's expansion of $(NAME) and $$ in a command gives it back unchanged. Only
// references to the slot's own variables, $(SLOT_...), are left to be expanded.
std::string protected_from_expansion(std::string_view word);

}  // namespace slotwarden::cli
