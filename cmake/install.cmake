# What `cmake --install` copies: every target that is declared before this file is included, and their headers.
# The component `cpu` is the product, `duckdb` a copy of that program, and each run-time module a component of its own.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(private_libraries ${CMAKE_INSTALL_LIBDIR}/titrate)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/titrate)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME cpu)

function(titrate_targets_under folder result)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    titrate_targets_under(${child} more)
    list(APPEND targets ${more})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

# The path is linked in from the start. To change it later, CMake would pad it with empty entries, and those make the
# loader search the working folder for libraries.
function(titrate_run_path target path)
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH "${path}" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
endfunction()

titrate_targets_under(${PROJECT_SOURCE_DIR} targets)
set(header_patterns "")
set(components cpu)
foreach(target IN LISTS targets)
  get_target_property(type ${target} TYPE)
  string(REGEX REPLACE "^titrate_" "" name ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  if(type MATCHES "^(STATIC|INTERFACE)_LIBRARY$")
    install(TARGETS ${target} EXPORT titrate-targets
      ARCHIVE DESTINATION ${private_libraries}
      INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/titrate)
    get_target_property(folder ${target} SOURCE_DIR)
    list(APPEND header_patterns ${folder}/*.h ${folder}/*.inc)
  elseif(type STREQUAL MODULE_LIBRARY)
    titrate_run_path(${target} $ORIGIN)
    install(TARGETS ${target} LIBRARY DESTINATION ${private_libraries} COMPONENT ${name} OPTIONAL)
    list(APPEND components ${name})
  endif()
endforeach()

list(REMOVE_DUPLICATES header_patterns)
file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${header_patterns})
list(FILTER headers EXCLUDE REGEX "^model/c/")
foreach(header IN LISTS headers)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/titrate/${folder})
endforeach()

# The program finds its C++ runtime and its modules by a path from its own, so the whole prefix may be moved.
file(RELATIVE_PATH from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/titrate)
titrate_run_path(titrate $ORIGIN/${from_program})
titrate_run_path(titrate_c "")
install(TARGETS titrate)
install(TARGETS titrate_c EXPORT titrate-c-targets FILE_SET HEADERS)

# Debian 12's C++ runtime is older than GCC 16's. The program, its modules and the system's libraries share this copy,
# where a static one would leave two runtimes to throw exceptions at each other.
if(TITRATE_INSTALL_RUNTIME)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(stripped ${PROJECT_BINARY_DIR}/runtime/libstdc++.so.6)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/runtime)
  execute_process(COMMAND ${CMAKE_STRIP} --strip-unneeded -o ${stripped} ${runtime} COMMAND_ERROR_IS_FATAL ANY)
  install(FILES ${stripped} DESTINATION ${private_libraries})
endif()

# Where `./run` has fetched it. data/sources/duckdb.cpp looks here.
cmake_path(SET helpers NORMALIZE ${CMAKE_INSTALL_BINDIR}/../libexec/titrate)
install(PROGRAMS ${PROJECT_BINARY_DIR}/duckdb DESTINATION ${helpers} COMPONENT duckdb OPTIONAL)

install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

install(EXPORT titrate-targets NAMESPACE titrate:: DESTINATION ${package_folder})
install(EXPORT titrate-c-targets NAMESPACE titrate:: DESTINATION ${package_folder})
write_basic_package_version_file(titrate-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/titrate-config.cmake ${PROJECT_BINARY_DIR}/titrate-config-version.cmake
  DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/packages.cmake)
endif()
