#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace titrate {

// The processes that work on something together. Copies are handles to the same ones.
//
// Apart from rank(), count() and first(), each call waits until every rank has made it, so all must make the same calls
// in the same order. Several ranks call from their main threads only.
class Ranks {
 public:
  // What carries the calls between processes.
  class Link {
   public:
    virtual ~Link() = default;
    virtual int rank() const = 0;
    virtual int count() const = 0;
    virtual void sum(std::span<float> values) = 0;
    virtual bool any(bool own) = 0;
    virtual std::vector<std::string> exchange(std::string_view own) = 0;
    virtual std::shared_ptr<Link> split(int group) = 0;
  };

  // This process alone.
  Ranks() = default;
  explicit Ranks(std::shared_ptr<Link> link) : link_(link->count() > 1 ? std::move(link) : nullptr) {}

  int rank() const { return link_ ? link_->rank() : 0; }
  int count() const { return link_ ? link_->count() : 1; }
  bool first() const { return rank() == 0; }

  // Replaces each value by its sum over the ranks.
  void sum(std::span<float> values) const {
    if (link_) link_->sum(values);
  }
  bool any(bool own) const { return link_ ? link_->any(own) : own; }
  // What each rank gave. A rank that is early sleeps, so this suits long waits.
  std::vector<std::string> exchange(std::string_view own) const {
    return link_ ? link_->exchange(own) : std::vector{std::string(own)};
  }
  // What the first rank gave.
  std::string broadcast(std::string_view own) const { return std::move(exchange(first() ? own : "").front()); }
  // The ranks that name the same group as this one, in their order.
  Ranks split(int group) const { return link_ ? Ranks(link_->split(group)) : Ranks(); }

 private:
  std::shared_ptr<Link> link_;
};

}  // namespace titrate
