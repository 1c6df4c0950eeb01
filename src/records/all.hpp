#pragma once

#include "records/cuda.hpp"
#include "records/mpi.hpp"
#include "records/nvtx.hpp"
#include "records/process.hpp"

namespace tcmpi::record {

/// Every kind of record. A kind's position is its tag in the ring; files go by its name.
using All = Tables<Anchor, ClockProbe, Gap, SourceChange, Module, MpiCall, MpiPoll, MpiPost,
                   MpiCompletion, MpiCollective, MpiCommunicator, CudaCall, Kernel, Copy, CudaEvent,
                   CudaWait, Stream, Context, Device, RangeBegin, RangeEnd>;

// The hot path copies these, so their size is a cost of every call.
static_assert(sizeof(MpiCall) == 48 && sizeof(MpiPost) == 40 && sizeof(MpiCompletion) == 40);

}  // namespace tcmpi::record
