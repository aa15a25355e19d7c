titrate_library(nutrition_report
  SOURCES
    page.cpp
    page/cohort.cpp
    page/decisions.cpp
    page/discrimination.cpp
    page/importance.cpp
    page/patients.cpp
    page/summary.cpp
    page/words.cpp
    results.cpp
    results/cohort.cpp
    results/importance.cpp
    results/performance.cpp
    results/published.cpp
  PUBLIC titrate::model titrate::report)
target_compile_options(titrate_nutrition_report PRIVATE -O1)  # Its hot loops are in stats/.

titrate_library(nutrition
  SOURCES files.cpp reasons.cpp samples.cpp study.cpp
  PUBLIC titrate::model titrate::nutrition_report)
set_source_files_properties(study.cpp PROPERTIES COMPILE_DEFINITIONS TITRATE_VERSION="${PROJECT_VERSION}")
