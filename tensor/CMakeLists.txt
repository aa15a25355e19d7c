titrate_library(tensor
  SOURCES arithmetic.cpp autograd.cpp device.cpp gpu.cpp layers.cpp product.cpp q_network.cpp rank_sum.cpp
          tensor.cpp workers.cpp
  PUBLIC titrate::backend
  PRIVATE titrate::cuda_loader titrate::kernels)
