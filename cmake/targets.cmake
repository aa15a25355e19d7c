# The kinds of target that the folders declare.

function(titrate_warnings target)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:C,CXX>:-Wall -Wextra -Wshadow -Wno-missing-field-initializers>
    $<$<AND:$<COMPILE_LANGUAGE:C,CXX>,$<BOOL:${TITRATE_WERROR}>>:-Werror>)
endfunction()

# titrate_library(NAME SOURCES ... [PUBLIC libraries...] [PRIVATE libraries...]) makes titrate::NAME.
function(titrate_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(titrate_${name} STATIC ${arg_SOURCES})
  add_library(titrate::${name} ALIAS titrate_${name})
  target_compile_features(titrate_${name} PUBLIC cxx_std_23)
  target_include_directories(titrate_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(titrate_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  titrate_warnings(titrate_${name})
endfunction()

# titrate_test(NAME SOURCES ... LINK libraries...) makes the program NAME_test and registers it with CTest.
function(titrate_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${arg_LINK} GTest::gmock_main)
  target_compile_options(${name}_test PRIVATE -O1)  # Halves the time that GoogleTest's macros take to compile.
  titrate_warnings(${name}_test)
  gtest_discover_tests(${name}_test TEST_PREFIX ${name}/ DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
endfunction()

# titrate_benchmark(NAME SOURCES ... LINK libraries...) makes the program NAME_bench.
function(titrate_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name}_bench ${arg_SOURCES})
  target_link_libraries(${name}_bench PRIVATE ${arg_LINK})
  titrate_warnings(${name}_bench)
endfunction()
