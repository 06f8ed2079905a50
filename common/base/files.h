#pragma once

#include <sys/types.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slotwarden {

// Everything up to the end of `fd`. Throws, naming `name`, on an error or past `limit` bytes.
std::string read_all(int fd, std::string_view name, size_t limit);
void write_all(int fd, std::string_view name, std::string_view data);

// A whole file of at most `limit` bytes.
std::string read_file(const std::string& path, size_t limit);
std::optional<std::string> read_file_if_present(const std::string& path, size_t limit);

// The names in a folder, without those that start with a dot.
std::vector<std::string> list_folder(const std::string& path);

// Readers, also after a crash, see the old content or the new and never a part.
void replace_file(const std::string& path, std::string_view data, mode_t mode);

}  // namespace slotwarden
