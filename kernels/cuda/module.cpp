#include "kernels/cuda/module.h"

#include <dlfcn.h>

#include "base/error.h"
#include "base/modules.h"

namespace titrate::kernels::cuda {

// Neither library is ever closed: the driver's threads and the module's exceptions outlive any one back end.
std::unique_ptr<Backend> open_gpu(bool tf32) {
  // The driver first, because loading the module loads cuBLAS, which can take most of a second.
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) {
    throw DeviceError("no GPU: NVIDIA's driver is not installed ({})", dlerror());
  }
  void* module = dlopen(module_path("libtitrate_cuda.so").c_str(), RTLD_LAZY);
  void* entry = module == nullptr ? nullptr : dlsym(module, "titrate_open_gpu");
  if (entry == nullptr) {
    throw DeviceError("the CUDA module did not load ({}); it is built where nvcc is found, and needs cuBLAS",
                      dlerror());
  }
  return std::unique_ptr<Backend>(reinterpret_cast<decltype(&titrate_open_gpu)>(entry)(TITRATE_VERSION, tf32));
}

}  // namespace titrate::kernels::cuda
