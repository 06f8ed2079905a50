#pragma once

// Our lines in a file that belongs to the site. They sit between two comments, so that adding and removing
// them touches no other byte. No I/O.

#include <optional>
#include <string>
#include <string_view>

namespace slotwarden::install {

// `text` with `body` as its one block: in place of the old block, or at the end. `body` ends in a newline.
std::string with_block(std::string_view text, std::string_view body);

// Undoes with_block exactly, whatever was edited outside the block since.
std::string without_block(std::string_view text);

// The lines inside the block, with Unix line ends. All three throw if only one of the two comments is left.
std::optional<std::string> block_of(std::string_view text);

// `text` without the tables of the handler "slotwarden", but with the comments that follow them. For a file
// that a tool has rewritten, dropping the comments that marked the block.
std::string without_handler_tables(std::string_view text);

}  // namespace slotwarden::install
