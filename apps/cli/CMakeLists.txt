find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)

add_executable(titrate
  check.cpp
  command_line.cpp
  config.cpp
  demo.cpp
  doctor.cpp
  evaluate.cpp
  explain.cpp
  extract.cpp
  flag.cpp
  grid.cpp
  launch.cpp
  main.cpp
  models.cpp
  nutrition.cpp
  predict.cpp
  resume.cpp
  simulate.cpp
  steroids.cpp
  train_lasso.cpp
  train_policy.cpp
  train_transformer.cpp
  train_trees.cpp
)
target_link_libraries(titrate PRIVATE
  CLI11::CLI11
  tomlplusplus::tomlplusplus
  titrate::base
  titrate::checks
  titrate::data
  titrate::model
  titrate::nutrition
  titrate::steroids
  titrate::tensor
)
# Nothing in these two is hot, and optimising their libraries' templates takes longer than compiling them.
set_source_files_properties(command_line.cpp config.cpp PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_DEFINITIONS TITRATE_VERSION="${PROJECT_VERSION}")
titrate_warnings(titrate)
foreach(module titrate_cuda titrate_mpi)
  if(TARGET ${module})
    add_dependencies(titrate ${module})
  endif()
endforeach()
