// The sound files that are damaged: those in tests/fixtures.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "records/batch.hpp"
#include "records/recording.hpp"

namespace tcmpi::fuzz {

/// Sorted.
std::vector<std::filesystem::path> fixtures_ending_in(const std::string& ending);

std::string bytes_of(const std::filesystem::path& path);

/// A file with these bytes, until the next call.
std::filesystem::path file_of(const std::string& bytes);

/// A path where nothing is, until the next call.
std::filesystem::path free_path();

const std::vector<std::filesystem::path>& sample_runs();

/// Each rank's. They are read once.
const std::vector<Recording>& recordings_of(const std::filesystem::path& run);

/// A few that are quick to read, and have most tables among them.
const std::vector<Recording>& sample_recordings();

/// The first rows of each table, and the start of each string.
record::Batch start_of(const Recording& recording, std::size_t rows);

/// Whether `read` throws an Error, which must then name the file.
bool is_refused(const std::filesystem::path& path, const std::function<void()>& read);

/// Whether each table of `part` is the start of that of `whole`.
bool is_start_of(const Recording& part, const Recording& whole);

bool have_same_rows(const Recording& a, const Recording& b);

}  // namespace tcmpi::fuzz
