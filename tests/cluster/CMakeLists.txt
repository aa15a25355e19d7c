titrate_test(cluster
  SOURCES long_work_test.cpp ranks_test.cpp resume_test.cpp running.cpp ../cli/program.cpp
  LINK titrate::model titrate::tensor_test_support)
add_dependencies(cluster_test titrate)
find_program(TITRATE_MPIRUN mpirun.openmpi DOC "Open MPI's launcher, for the tests")
target_compile_definitions(cluster_test PRIVATE
  TITRATE_PROGRAM="$<TARGET_FILE:titrate>"
  TITRATE_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures"
  TITRATE_MPIRUN="$<$<AND:$<TARGET_EXISTS:titrate_mpi>,$<BOOL:${TITRATE_MPIRUN}>>:${TITRATE_MPIRUN}>")
