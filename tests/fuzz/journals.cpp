// A journal with damaged bytes is refused by name, or gives the start of what it held. One whose
// damage has the right checksums must still be harmless.
#include "choices.hpp"
#include "samples.hpp"
#include "store/journal_format.hpp"
#include "store/rank_file.hpp"

namespace tcmpi::fuzz {
namespace {

using store::BlockHeader;

record::Batch state_in_a_call() {
  record::Batch state;
  state.strings = {{1, "MPI_Recv"}, {2, "./solver"}};
  state.add(record::ProcessState{.time = Ticks{5}, .messages_known = 1});
  state.add(record::ThreadState{.module = 2, .function = 1, .doing = record::Doing::in_mpi});
  for (Rank peer = 0; peer < 3; ++peer) state.add(record::OpenOperation{.peer = peer});
  return state;
}

std::string journal_with_a_tail(const Recording& recording) {
  store::JournalWriter journal(free_path());
  journal.append(recording.info);
  journal.tail() = store::JournalTail{.unfinished = {}, .state = state_in_a_call()};
  journal.tail()->unfinished.add(record::MpiCall{.ending = record::CallEnd::never_returned});
  for (const std::size_t rows : {1, 20}) journal.append(start_of(recording, rows));
  return bytes_of(journal.path());
}

struct Sample {
  std::string bytes;
  Recording recording;
};

std::vector<Sample> make_samples() {
  std::vector<Sample> samples;
  const auto add = [&](const std::string& bytes) {
    samples.push_back({bytes, store::read_journal(store::JournalReader(file_of(bytes)))});
  };
  for (const Recording& recording : sample_recordings()) add(journal_with_a_tail(recording));
  for (const auto& of_earlier_format : fixtures_ending_in(".journal")) {
    add(bytes_of(of_earlier_format));
  }
  return samples;
}

BlockHeader header_at(const std::string& bytes, std::size_t offset) {
  BlockHeader header{};
  std::memcpy(&header, &bytes[offset], sizeof header);
  return header;
}

std::vector<std::size_t> block_starts(const std::string& bytes) {
  std::vector<std::size_t> starts;
  for (std::size_t offset = bytes.find('\n') + 1; offset + sizeof(BlockHeader) <= bytes.size();
       offset += sizeof(BlockHeader) + header_at(bytes, offset).size) {
    starts.push_back(offset);
  }
  return starts;
}

void damage_behind_a_checksum(Choices& choose, std::string& bytes) {
  const std::vector<std::size_t> starts = block_starts(bytes);
  const std::size_t start = choose.below(3) == 0 ? starts.back() : choose.one_of(starts);
  BlockHeader header = header_at(bytes, start);
  std::string payload = bytes.substr(start + sizeof header, header.size);
  bytes.erase(start, sizeof header + header.size);
  const std::uint64_t what = choose.below(8);
  if (what == 0) header.kind = choose.below(record::All::count + 1);
  if (what == 1) header.kind = store::info_kind + choose.below(4);
  if (what == 2) header.rows = choose.wild(header.rows, sizeof header.rows);
  if (what > 2) choose.damage(payload);
  header.size = payload.size();
  std::string block = std::string(reinterpret_cast<const char*>(&header), sizeof header) + payload;
  header.checksum = store::checksum_of(block);
  std::memcpy(block.data(), &header, sizeof header);
  bytes.insert(start, block);
}

void run(Choices choose) {
  static const std::vector<Sample> samples = make_samples();
  const Sample& sound = choose.one_of(samples);
  std::string bytes = sound.bytes;
  const bool is_forged = choose.below(4) != 0;
  while (is_forged && choose.remain()) damage_behind_a_checksum(choose, bytes);
  if (!is_forged) choose.damage(bytes);

  const std::filesystem::path path = file_of(bytes);
  is_refused(path, [&] { store::read_journal_tail(path); });
  std::optional<store::JournalReader> journal;
  Recording damaged;
  if (is_refused(path, [&] { damaged = store::read_journal(journal.emplace(path)); })) return;
  if (is_forged) return;
  // A flipped digit names another version, whose blocks do not differ from this one's by much.
  if (!bytes.starts_with(sound.bytes.substr(0, sound.bytes.find('\n')))) return;
  require(is_start_of(damaged, sound.recording), "no row is changed");
  const bool is_only_cut = sound.bytes.starts_with(bytes);
  require(is_only_cut || (journal && journal->damage()), "the damage is noticed");
}

}  // namespace
}  // namespace tcmpi::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tcmpi::fuzz::run({data, size});
  return 0;
}
