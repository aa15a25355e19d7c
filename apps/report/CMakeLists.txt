titrate_library(report
  SOURCES
    aggregates.cpp
    common_results.cpp
    common_tables.cpp
    figure.cpp
    figure/heatmap.cpp
    figure/plot.cpp
    figure/scale.cpp
    figure/svg.cpp
    node.cpp
    page.cpp
    table.cpp
    text.cpp
  PUBLIC titrate::model)
target_compile_options(titrate_report PRIVATE -O1)  # It mostly joins strings, which is slow to optimise.
