find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h)
find_library(LIBDW_LIBRARY dw)
find_library(LIBELF_LIBRARY elf)

tcmpi_library(tcmpi_symbols SOURCES demangle.cpp USES tcmpi_base)
target_include_directories(tcmpi_symbols PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)

if(LIBDW_INCLUDE_DIR AND LIBDW_LIBRARY AND LIBELF_LIBRARY)
  target_sources(tcmpi_symbols PRIVATE
    code_file.cpp debug_files.cpp debug_info.cpp elf_file.cpp function_names.cpp symbol_table.cpp)
  target_include_directories(tcmpi_symbols SYSTEM PRIVATE ${LIBDW_INCLUDE_DIR})
  target_link_libraries(tcmpi_symbols PRIVATE ${LIBDW_LIBRARY} ${LIBELF_LIBRARY} ZLIB::ZLIB)
  target_compile_definitions(tcmpi_symbols INTERFACE TCMPI_HAS_LIBDW)
else()
  message(STATUS "tcmpi: without libdw, functions and source lines cannot be named")
  target_sources(tcmpi_symbols PRIVATE without_libdw.cpp)
endif()
