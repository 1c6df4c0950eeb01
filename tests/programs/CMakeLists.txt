foreach(name call_sites corners exchange lifecycle phases planted_imbalance)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE MPI::MPI_CXX Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
target_compile_options(call_sites PRIVATE -g)

# The tests build these with each MPI. They are named here so that the linter has their flags.
file(GLOB built_by_tests CONFIGURE_DEPENDS random_program*.cpp random_program/*.cpp)
add_library(built_by_tests OBJECT EXCLUDE_FROM_ALL ${built_by_tests})
target_link_libraries(built_by_tests PRIVATE MPI::MPI_CXX)

add_library(no_locks MODULE no_locks.cpp)

add_library(mpi_plugin MODULE mpi_plugin.cpp)
add_library(other_pmpi_tool MODULE other_pmpi_tool.cpp)
target_link_libraries(mpi_plugin PRIVATE MPI::MPI_CXX)
target_link_libraries(other_pmpi_tool PRIVATE MPI::MPI_CXX)

add_executable(with_own_wrapper exchange.cpp other_pmpi_tool.cpp)
target_link_libraries(with_own_wrapper PRIVATE MPI::MPI_CXX Threads::Threads)

add_library(foreign_mpi SHARED foreign_mpi.cpp)
add_executable(uses_foreign_mpi uses_foreign_mpi.cpp)
target_link_libraries(uses_foreign_mpi PRIVATE foreign_mpi)
add_library(serial_plugin MODULE serial_plugin.cpp)
target_link_libraries(serial_plugin PRIVATE foreign_mpi)

if(NVTX_INCLUDE_DIR)
  add_executable(ranges ranges.cpp)
  target_include_directories(ranges SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
  target_include_directories(phases SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
  target_compile_definitions(phases PRIVATE WITH_NVTX)
  target_link_libraries(ranges PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endif()

if(TCMPI_HAS_NVCC AND TARGET CUDA::cuda_driver)
  add_executable(gpu_workload gpu_workload.cu)
  target_link_libraries(gpu_workload PRIVATE CUDA::cuda_driver ${CMAKE_DL_LIBS})
  add_executable(gpu_pauses gpu_pauses.cu)
  target_link_libraries(gpu_pauses PRIVATE ${CMAKE_DL_LIBS})
endif()
