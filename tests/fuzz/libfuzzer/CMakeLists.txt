# A project of its own, as libFuzzer needs Clang. It compiles only the readers, with coverage and the sanitizers, and
# takes the rest from the libraries of the usual build. tests/fuzz/run drives it.
cmake_minimum_required(VERSION 4.4)
project(titrate_fuzzers LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link ${sanitizers})
add_compile_definitions(_GLIBCXX_ASSERTIONS TITRATE_TESTS="${root}/tests")
add_link_options(-fsanitize=fuzzer ${sanitizers})
include_directories(${root})
file(GLOB libraries ${root}/build/*/libtitrate_*.a ${root}/build/kernels/cuda/libtitrate_*.a)
add_library(entry OBJECT entry.cpp)

function(reader_objects name)
  list(TRANSFORM ARGN PREPEND ${root}/)
  add_library(${name} OBJECT ${ARGN})
endfunction()

function(fuzzer name)
  add_executable(${name} ../${name}.cpp)
  target_link_libraries(${name} entry ${ARGN} "$<LINK_GROUP:RESCAN,${libraries}>" csv fmt gomp hwy hwy_contrib z)
endfunction()

reader_objects(csv_objects data/csv_chunks.cpp data/csv_layout.cpp data/csv_reader.cpp data/csv_writer.cpp
  data/numbers.cpp data/text.cpp)
reader_objects(table_objects data/table.cpp)
reader_objects(record_objects data/record.cpp data/record_reader.cpp data/unit_check.cpp data/variables.cpp)
reader_objects(sources_objects data/sources/challenge_2012.cpp data/sources/row_mender.cpp)
reader_objects(weights_objects nn/safetensors.cpp)
reader_objects(trees_objects trees/forest.cpp trees/xgboost_json.cpp)
reader_objects(checkpoint_objects base/checkpoint.cpp nn/weights.cpp trees/forest.cpp)

# Every file that reads a part of model.json.
file(GLOB_RECURSE model_sources RELATIVE ${root} ${root}/model/*.cpp)
foreach(source IN LISTS model_sources)
  file(STRINGS ${root}/${source} reads REGEX "(ModelReader|Field)& ")
  if(reads OR source MATCHES "^model/(json|storage).cpp")
    list(APPEND model_readers ${source})
  endif()
endforeach()
reader_objects(model_objects ${model_readers})

fuzzer(table csv_objects table_objects)
fuzzer(record csv_objects record_objects)
fuzzer(sources csv_objects sources_objects)
fuzzer(weights weights_objects)
fuzzer(trees trees_objects)
fuzzer(model model_objects)
fuzzer(checkpoint checkpoint_objects)
