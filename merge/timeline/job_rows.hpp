// The timeline's rows for what the launcher gave the job. docs/file-format.md explains each column.
#pragma once

#include "timeline/rows.hpp"

namespace tcmpi::timeline {

/// The one row of a run under Slurm. What Slurm did not say is -1 or empty.
struct Job {
  TCMPI_TABLE(Job, "job",
              (std::int64_t, id, as::number),
              (std::int64_t, array_job, as::number),
              (std::int64_t, array_task, as::number),
              (std::int64_t, step, as::number),
              (std::int64_t, restarts, as::number),
              (StringId, name, as::string),
              (StringId, partition, as::string),
              (StringId, nodes, as::string));
};

/// For each rank of which any of these is known, in their order.
struct Binding {
  TCMPI_TABLE(Binding, "binding",
              (Rank, rank, as::rank),
              (StringId, node, as::string),
              (StringId, cpu_bind, as::string),
              (StringId, visible_gpus, as::string));
};

}  // namespace tcmpi::timeline
