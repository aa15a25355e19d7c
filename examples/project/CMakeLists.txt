# A project of its own that uses titrate: an installed one, or with -DTITRATE_URL=... one fetched from git.
cmake_minimum_required(VERSION 4.4)
project(train_a_model LANGUAGES CXX)

set(TITRATE_URL "" CACHE STRING "titrate's git URL; if empty, an installed titrate is used")
set(TITRATE_COMMIT main CACHE STRING "The branch, tag or commit to fetch")

if(TITRATE_URL)
  include(FetchContent)
  FetchContent_Declare(titrate GIT_REPOSITORY ${TITRATE_URL} GIT_TAG ${TITRATE_COMMIT} EXCLUDE_FROM_ALL)
  FetchContent_MakeAvailable(titrate)
else()
  find_package(titrate 0.1 REQUIRED)
endif()

add_executable(train train.cpp)
target_link_libraries(train PRIVATE titrate::model)
