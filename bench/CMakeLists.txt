set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_executable(paired_blocks programs/paired_blocks.cpp)
add_executable(small_job programs/small_job.cpp)
add_executable(steady_loop programs/steady_loop.cpp)
add_library(floor MODULE programs/floor.cpp)

foreach(target floor paired_blocks small_job steady_loop)
  target_link_libraries(${target} PRIVATE MPI::MPI_CXX)
  # Only for the inline clocks, so that they are read just as tcmpi reads them.
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
endforeach()
target_compile_options(floor PRIVATE -fno-plt)
