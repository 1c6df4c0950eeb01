#include "assembly/assemble.hpp"

#include "assembly/assembler.hpp"

namespace tcmpi::assembly {

timeline::Timeline assemble(const Run& run) {
  Assembler assembler(run.recordings.size());
  for (const Recording& recording : run.recordings) assembler.add(digest(recording));
  assembler.run().problems = run.problems;
  assembler.run().remarks = run.remarks;
  assembler.run().left_out = run.left_out;
  return assembler.finish();
}

}  // namespace tcmpi::assembly
