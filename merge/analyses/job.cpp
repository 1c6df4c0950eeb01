#include "analyses/analysis.hpp"

namespace tcmpi::analyses {
namespace {

using tables::Value;

Value known(std::int64_t number) { return number >= 0 ? Value(number) : Value(); }

Value known_text(const Scope& scope, StringId id) {
  return id != 0 ? Value(scope.timeline().text(id)) : Value();
}

tables::Table job_table(const Scope& scope) {
  const auto& jobs = scope.timeline().rows<timeline::Job>();
  const bool in_array = !jobs.empty() && jobs.front().array_task >= 0;
  const bool is_step = !jobs.empty() && jobs.front().step >= 0;
  tables::Table table{"job",
                      jobs.empty() ? "" : "Slurm job",
                      tables::Layout::record,
                      {{"id", "id"},
                       {"name", "name"},
                       {"array_job", in_array ? "array job" : ""},
                       {"array_task", in_array ? "array task" : ""},
                       {"step", is_step ? "step" : ""},
                       {"partition", "partition"},
                       {"restarts", "restarts"},
                       {"nodes", "nodes"}}};
  if (jobs.empty()) {
    table.why_empty = "no Slurm job was recorded";
    return table;
  }
  const timeline::Job& job = jobs.front();
  table.add({job.id, known_text(scope, job.name), known(job.array_job), known(job.array_task),
             known(job.step), known_text(scope, job.partition), known(job.restarts),
             known_text(scope, job.nodes)});
  return table;
}

tables::Table binding_table(const Scope& scope) {
  const auto& bindings = scope.timeline().rows<timeline::Binding>();
  tables::Table table{.name = "bindings",
                      .title = bindings.empty() ? "" : "Binding",
                      .columns = {{"rank", "rank"},
                                  {"host", "host"},
                                  {"node", "node"},
                                  {"cpus", "CPUs"},
                                  {"numa_nodes", "NUMA"},
                                  {"cpu_bind", "bound by"},
                                  {"visible_gpus", "visible GPUs"}}};
  auto next = bindings.begin();
  for (const timeline::Process& process : scope.rows<timeline::Process>()) {
    const bool has_one = next != bindings.end() && next->rank == process.rank;
    const timeline::Binding binding = has_one ? *next++ : timeline::Binding{};
    if (!scope.has_rank(process.rank)) continue;
    table.add({process.rank, known_text(scope, process.host), known_text(scope, binding.node),
               known_text(scope, process.cpus), known_text(scope, process.numa_nodes),
               known_text(scope, binding.cpu_bind), known_text(scope, binding.visible_gpus)});
  }
  return table;
}

}  // namespace

void add_job(const Analysis& analysis, tables::Report& report) {
  report.tables.push_back(job_table(analysis.scope));
  report.tables.push_back(binding_table(analysis.scope));
}

}  // namespace tcmpi::analyses
