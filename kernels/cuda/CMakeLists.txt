# The loader is in every build. The module that it loads is built only where CUDA is found.
titrate_library(cuda_loader SOURCES module.cpp PUBLIC titrate::backend PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(titrate_cuda_loader PRIVATE TITRATE_VERSION="${PROJECT_VERSION}")

# What the module shares with the tests' host build. It needs only a <simt.h>.
set(sources backend.cpp footprint.cpp launcher.cpp
  arrays.cu attention.cu layer_norm.cu product.cu q_network.cu training.cu)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_property(TARGET titrate_cuda_loader PROPERTY KERNEL_SOURCES ${sources})

if(NOT TITRATE_CUDA OR NOT CMAKE_CUDA_COMPILER_LOADED)
  return()
endif()

add_library(titrate_cuda MODULE ${sources} gpu/peers.cpp gpu/queue.cpp)
set_target_properties(titrate_cuda PROPERTIES
  CUDA_STANDARD 20  # The newest that nvcc 13.0 knows.
  CUDA_EXTENSIONS OFF
  CUDA_VISIBILITY_PRESET hidden
  CXX_VISIBILITY_PRESET hidden)
target_include_directories(titrate_cuda PRIVATE gpu)
target_compile_definitions(titrate_cuda PRIVATE TITRATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(titrate_cuda PRIVATE titrate::backend CUDA::cudart_static CUDA::cublas)
titrate_warnings(titrate_cuda)
# With TITRATE_WERROR, a kernel that spills registers fails the build.
target_compile_options(titrate_cuda PRIVATE
  $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr -Xptxas=--warn-on-spills,--warn-on-local-memory-usage>
  $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${TITRATE_WERROR}>>:--Werror=all-warnings>)
