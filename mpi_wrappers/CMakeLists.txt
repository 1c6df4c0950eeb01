set(wrappers ${CMAKE_CURRENT_BINARY_DIR}/wrappers.cpp)
add_custom_command(
  OUTPUT ${wrappers}
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate.py
          ${CMAKE_CURRENT_SOURCE_DIR}/calls.txt ${wrappers} ${CMAKE_C_COMPILER} ${MPI_C_INCLUDE_DIRS}
  DEPENDS generate.py calls.txt ${MPI_C_HEADER_DIR}/mpi.h
  COMMENT "Generating the MPI wrappers")
set_source_files_properties(${wrappers} PROPERTIES COMPILE_OPTIONS -Wno-deprecated-declarations)

# MPI's header but not its library: the program's own MPI is found at run time.
tcmpi_collector(tcmpi_mpi
  EXPORTS "MPI_*"
  SOURCES ${wrappers} call.cpp clock_probes.cpp collectives.cpp communicators.cpp library.cpp
          lifecycle.cpp messages.cpp requests.cpp roll_call.cpp
  USES tcmpi_core tcmpi_records)
target_include_directories(tcmpi_mpi PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(tcmpi_mpi SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})
target_compile_definitions(tcmpi_mpi PRIVATE OMPI_SKIP_MPICXX OMPI_OMIT_MPI1_COMPAT_DECLS=0)
