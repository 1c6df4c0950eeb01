# What the collectors alone need. They link neither MPI nor CUDA, so headers are enough, and the
# build machine's serve in a cross build.
find_package(Threads REQUIRED)
find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)
find_program(MPI_C_COMPILER mpicc)

set(TCMPI_HAS_CUPTI OFF)
if(TCMPI_CUDA)
  set(toolkits ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH}
               /usr/local/cuda)
  find_path(CUDAToolkit_INCLUDE_DIRS cuda.h HINTS ${toolkits} PATH_SUFFIXES include
            NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  find_path(CUPTI_INCLUDE_DIR cupti.h HINTS ${toolkits} PATH_SUFFIXES include extras/CUPTI/include
            NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  if(CUDAToolkit_INCLUDE_DIRS AND CUPTI_INCLUDE_DIR)
    set(TCMPI_HAS_CUPTI ON)
  endif()
endif()
message(STATUS "tcmpi: only the collectors, for ${CMAKE_SYSTEM_PROCESSOR}; CUPTI ${TCMPI_HAS_CUPTI}")
