find_package(LibArchive REQUIRED)
find_package(Threads REQUIRED GLOBAL)
find_package(ZLIB REQUIRED GLOBAL)
find_library(TITRATE_LIBCSV csv REQUIRED)

# The tables and queries that a clinician may edit become string literals, so that the program needs no files beside it.
set(embedded variables.csv sources/after.sql sources/before.sql sources/challenge_2012.csv sources/drug_names.csv)
foreach(database IN ITEMS amsterdam eicu mimic-iv)
  list(APPEND embedded sources/${database}/adapter.sql sources/${database}/items.csv sources/${database}/tables.csv)
endforeach()
set(branches "")
foreach(file IN LISTS embedded)
  file(READ ${file} text)
  string(APPEND branches "  if (path == \"${file}\") return R\"embedded(${text})embedded\";\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${embedded})
configure_file(embedded.cpp.in embedded.cpp @ONLY)

titrate_library(data
  SOURCES
    csv_chunks.cpp csv_layout.cpp csv_reader.cpp csv_writer.cpp numbers.cpp table.cpp text.cpp
    coverage.cpp grid.cpp record.cpp record_reader.cpp record_writer.cpp steps.cpp unit_check.cpp variables.cpp
    clinical/derived.cpp clinical/equivalents.cpp clinical/measurements.cpp clinical/sepsis.cpp clinical/sofa.cpp
    clinical/ventilation.cpp
    sources/adapter_output.cpp sources/archive.cpp sources/challenge_2012.cpp sources/database.cpp sources/duckdb.cpp
    sources/event_sorter.cpp sources/items.cpp sources/row_mender.cpp sources/source_table.cpp
    nutrition/cohort.cpp nutrition/inputs.cpp nutrition/protocol.cpp nutrition/simulator.cpp nutrition/site.cpp
    steroids/cohort.cpp steroids/doses.cpp steroids/patient.cpp steroids/protocol.cpp steroids/simulator.cpp
    steroids/site.cpp steroids/state.cpp
    study/checksum.cpp study/flow.cpp study/simulation.cpp study/split.cpp study/subgroups.cpp
    toy_tables.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp
  PUBLIC titrate::base
  PRIVATE Threads::Threads ZLIB::ZLIB ${TITRATE_LIBCSV} ${CMAKE_DL_LIBS})
target_include_directories(titrate_data SYSTEM PRIVATE ${LibArchive_INCLUDE_DIRS})  # sources/archive.cpp loads it.
