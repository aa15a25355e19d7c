titrate_library(fuzz_replay SOURCES replay.cpp PUBLIC titrate::base GTest::gtest)
target_compile_options(titrate_fuzz_replay PRIVATE -O1)

foreach(target IN ITEMS table record sources weights trees model checkpoint)
  titrate_test(fuzz_${target} SOURCES ${target}.cpp
    LINK $<LINK_LIBRARY:WHOLE_ARCHIVE,titrate_fuzz_replay> titrate::model ZLIB::ZLIB)
  target_compile_definitions(fuzz_${target}_test PRIVATE TITRATE_TESTS="${PROJECT_SOURCE_DIR}/tests")
endforeach()
