titrate_test(steroids
  SOURCES ../cli/program.cpp cohort_test.cpp leaks_test.cpp study_test.cpp
  LINK titrate::steroids)
add_dependencies(steroids_test titrate)
target_compile_definitions(steroids_test PRIVATE TITRATE_PROGRAM="$<TARGET_FILE:titrate>")
