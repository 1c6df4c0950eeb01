# A user's project that profiles its program with an installed tcmpi.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES NONE)

find_package(tcmpi ${WANTED_VERSION} REQUIRED)
if(NOT EXISTS "${tcmpi_JOBS_DIR}/profile.sbatch")
  message(FATAL_ERROR "there are no job scripts in ${tcmpi_JOBS_DIR}")
endif()
add_custom_target(profile COMMAND tcmpi::tcmpi -o run -- ${PROGRAM} VERBATIM)
