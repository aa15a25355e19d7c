# What `cpack` makes: a .deb and a tarball of each of `components`. DuckDB is in none; it is several times their size.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The titrate authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Risk models and dosing policies on ICU data")
set(CPACK_PACKAGE_DESCRIPTION "The titrate command, its C interface and its C++ libraries. For research only.")
set(CPACK_PACKAGE_FILE_NAME titrate-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_ALL ${components})
set(CPACK_COMPONENTS_GROUPING IGNORE)

# All tarballs unpack into one folder, where the program finds the modules. A .deb must not get that folder.
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_BINARY_DIR}/by_generator.cmake)
file(WRITE ${CPACK_PROJECT_CONFIG_FILE}
  [[string(COMPARE NOTEQUAL ${CPACK_GENERATOR} DEB CPACK_COMPONENT_INCLUDE_TOPLEVEL_DIRECTORY)]])
set(CPACK_ARCHIVE_CPU_FILE_NAME ${CPACK_PACKAGE_FILE_NAME})

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_CPU_PACKAGE_NAME titrate)
set(CPACK_DEBIAN_CPU_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_CPU_PACKAGE_RECOMMENDS libarchive13)  # Loaded only to read a source's archive.
set(CPACK_DEBIAN_CPU_PACKAGE_SUGGESTS "libcsv-dev, libfmt-dev, libhwy-dev, nlohmann-json3-dev, zlib1g-dev")

# A module's own libraries, cuBLAS or MPI, often come from outside Debian.
list(REMOVE_ITEM components cpu)
foreach(module IN LISTS components)
  string(TOUPPER ${module} key)
  set(CPACK_DEBIAN_${key}_PACKAGE_DEPENDS "titrate (= ${PROJECT_VERSION})")
  set(CPACK_DEBIAN_${key}_DESCRIPTION "The ${key} module, which titrate loads when it is needed.")
endforeach()

include(CPack)
