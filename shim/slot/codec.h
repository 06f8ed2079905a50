#pragma once

#include <string>
#include <string_view>

#include "shim/slot/policy.h"
#include "shim/slot/slot_record.h"

namespace slotwarden::slot {

// The files of the Store, as JSON; T is Policy, SlotRecord, MemoryPromise or Evidence. A field that is
// missing keeps its default and one that is unknown is ignored, so that programs of two versions can share a
// node.
template <class T>
std::string to_text(const T& value);

// Throws, naming `file` and the field.
template <class T>
T from_text(std::string_view text, std::string_view file);

}  // namespace slotwarden::slot
