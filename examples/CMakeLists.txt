add_executable(mixture_of_experts mixture_of_experts.cpp)
target_link_libraries(mixture_of_experts PRIVATE titrate::nn)
titrate_warnings(mixture_of_experts)
add_test(NAME examples/mixture_of_experts COMMAND mixture_of_experts)

enable_language(C)
add_executable(predict predict.c)
set_target_properties(predict PROPERTIES C_STANDARD 23 C_EXTENSIONS OFF)
if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  set_target_properties(predict PROPERTIES LINKER_LANGUAGE CXX)  # Which brings in the sanitizers' runtime.
endif()
target_link_libraries(predict PRIVATE titrate::c)
titrate_warnings(predict)

# Each must print what the stored model's expected.csv holds for the same rows.
set(models ${PROJECT_SOURCE_DIR}/tests/fixtures/models)
add_test(NAME examples/predict COMMAND predict ${models}/1-transformer/model 53,,, 53,,, 53,82,,67.4)
set_tests_properties(examples/predict PROPERTIES PASS_REGULAR_EXPRESSION "^died 0\\.3156\n.* from lactate\n")

find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND AND NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  add_test(NAME examples/choose_action COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/choose_action.py
    $<TARGET_FILE:titrate_c> ${models}/1-cql/model mean_pressure=85.4 pressor=0 sofa=5.6)
else()
  add_test(NAME examples/choose_action COMMAND ${CMAKE_COMMAND} -E echo "SKIPPED: it needs Python 3.10, and no sanitizer")
endif()
set_tests_properties(examples/choose_action PROPERTIES
  PASS_REGULAR_EXPRESSION "^action 0, with Q values 0\\.3733 0\\.2169 -0\\.1583\n"
  SKIP_REGULAR_EXPRESSION "^SKIPPED")

# tests/package/run builds and runs this as a project of its own. Here it meets the warnings and the linter.
add_library(example_project OBJECT project/train.cpp)
target_link_libraries(example_project PRIVATE titrate::model)
titrate_warnings(example_project)
