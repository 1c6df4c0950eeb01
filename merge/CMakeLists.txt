add_subdirectory(symbols)

tcmpi_library(tcmpi_timeline SOURCES timeline/pauses.cpp timeline/timeline.cpp USES tcmpi_records)

tcmpi_library(tcmpi_clocks
  SOURCES clocks/alignment.cpp clocks/corridor.cpp clocks/pair_fit.cpp clocks/tick_map.cpp
          clocks/time_map.cpp
  USES tcmpi_records)

tcmpi_library(tcmpi_matching
  SOURCES matching/accesses.cpp matching/collectives.cpp matching/halves.cpp
          matching/messages.cpp matching/rank_index.cpp
  USES tcmpi_timeline)

tcmpi_library(tcmpi_assembly
  SOURCES assembly/align.cpp assembly/assemble.cpp assembly/call_sites.cpp assembly/import_cuda.cpp
          assembly/import_host.cpp assembly/import_totals.cpp assembly/order.cpp
          assembly/volume_warnings.cpp assembly/warnings.cpp
          files/merge_run.cpp files/run_loader.cpp files/timeline_file.cpp
  USES tcmpi_clocks tcmpi_matching tcmpi_store tcmpi_symbols fmt::fmt)

tcmpi_library(tcmpi_tables SOURCES tables/table.cpp tables/units.cpp USES tcmpi_base fmt::fmt)

tcmpi_library(tcmpi_analyses
  SOURCES analyses/activity_totals.cpp analyses/analyse.cpp analyses/collectives.cpp
          analyses/devices.cpp analyses/efficiency.cpp analyses/file_io.cpp analyses/findings.cpp
          analyses/gpu_time.cpp analyses/host_time.cpp analyses/hot_spots.cpp
          analyses/mpi_calls.cpp analyses/ranges.cpp analyses/ranks.cpp analyses/run.cpp
          analyses/scope.cpp analyses/traffic.cpp
  USES tcmpi_timeline tcmpi_tables)

tcmpi_library(tcmpi_reports
  SOURCES reports/csv.cpp reports/json.cpp reports/summary.cpp reports/text.cpp
          reports/text_layout.cpp
  USES tcmpi_tables)
target_link_libraries(tcmpi_reports PRIVATE nlohmann_json::nlohmann_json)
