foreach(name exchange lifecycle planted_imbalance)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE MPI::MPI_CXX Threads::Threads)
endforeach()

add_library(mpi_plugin MODULE mpi_plugin.cpp)
add_library(other_pmpi_tool MODULE other_pmpi_tool.cpp)
target_link_libraries(mpi_plugin PRIVATE MPI::MPI_CXX)
target_link_libraries(other_pmpi_tool PRIVATE MPI::MPI_CXX)

add_executable(with_own_wrapper exchange.cpp other_pmpi_tool.cpp)
target_link_libraries(with_own_wrapper PRIVATE MPI::MPI_CXX Threads::Threads)

add_library(foreign_mpi SHARED foreign_mpi.cpp)
add_executable(uses_foreign_mpi uses_foreign_mpi.cpp)
target_link_libraries(uses_foreign_mpi PRIVATE foreign_mpi)

if(NVTX_INCLUDE_DIR)
  add_executable(ranges ranges.cpp)
  target_include_directories(ranges SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
  target_link_libraries(ranges PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endif()

if(TCMPI_HAS_NVCC AND TARGET CUDA::cuda_driver)
  add_executable(gpu_workload gpu_workload.cu)
  target_link_libraries(gpu_workload PRIVATE CUDA::cuda_driver ${CMAKE_DL_LIBS})
endif()
