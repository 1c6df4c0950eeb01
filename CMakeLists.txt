cmake_minimum_required(VERSION 3.22)
project(tcmpi VERSION 0.1.0 DESCRIPTION "profiler for MPI programs on multi-GPU clusters"
        LANGUAGES C CXX)

find_package(GTest QUIET)
option(TCMPI_COLLECTORS_ONLY "Build only what is loaded into the profiled program" OFF)
option(TCMPI_CUDA "Use the CUDA toolkit where there is one" ON)
option(TCMPI_TESTS "Build the tests; by default, where there is GoogleTest" ${GTest_FOUND})
option(TCMPI_WERROR "Treat warnings as errors" OFF)

include(cmake/Settings.cmake)
if(TCMPI_COLLECTORS_ONLY)
  include(cmake/CollectorDependencies.cmake)
else()
  include(cmake/Dependencies.cmake)
endif()
include(cmake/MpiFlavours.cmake)
include(cmake/Targets.cmake)

add_subdirectory(src)
add_subdirectory(mpi_wrappers)
if(TCMPI_COLLECTORS_ONLY)
  return()
endif()

add_subdirectory(merge)
add_subdirectory(examples)
add_subdirectory(bench)
add_subdirectory(packaging)

if(TCMPI_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
