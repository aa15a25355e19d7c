titrate_test(c SOURCES titrate_test.cpp LINK titrate::c titrate::data OpenMP::OpenMP_CXX)
target_compile_definitions(c_test PRIVATE TITRATE_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")

add_test(NAME c/exports
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exports_test.sh $<TARGET_FILE:titrate_c> ${PROJECT_SOURCE_DIR}/model/c/titrate.h)
