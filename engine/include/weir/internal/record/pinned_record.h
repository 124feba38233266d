// A record that has left its lane. Its bytes stay as they are for as long as this lives.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "weir/internal/record/slab_store.h"

namespace weir::internal {

// It converts to std::span<const std::byte>.
template <class Sync>
class PinnedRecord {
 public:
  PinnedRecord() = default;
  // Takes over one pin of `slab`, which is null for an empty record.
  PinnedRecord(SlabStore<Sync>& store, Slab<Sync>* slab, std::size_t offset,
               std::size_t size) noexcept
      : store_(&store),
        slab_(slab),
        data_(slab != nullptr ? slab->data() + offset : no_bytes),
        size_(size) {}
  PinnedRecord(PinnedRecord&& other) noexcept
      : store_(other.store_),
        slab_(std::exchange(other.slab_, nullptr)),
        data_(other.data_),
        size_(std::exchange(other.size_, 0)) {}
  PinnedRecord& operator=(PinnedRecord&&) = delete;
  ~PinnedRecord() {
    if (slab_ != nullptr) store_->unpin(*slab_);
  }

  [[nodiscard]] const std::byte* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] const std::byte* begin() const noexcept { return data_; }
  [[nodiscard]] const std::byte* end() const noexcept { return data_ + size_; }
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept { return {data_, size_}; }

  // An empty record points here, since memcpy must not be given null.
  static inline std::byte no_bytes[1]{};

 private:
  SlabStore<Sync>* store_ = nullptr;
  Slab<Sync>* slab_ = nullptr;
  const std::byte* data_ = no_bytes;
  std::size_t size_ = 0;
};

}  // namespace weir::internal
