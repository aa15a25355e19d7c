#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "base/ranks.h"

namespace titrate {

class Checkpoint;

// Where a part of a long run takes place: on which ranks, and under which keys of a checkpoint. base/long_work.h has
// what runs on one.
//
// Keys are numbered in the order in which work starts, and copies count together. So one thread at a time uses a
// stage, and what it starts must follow from the run's data and settings alone.
class Stage {
 public:
  // This process alone, with no checkpoint. Any number of threads may use such a stage.
  Stage() = default;
  // The checkpoint may be null.
  Stage(Ranks ranks, std::shared_ptr<Checkpoint> checkpoint, std::string prefix = "")
      : ranks_(std::move(ranks)),
        checkpoint_(std::move(checkpoint)),
        prefix_(std::move(prefix)),
        started_(checkpoint_ ? std::make_shared<int64_t>() : nullptr) {}

  const Ranks& ranks() const { return ranks_; }
  const std::shared_ptr<Checkpoint>& checkpoint() const { return checkpoint_; }
  // For work that only one rank goes on to do. All must call it.
  Stage alone() const { return {Ranks(), checkpoint_, next_key() + "-"}; }
  std::string next_key() const { return started_ ? prefix_ + std::to_string((*started_)++) : ""; }

 private:
  Ranks ranks_;
  std::shared_ptr<Checkpoint> checkpoint_;
  std::string prefix_;
  std::shared_ptr<int64_t> started_;
};

}  // namespace titrate
