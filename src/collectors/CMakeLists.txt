tcmpi_collector(tcmpi_core
  EXPORTS "_ZN5tcmpi9collector*;_ZN5tcmpi4ring6Writer*"
  SOURCES core/holds.cpp core/modules.cpp core/recorder.cpp core/session.cpp
  USES tcmpi_ring)

tcmpi_collector(tcmpi_nvtx
  EXPORTS InitializeInjectionNvtx2
  SOURCES nvtx/nvtx_collector.cpp
  USES tcmpi_core tcmpi_records)

if(TCMPI_HAS_CUPTI)
  add_library(tcmpi_cupti_activity STATIC cupti/activity.cpp)
  target_link_libraries(tcmpi_cupti_activity PUBLIC tcmpi_records)
  target_include_directories(tcmpi_cupti_activity SYSTEM
                             PUBLIC ${CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
  tcmpi_collector(tcmpi_cupti
    EXPORTS InitializeInjection
    SOURCES cupti/cupti_collector.cpp cupti/cupti_library.cpp cupti/pause_filter.cpp
    USES tcmpi_core tcmpi_cupti_activity)
  target_compile_definitions(tcmpi_cupti PRIVATE TCMPI_CUPTI_LIBRARY="${CUPTI_LIBRARY}")
else()
  tcmpi_collector(tcmpi_cupti
    EXPORTS InitializeInjection
    SOURCES cupti/without_cupti.cpp
    USES tcmpi_core tcmpi_records)
endif()
