titrate_benchmark(policies
  SOURCES ../icu_sepsis/mdp.cpp icu_sepsis.cpp main.cpp simulator.cpp trials.cpp
  LINK titrate::steroids)

if(TITRATE_TESTS)
  foreach(small IN ITEMS icu-sepsis-intervals=3 simulator-intervals=3 inert-drug=2 strong-drug=1)
    add_test(NAME bench/policies/${small} COMMAND policies_bench /dev/null ${small})
    set_tests_properties(bench/policies/${small} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endif()
