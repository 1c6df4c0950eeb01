#include <fcntl.h>
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "base/error.hpp"
#include "store/rank_file.hpp"
#include "synthetic_run.hpp"

namespace tcmpi::test {
namespace {

namespace fs = std::filesystem;

/// Every column of every table, with values from its whole range.
Recording random_recording(std::size_t rows_each) {
  std::mt19937_64 random(1);
  Recording recording;
  recording.info.run_id = "id";
  recording.info.command = "caf\xc3\xa9 'a b'";
  recording.info.first_drop = -5;
  recording.strings = {"", "name", std::string("\xff\0\n", 3)};
  recording.for_each_table([&]<class Row>(std::vector<Row>& rows) {
    rows.resize(rows_each);
    for (Row& row : rows) {
      for (const Column& column : Row::schema().columns) {
        const std::uint64_t bits = random();
        column.store(reinterpret_cast<std::byte*>(&row), bits >> random() % 64);
      }
    }
  });
  return recording;
}

void expect_same(const Recording& found, const Recording& expected) {
  EXPECT_EQ(found.info, expected.info);
  EXPECT_EQ(found.strings, expected.strings);
  expected.for_each_table([&]<class Row>(const std::vector<Row>& rows) {
    EXPECT_TRUE(found.rows<Row>() == rows) << Row::schema().name;
  });
}

void write_journal(store::JournalWriter& journal, const Recording& recording,
                   std::size_t per_block) {
  journal.append(recording.info);
  record::Batch batch;
  batch.strings = {{2, recording.strings[2]}, {1, recording.strings[1]}};
  const std::size_t rows_each = recording.rows<record::MpiCall>().size();
  for (std::size_t row = 0; row < rows_each; ++row) {
    recording.for_each_table([&](const auto& rows) { batch.add(rows[row]); });
    if ((row + 1) % per_block != 0 && row + 1 != rows_each) continue;
    journal.append(batch);
    batch.clear();
  }
}

TEST(RankFiles, KeepEveryValueOnTheWayThroughTheJournal) {
  const TemporaryDirectory directory;
  const Recording recording = random_recording(33'000);  // more than a chunk
  store::JournalWriter journal(directory.path / "journal");
  write_journal(journal, recording, 7000);
  store::write_rank_file(directory.path / "rank.h5", recording.info,
                         store::JournalReader(journal.path()));
  expect_same(store::read_rank_file(directory.path / "rank.h5"), recording);
}

TEST(RankFiles, KeepColumnsThatRestAndThenChange) {
  const TemporaryDirectory directory;
  Recording recording = random_recording(70'000);
  recording.for_each_table([](auto& rows) {
    for (std::size_t row = 0; row < rows.size(); ++row) rows[row] = rows[row - row % 20'011];
  });
  store::JournalWriter journal(directory.path / "journal");
  write_journal(journal, recording, 3001);
  const store::JournalReader reader(journal.path());
  store::write_rank_file(directory.path / "rank.h5", recording.info, reader);
  expect_same(store::read_rank_file(directory.path / "rank.h5"), recording);
  expect_same(store::read_journal(reader), recording);
}

TEST(Journals, CutAnywhereGiveAPrefixOrAnError) {
  const TemporaryDirectory directory;
  const Recording recording = random_recording(6);
  store::JournalWriter journal(directory.path / "journal");
  write_journal(journal, recording, 2);
  std::set<std::size_t> lengths;
  for (auto size = static_cast<off_t>(fs::file_size(journal.path())); size >= 0; size -= 13) {
    fs::resize_file(journal.path(), size);
    try {
      const auto calls =
          store::read_journal(store::JournalReader(journal.path())).rows<record::MpiCall>();
      ASSERT_TRUE(
          std::equal(calls.begin(), calls.end(), recording.rows<record::MpiCall>().begin()));
      lengths.insert(calls.size());
    } catch (const Error&) {
      ASSERT_LT(size, 100);
    }
  }
  EXPECT_EQ(lengths, (std::set<std::size_t>{0, 2, 4, 6}));
}

TEST(RankFiles, WithAFlippedBitAreRefusedOrUnchanged) {
  const TemporaryDirectory directory;
  const fs::path path = directory.path / "rank.h5";
  const Recording recording = random_recording(20);
  store::write_rank_file(path, recording);
  const UniqueFd file(open(path.c_str(), O_RDWR));
  const auto flip = [&](std::uint64_t bit) {
    unsigned char byte = 0;
    ASSERT_EQ(pread(file.get(), &byte, 1, static_cast<off_t>(bit / 8)), 1);
    byte ^= 1U << bit % 8;
    ASSERT_EQ(pwrite(file.get(), &byte, 1, static_cast<off_t>(bit / 8)), 1);
  };
  std::mt19937_64 random(2);
  int refused = 0;
  for (int round = 0; round < 100; ++round) {
    const std::uint64_t bit = random() % (8 * fs::file_size(path));
    flip(bit);
    try {
      expect_same(store::read_rank_file(path), recording);
    } catch (const Error& error) {
      EXPECT_TRUE(std::string(error.what()).starts_with(path.string()));
      ++refused;
    }
    flip(bit);
  }
  EXPECT_GT(refused, 50);
}

}  // namespace
}  // namespace tcmpi::test
