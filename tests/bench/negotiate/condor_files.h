#pragma once

#include <filesystem>

#include "tests/bench/negotiate/workload.h"

namespace slotwarden::negotiator {

// Writes the workload into `folder` in HTCondor's terms:
//
//   groups.conf   the groups and their quotas, as configuration
//   slots.ads     a partitionable slot for each node, for condor_advertise
//   tasks.txt     a line for each task, oldest first: GROUP USER PRIORITY CORES MEBIBYTES
void write_condor_files(const Workload& workload, const std::filesystem::path& folder);

}  // namespace slotwarden::negotiator
