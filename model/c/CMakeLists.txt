add_library(titrate_c SHARED rows.cpp titrate.cpp)
add_library(titrate::c ALIAS titrate_c)
target_sources(titrate_c INTERFACE FILE_SET HEADERS FILES titrate.h)
target_compile_definitions(titrate_c PRIVATE TITRATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(titrate_c PRIVATE titrate::model OpenMP::OpenMP_CXX)
titrate_warnings(titrate_c)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(titrate_c PROPERTIES
  OUTPUT_NAME titrate
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${exports})
target_link_options(titrate_c PRIVATE
  LINKER:--version-script=${exports},--gc-sections
  LINKER:-z,nodelete)  # OpenMP's idle threads would crash if dlclose took their code away.
# Its host may have loaded an older C++ runtime already, so it has a hidden one of its own. Sanitizers need just one.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  target_link_options(titrate_c PRIVATE -static-libstdc++)
endif()
