# Finds the MPIs to build wrappers for: one for each ABI, listed in TCMPI_MPI_ABIS, with its
# TCMPI_MPI_HEADER_<abi> and TCMPI_MPI_INCLUDES_<abi>.
set(TCMPI_MPI_COMPILERS "" CACHE STRING "The mpicc of each further MPI to record, as a list")

# Libraries that can stand in for each other have the same. mpi_wrappers/entry/choice.cpp agrees.
function(abi_of library is_open_mpi result)
  string(REGEX MATCH "^lib(.*)\\.so\\.?([0-9]*)" ignored ${library})
  if(is_open_mpi)
    set(${result} openmpi-${CMAKE_MATCH_2} PARENT_SCOPE)
  elseif(CMAKE_MATCH_2 STREQUAL 12)
    set(${result} mpich-12 PARENT_SCOPE)
  else()
    set(${result} ${CMAKE_MATCH_1}-${CMAKE_MATCH_2} PARENT_SCOPE)
  endif()
endfunction()

# Builds a small program with the compiler, and reads from it which header and library it took.
function(add_mpi compiler on_failure)
  set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/mpi_probe)
  file(WRITE ${probe}.c "#include <mpi.h>
    int main(void) { int size; MPI_Init(0, 0); return MPI_Comm_size(MPI_COMM_WORLD, &size); }\n")
  # Some wrappers name a compiler that came with them, and that may not be installed. In a cross
  # build each keeps its own, which can link its library, whichever machine that is for.
  set(own_compiler "")
  if(NOT CMAKE_CROSSCOMPILING)
    set(own_compiler OMPI_CC=${CMAKE_C_COMPILER} MPICH_CC=${CMAKE_C_COMPILER})
  endif()
  execute_process(
    COMMAND ${CMAKE_COMMAND} -E env ${own_compiler}
            ${compiler} -MD -MF ${probe}.d ${probe}.c -o ${probe} -Wl,--as-needed
    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE complaint)
  if(NOT failed)
    file(READ ${probe}.d dependencies)
    string(REGEX MATCH "[^ \n]*/mpi\\.h" header "${dependencies}")
    file(STRINGS ${probe} library REGEX "^libmpi[^/ ]*\\.so[.0-9]*$" LIMIT_COUNT 1)
    file(STRINGS ${probe} is_open_mpi REGEX "^ompi_mpi_comm_world" LIMIT_COUNT 1)
    set(complaint "its programs load no shared MPI library")
  endif()
  if(failed OR NOT library OR NOT header)
    message(${on_failure} "tcmpi: cannot build wrappers with ${compiler}: ${complaint}")
    return()
  endif()
  abi_of(${library} "${is_open_mpi}" abi)
  if(abi IN_LIST TCMPI_MPI_ABIS)
    return()
  endif()
  get_filename_component(directory ${header} DIRECTORY)
  set(TCMPI_MPI_ABIS ${TCMPI_MPI_ABIS} ${abi} PARENT_SCOPE)
  set(TCMPI_MPI_HEADER_${abi} ${header} PARENT_SCOPE)
  set(TCMPI_MPI_INCLUDES_${abi} ${directory} PARENT_SCOPE)
endfunction()

set(TCMPI_MPI_ABIS "")
foreach(compiler ${TCMPI_MPI_COMPILERS})
  add_mpi(${compiler} FATAL_ERROR)
endforeach()
if(MPI_C_COMPILER)
  add_mpi(${MPI_C_COMPILER} WARNING)
endif()
# Debian and Ubuntu install these side by side.
foreach(name mpicc.openmpi mpicc.mpich)
  find_program(TCMPI_${name} ${name})
  mark_as_advanced(TCMPI_${name})
  if(TCMPI_${name})
    add_mpi(${TCMPI_${name}} STATUS)
  endif()
endforeach()
if(NOT TCMPI_MPI_ABIS)
  message(FATAL_ERROR "tcmpi: found no usable MPI; name its mpicc in -DTCMPI_MPI_COMPILERS")
endif()
message(STATUS "tcmpi: MPI wrappers for ${TCMPI_MPI_ABIS}")
