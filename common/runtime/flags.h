#pragma once

#include <CLI/CLI.hpp>

#include "common/api/time.h"

// For a program's main.cpp only: CLI11 is slow to compile.
namespace slotwarden::runtime {

// A flag such as "--heartbeat 40s", whose default is what `value` holds now.
inline void add_duration(CLI::App& command, const std::string& flag, Duration& value, Duration least,
                         const std::string& help) {
  const auto store = [&value, flag, least](const std::string& text) {
    try {
      value = parse_duration(text);
    } catch (const std::exception& error) {
      throw CLI::ValidationError(flag, error.what());
    }
    if (value < least) throw CLI::ValidationError(flag, "must be at least " + to_string(least));
  };
  command.add_option_function<std::string>(flag, store, help)
      ->type_name("DURATION")
      ->default_str(to_string(value));
}

}  // namespace slotwarden::runtime
