# find_package(titrate) gives titrate::c and the C++ libraries, such as titrate::model.
# find_package(titrate COMPONENTS c) gives titrate::c alone, which needs no C++ compiler and no other package.

include(${CMAKE_CURRENT_LIST_DIR}/titrate-c-targets.cmake)

if(NOT "${titrate_FIND_COMPONENTS}" STREQUAL "c")
  include(CMakeFindDependencyMacro)
  find_dependency(fmt)
  find_dependency(hwy)
  find_dependency(nlohmann_json)
  find_dependency(OpenMP COMPONENTS CXX)
  find_dependency(Threads)
  find_dependency(ZLIB)
  include(${CMAKE_CURRENT_LIST_DIR}/titrate-targets.cmake)
endif()

foreach(titrate_component IN LISTS titrate_FIND_COMPONENTS)
  if(titrate_FIND_REQUIRED_${titrate_component} AND NOT TARGET titrate::${titrate_component})
    set(titrate_FOUND FALSE)
    set(titrate_NOT_FOUND_MESSAGE "titrate has no library named ${titrate_component}.")
  endif()
endforeach()
unset(titrate_component)
