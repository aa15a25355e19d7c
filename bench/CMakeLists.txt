find_package(benchmark REQUIRED)

add_subdirectory(kernels)
add_subdirectory(gpu)
add_subdirectory(stats)
add_subdirectory(icu_sepsis)
add_subdirectory(policies)
add_subdirectory(trees)
add_subdirectory(nutrition)
