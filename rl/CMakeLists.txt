titrate_library(rl
  SOURCES
    assessment.cpp behaviour.cpp draws.cpp fqe.cpp fqe_outputs.cpp fqe_refits.cpp importance.cpp q_learning.cpp
    q_trainer.cpp residuals.cpp selection.cpp trajectories.cpp
  PUBLIC titrate::nn titrate::stats)
