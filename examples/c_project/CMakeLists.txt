# A project in C alone that uses an installed titrate.
cmake_minimum_required(VERSION 4.4)
project(use_a_model LANGUAGES C)

find_package(titrate 0.1 REQUIRED COMPONENTS c)

add_executable(predict ../predict.c)
target_compile_features(predict PRIVATE c_std_23)
target_link_libraries(predict PRIVATE titrate::c)
