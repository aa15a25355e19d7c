# The interface alone, which the CUDA module shares with the program.
add_library(titrate_backend INTERFACE)
add_library(titrate::backend ALIAS titrate_backend)
target_link_libraries(titrate_backend INTERFACE titrate::base)

find_package(Eigen3 REQUIRED NO_MODULE GLOBAL)
titrate_library(linear_algebra SOURCES linear_algebra.cpp PRIVATE $<BUILD_LOCAL_INTERFACE:Eigen3::Eigen>)

titrate_library(reference
  SOURCES reference/arrays.cpp reference/backend.cpp reference/layers.cpp reference/q_network.cpp
  PUBLIC titrate::backend)

titrate_library(checks
  SOURCES checks/array_cases.cpp checks/arrays.cpp checks/attention_cases.cpp checks/cases.cpp checks/check.cpp
          checks/layer_norm_cases.cpp checks/product_cases.cpp checks/q_network_cases.cpp checks/timing.cpp checks/training_cases.cpp
  PUBLIC titrate::reference)
target_compile_options(titrate_checks PRIVATE -O1)  # Lists of cases: more would only slow the build.

find_package(hwy REQUIRED GLOBAL)

# Each file is compiled for every instruction set, and the back end picks one at run time.
add_library(titrate_simd INTERFACE)
target_link_libraries(titrate_simd INTERFACE hwy::hwy)
target_compile_definitions(titrate_simd INTERFACE
  HWY_COMPILE_ALL_ATTAINABLE "HWY_DISABLED_TARGETS=~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR)")
# A compiler that fused operations by itself could round a loop's last vector differently from the others.
target_compile_options(titrate_simd INTERFACE -ffp-contract=off -fno-math-errno)

titrate_library(cpu
  SOURCES cpu/attention.cpp cpu/backend.cpp cpu/elementwise.cpp cpu/layer_norm.cpp cpu/product.cpp cpu/q_network.cpp
          cpu/rows.cpp cpu/tiles.cpp cpu/training.cpp
  PUBLIC titrate::backend
  PRIVATE titrate_simd)

add_library(titrate_kernels INTERFACE)
add_library(titrate::kernels ALIAS titrate_kernels)
target_link_libraries(titrate_kernels INTERFACE titrate::checks titrate::cpu titrate::reference)

add_subdirectory(cuda)
