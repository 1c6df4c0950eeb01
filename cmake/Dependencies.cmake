set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS C CXX)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)

# Debian's folders for these hold only links to the system's libraries, and belong in no RPATH.
foreach(folder hdf5/serial openmpi/lib mpich/lib)
  list(APPEND CMAKE_PLATFORM_IMPLICIT_LINK_DIRECTORIES
       /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/${folder})
endforeach()

set(TCMPI_HAS_NVCC OFF)
set(TCMPI_HAS_CUPTI OFF)
if(TCMPI_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(TCMPI_CUDA AND CUDAToolkit_FOUND)
  get_filename_component(cuda_root "${CUDAToolkit_BIN_DIR}" DIRECTORY)
  find_path(CUPTI_INCLUDE_DIR cupti.h
            HINTS ${CUDAToolkit_INCLUDE_DIRS} ${cuda_root}/extras/CUPTI/include)
  find_library(CUPTI_LIBRARY NAMES cupti libcupti.so.${CUDAToolkit_VERSION_MAJOR}
               HINTS ${CUDAToolkit_LIBRARY_DIR} ${cuda_root}/extras/CUPTI/lib64)
  if(CUPTI_INCLUDE_DIR AND CUPTI_LIBRARY)
    set(TCMPI_HAS_CUPTI ON)
  endif()

  if(NOT CMAKE_CUDA_COMPILER AND CUDAToolkit_NVCC_EXECUTABLE)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    # Machine code for A100 and H100, and PTX that the driver compiles for the others.
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90)
  endif()
  if(CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_STANDARD 17)
    enable_language(CUDA)
    set(TCMPI_HAS_NVCC ON)
  endif()
endif()
find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})

# Only examples, tests and benchmarks use NCCL. It may be Python's wheel, which has no libnccl.so.
set(TCMPI_HAS_NCCL OFF)
if(TCMPI_HAS_NVCC)
  execute_process(
    COMMAND ${Python3_EXECUTABLE} -c "import nvidia.nccl; print(list(nvidia.nccl.__path__)[0])"
    OUTPUT_VARIABLE nccl_wheel OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(nccl_roots ${NCCL_ROOT} $ENV{NCCL_ROOT} $ENV{NCCL_HOME} ${cuda_root})
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${nccl_roots} ${CUDAToolkit_INCLUDE_DIRS}
            PATHS ${nccl_wheel} PATH_SUFFIXES include)
  find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2 NAMES_PER_DIR
               HINTS ${nccl_roots} ${CUDAToolkit_LIBRARY_DIR}
               PATHS ${nccl_wheel} PATH_SUFFIXES lib64 lib)
  find_library(NCCL_STATIC_LIBRARY nccl_static HINTS ${nccl_roots} PATH_SUFFIXES lib64 lib)
  if(NCCL_INCLUDE_DIR AND NCCL_LIBRARY)
    set(TCMPI_HAS_NCCL ON)
    add_library(NCCL::nccl UNKNOWN IMPORTED)
    set_target_properties(NCCL::nccl PROPERTIES IMPORTED_LOCATION ${NCCL_LIBRARY})
    target_include_directories(NCCL::nccl INTERFACE ${NCCL_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
  endif()
endif()
message(STATUS "tcmpi: CUPTI collector ${TCMPI_HAS_CUPTI}, GPU examples ${TCMPI_HAS_NVCC}, "
               "with NCCL ${TCMPI_HAS_NCCL}")
