titrate_test(cli
  SOURCES
    challenge_test.cpp
    defaults_test.cpp
    doctor_test.cpp
    explain_test.cpp
    faults_test.cpp
    flags_test.cpp
    lasso_test.cpp
    networks_test.cpp
    outside_test.cpp
    program.cpp
    records_test.cpp
    refusals_test.cpp
    stored_models_test.cpp
    trees_test.cpp
  LINK titrate::checks titrate::model)
add_dependencies(cli_test titrate)
target_compile_definitions(cli_test PRIVATE
  TITRATE_PROGRAM="$<TARGET_FILE:titrate>"
  TITRATE_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
