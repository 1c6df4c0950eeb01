file(GLOB generator_inputs CONFIGURE_DEPENDS generator/*.py calls.txt mpi_4.txt)

# generate(OUTPUT PART ABI...): writes a source file from the headers of these MPIs.
function(generate output part)
  set(headers "")
  set(arguments "")
  foreach(abi ${ARGN})
    list(APPEND headers ${TCMPI_MPI_HEADER_${abi}})
    list(APPEND arguments --mpi ${TCMPI_MPI_INCLUDES_${abi}})
  endforeach()
  add_custom_command(
    OUTPUT ${output}
    COMMAND Python3::Interpreter -B -m generator ${part} ${output} ${CMAKE_C_COMPILER} ${arguments}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS ${generator_inputs} ${headers}
    COMMENT "Generating the MPI wrappers' ${part} for ${ARGN}"
    VERBATIM)
endfunction()

set(entries ${CMAKE_CURRENT_BINARY_DIR}/entries.cpp)
generate(${entries} entries ${TCMPI_MPI_ABIS})
# In any kind of build, an entry must jump to its body and leave the return address as it is.
set_source_files_properties(${entries} PROPERTIES
                            COMPILE_OPTIONS "-O2;-foptimize-sibling-calls;-fno-stack-protector")

tcmpi_collector(tcmpi_mpi
  EXPORTS "MPI_*;MPIX_*;mpi_*;mpix_*;_ZN5tcmpi3mpi*"
  SOURCES ${entries} entry/call.cpp entry/choice.cpp entry/entries.cpp
          entry/fortran.cpp entry/function.cpp entry/symbols.cpp
  USES tcmpi_core tcmpi_ring)
target_include_directories(tcmpi_mpi PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
add_custom_target(tcmpi_mpi_wrappers DEPENDS tcmpi_mpi)

# Each has its MPI's header but not its library: the program's own is found at run time.
foreach(abi ${TCMPI_MPI_ABIS})
  set(wrappers ${CMAKE_CURRENT_BINARY_DIR}/bodies_${abi}.cpp)
  generate(${wrappers} bodies ${abi})
  tcmpi_collector(tcmpi_mpi_${abi}
    EXPORTS tcmpi_find_bodies
    SOURCES ${wrappers} bodies/buffers.cpp bodies/clock_probes.cpp bodies/collectives.cpp
            bodies/communicators.cpp bodies/intents.cpp
            bodies/error_handlers.cpp bodies/files.cpp bodies/groups.cpp bodies/library.cpp
            bodies/lifecycle.cpp bodies/messages.cpp bodies/neighbours.cpp bodies/one_sided.cpp
            bodies/operations.cpp bodies/pauses.cpp bodies/requests.cpp bodies/roll_call.cpp
            bodies/type_sizes.cpp
    USES tcmpi_mpi tcmpi_core tcmpi_records)
  target_include_directories(tcmpi_mpi_${abi} SYSTEM PRIVATE ${TCMPI_MPI_INCLUDES_${abi}})
  target_compile_definitions(tcmpi_mpi_${abi} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  # A wide load of what was just stored in parts would stall; entry/call.hpp says for how long.
  target_compile_options(tcmpi_mpi_${abi} PRIVATE -O2 -fno-tree-vectorize)
  add_dependencies(tcmpi_mpi_wrappers tcmpi_mpi_${abi})
endforeach()
