// Values numbered 1, 2, 3... that are mostly removed oldest first: deliveries, publications.
//
// Cost: constant in that order, logarithmic in any other. One value that stays for ever does not
// make the map grow with those that come and go after it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace weir::rabbitmq::internal {

template <class T>
class SequenceMap {
 public:
  // Valid until the next append() or take().
  struct Slot {
    template <class... Arguments>
    explicit Slot(std::uint64_t its_number, Arguments&&... arguments)
        : number(its_number), value(std::in_place, std::forward<Arguments>(arguments)...) {}

    std::uint64_t number;
    std::optional<T> value;
  };

  template <class... Arguments>
  Slot& append(Arguments&&... arguments) {
    Slot& slot = slots_.emplace_back(last_number_ + 1, std::forward<Arguments>(arguments)...);
    ++last_number_;
    ++size_;
    return slot;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::uint64_t last_number() const noexcept { return last_number_; }

  Slot* oldest() noexcept { return size_ == 0 ? nullptr : &slots_[first_]; }

  Slot* find(std::uint64_t number) noexcept {
    const std::size_t index = lower_bound(number);
    if (index == slots_.size()) return nullptr;
    return slots_[index].number == number && slots_[index].value ? &slots_[index] : nullptr;
  }

  // The oldest with a higher number.
  Slot* after(std::uint64_t number) noexcept {
    for (std::size_t index = lower_bound(number + 1); index < slots_.size(); ++index) {
      if (slots_[index].value) return &slots_[index];
    }
    return nullptr;
  }

  T take(Slot& slot) {
    T value = std::move(*slot.value);
    erase(slot);
    return value;
  }

  void erase(Slot& slot) {
    slot.value.reset();
    if (--size_ == 0) {
      slots_.clear();
      first_ = 0;
    } else if (slots_.size() > 2 * size_ + kSlack) {
      std::erase_if(slots_, [](const Slot& each) { return !each.value; });
      first_ = 0;
    } else {
      while (!slots_[first_].value) ++first_;
    }
  }

 private:
  static constexpr std::size_t kSlack = 32;

  [[nodiscard]] std::size_t lower_bound(std::uint64_t number) const noexcept {
    if (size_ == 0 || number <= slots_[first_].number) return first_;
    const std::uint64_t from_end = slots_.back().number - number;
    if (number > slots_.back().number) return slots_.size();
    if (from_end < slots_.size() && slots_[slots_.size() - 1 - from_end].number == number) {
      return slots_.size() - 1 - from_end;
    }
    const auto found = std::partition_point(slots_.begin(), slots_.end(),
                                            [&](const Slot& slot) { return slot.number < number; });
    return static_cast<std::size_t>(found - slots_.begin());
  }

  std::vector<Slot> slots_;
  std::size_t first_ = 0;  // Every slot before it is vacant.
  std::size_t size_ = 0;
  std::uint64_t last_number_ = 0;
};

}  // namespace weir::rabbitmq::internal
