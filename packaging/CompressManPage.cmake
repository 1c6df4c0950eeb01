# CPack runs this on the files that it is about to pack. Debian wants man pages compressed.
set(page "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share/man/man1/tcmpi.1")
if(CPACK_GENERATOR STREQUAL "DEB")
  execute_process(COMMAND gzip -9 --no-name "${page}" COMMAND_ERROR_IS_FATAL ANY)
endif()
