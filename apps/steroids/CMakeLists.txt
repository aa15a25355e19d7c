titrate_library(steroids
  SOURCES
    files.cpp
    folds.cpp
    page.cpp
    page/doses.cpp
    page/patients.cpp
    page/state.cpp
    page/values.cpp
    page/verdict.cpp
    results.cpp
    results/cohort.cpp
    results/doses.cpp
    results/importance.cpp
    results/returns.cpp
    results/state.cpp
    results/values.cpp
    settings.cpp
    study.cpp
    subgroups.cpp
  PUBLIC titrate::model
  PRIVATE titrate::explain titrate::report)
target_compile_options(titrate_steroids PRIVATE -O1)  # Its hot loops are in the libraries beneath it.
set_source_files_properties(results.cpp PROPERTIES COMPILE_DEFINITIONS TITRATE_VERSION="${PROJECT_VERSION}")
