# tcmpi_library(NAME SOURCES ... [USES ...]): one folder's code. USES says what it may touch.
function(tcmpi_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARG_USES})
endfunction()

# tcmpi_collector(NAME EXPORTS "symbol;..." SOURCES ... [USES ...]): a library that is loaded into
# the profiled program. It exports only EXPORTS, leaves no symbol undefined, and carries a private
# libstdc++, since loading the system's could displace a newer one that the program needs.
function(tcmpi_collector name)
  cmake_parse_arguments(ARG "" "" "EXPORTS;SOURCES;USES" ${ARGN})
  add_library(${name} SHARED ${ARG_SOURCES})
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "TCMPI { global: @ARG_EXPORTS@; local: *; };\n" @ONLY)
  target_link_libraries(${name} PRIVATE ${ARG_USES} ${CMAKE_DL_LIBS} Threads::Threads)
  target_link_options(${name} PRIVATE -static-libstdc++
                      LINKER:--version-script=${script},-z,defs,-z,nodelete,--as-needed,--gc-sections)
  target_compile_options(${name} PRIVATE -ffunction-sections -fno-plt
                                         -fno-semantic-interposition)
  set_target_properties(${name} PROPERTIES LINK_DEPENDS ${script})
endfunction()
