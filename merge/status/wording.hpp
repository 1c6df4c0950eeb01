// The phrases that the findings and the tables share.
#pragma once

#include "status/waits.hpp"

namespace tcmpi::status {

const char* name_of(Life life);
const char* name_of(Hang hang);
const char* name_of(record::Doing doing);

std::string name_of(const Communicator& communicator);

/// What follows "it is": "in MPI_Recv". Null is a rank without a file.
std::string whereabouts(const Job& job, const Process* process);

/// "rank 2 is in MPI_Recv, and ranks 3-5 are outside MPI after MPI_Send". They are sorted.
std::string whereabouts(const Job& job, const std::vector<int>& ranks);

/// What follows "it": "was killed by signal 11 in MPI_Send".
std::string ending_of(const Process& process);

/// What follows "waits for": "a message with tag 5 from rank 1".
std::string what_is_lacking(const Need& need);

/// "MPI_Barrier, collective 11 on MPI_COMM_WORLD".
std::string collective_of(const Need& need);

/// "rank 2 has", or "ranks 2-3 have".
std::string ranks_that(const std::vector<int>& ranks, const char* singular, const char* plural);

std::string duration(Nanos time);

/// With a capital and a full stop.
std::string sentence(std::string text);

}  // namespace tcmpi::status
