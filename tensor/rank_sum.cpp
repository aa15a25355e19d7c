#include "tensor/rank_sum.h"

#include <stdexcept>
#include <utility>

namespace titrate::tensor {

RankSum::RankSum(const Device& device, Ranks ranks) : ranks_(std::move(ranks)) {
  const bool unlike = ranks_.any(ranks_.broadcast(device.name()) != device.name());
  if (!unlike) peers_ = device.backend().join(ranks_);
}

void RankSum::operator()(const Tensor& values) {
  if (!values.is_contiguous()) throw std::invalid_argument("RankSum: the tensor is not contiguous");
  if (peers_) return peers_->sum(values.data(), values.count());
  on_host_.resize(values.count());
  values.download(on_host_);
  ranks_.sum(on_host_);
  values.upload(on_host_);
}

}  // namespace titrate::tensor
