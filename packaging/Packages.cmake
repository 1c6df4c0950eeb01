set(CPACK_GENERATOR TGZ)
find_program(TCMPI_DPKG_SHLIBDEPS dpkg-shlibdeps)
mark_as_advanced(TCMPI_DPKG_SHLIBDEPS)
if(TCMPI_DPKG_SHLIBDEPS AND NOT CMAKE_CROSSCOMPILING)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_CONTACT "The tcmpi maintainers <maintainers@tcmpi.invalid>"
    CACHE STRING "Who answers for the packages")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME tcmpi-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
# Whatever the packager's umask.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/CompressManPage.cmake)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_RELEASE 1)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# Nothing that is installed links CUDA, NCCL or the driver, so these find none of them.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openmpi-bin | mpich, python3-h5py")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"Put before a program, tcmpi records MPI, CUDA, NCCL and NVTX on every rank,
aligns the clocks into one timeline, and says which rank holds the job back
and which GPU sent how much to which. The program is not rebuilt.")

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git(/|$)" "/node_modules/" "^${PROJECT_BINARY_DIR}/"
                              "^${PROJECT_SOURCE_DIR}/build")

include(CPack)
