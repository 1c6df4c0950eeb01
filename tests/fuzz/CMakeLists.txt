tcmpi_library(fuzz_choices SOURCES choices.cpp)
if(TCMPI_LIBFUZZER)
  target_link_options(fuzz_choices INTERFACE -fsanitize=fuzzer)
else()
  target_sources(fuzz_choices PRIVATE driver.cpp)
endif()

tcmpi_library(fuzz_samples SOURCES samples.cpp USES tcmpi_checks)
target_compile_definitions(fuzz_samples
                           PRIVATE TCMPI_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
tcmpi_library(fuzz_whole_way SOURCES whole_way.cpp
              USES fuzz_samples tcmpi_assembly tcmpi_audit tcmpi_reports tcmpi_viewer)

add_custom_target(fuzzers)

# fuzzer(NAME LABEL INPUTS LIBRARY...): NAME.cpp, and a test that runs this many of its inputs.
function(fuzzer name label inputs)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_choices ${ARGN})
  add_dependencies(fuzzers fuzz_${name})
  add_test(NAME fuzz.${name} COMMAND fuzz_${name} ${inputs})
  set_tests_properties(fuzz.${name} PROPERTIES LABELS ${label})
endfunction()

fuzzer(chunks decoder 500 tcmpi_store ZLIB::ZLIB)
fuzzer(journals decoder 500 fuzz_samples ZLIB::ZLIB)
fuzzer(rank_files decoder 300 fuzz_samples)
fuzzer(rings decoder 300 fuzz_samples tcmpi_ring tcmpi_summary)
if(TARGET mma_samples)
  fuzzer(cubins decoder 2000 tcmpi_machine_code)
  target_compile_definitions(fuzz_cubins PRIVATE TCMPI_CUBINS="${PROJECT_BINARY_DIR}/tests")
  add_dependencies(fuzz_cubins mma_samples)
endif()
fuzzer(recordings values 150 fuzz_whole_way)
fuzzer(timelines values 150 fuzz_whole_way)
