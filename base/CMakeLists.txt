find_package(fmt REQUIRED GLOBAL)
find_package(OpenMP REQUIRED GLOBAL)
find_package(ZLIB REQUIRED GLOBAL)

titrate_library(base
  SOURCES checkpoint.cpp files.cpp long_work.cpp mpi/job.cpp parallel.cpp progress.cpp random.cpp spelling.cpp team.cpp
  PUBLIC fmt::fmt
  PRIVATE OpenMP::OpenMP_CXX ZLIB::ZLIB ${CMAKE_DL_LIBS})
set_source_files_properties(mpi/job.cpp mpi/module.cpp
  PROPERTIES COMPILE_DEFINITIONS TITRATE_VERSION="${PROJECT_VERSION}")

# The loader is in every build. The module that it loads is built only where MPI is found.
if(TITRATE_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_FOUND)
    add_library(titrate_mpi MODULE mpi/module.cpp)
    set_target_properties(titrate_mpi PROPERTIES CXX_VISIBILITY_PRESET hidden)
    target_include_directories(titrate_mpi PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(titrate_mpi PRIVATE MPI::MPI_CXX)
    titrate_warnings(titrate_mpi)
  else()
    message(NOTICE "MPI was not found, so titrate will run as a single process.")
  endif()
endif()
