// quill's bounded ring, used as quill uses it: one for each producer, and one consumer that visits
// them in turn. Its limit is on each ring, so it runs only bare.
#include <quill/core/BoundedSPSCQueue.h>

#include <cstring>

#include "bench/contenders/peer.h"

namespace weir::bench {

template <class T>
class QuillRings {
  using Ring = quill::detail::BoundedSPSCQueue;

 public:
  struct Token {
    Token(QuillRings& all, const PortSpec& spec)
        : own(spec.pushes ? all.rings_.at(spec.first_lane).get() : nullptr) {}
    Ring* own;
    std::size_t visiting = 0;
    unsigned run = 0;
  };

  QuillRings(std::size_t capacity, std::size_t producers) {
    for (std::size_t i = 0; i < producers; ++i) {
      rings_.push_back(std::make_unique<Ring>(capacity * sizeof(T)));
    }
  }

  bool try_push(Token& token, const T& value) {
    std::byte* const room = token.own->prepare_write(sizeof(T));
    if (room == nullptr) return false;
    std::memcpy(room, &value, sizeof(T));
    token.own->finish_write(sizeof(T));
    token.own->commit_write();
    return true;
  }

  bool try_pop(Token& token, T& value) {
    constexpr unsigned kLongestRun = 64;
    for (std::size_t tried = 0; tried < rings_.size(); ++tried) {
      Ring& ring = *rings_[token.visiting];
      const std::byte* const record = ring.prepare_read();
      if (record == nullptr || ++token.run == kLongestRun) {
        token.run = 0;
        if (++token.visiting == rings_.size()) token.visiting = 0;
      }
      if (record == nullptr) continue;
      std::memcpy(&value, record, sizeof(T));
      ring.finish_read(sizeof(T));
      ring.commit_read();
      return true;
    }
    return false;
  }

 private:
  std::vector<std::unique_ptr<Ring>> rings_;
};

const ContenderSource kQuill([] {
  return std::vector<Contender>{
      {.name = "quill-bare",
       .guarantees =
           bare_guarantees("a limit on the total, order between producers, several consumers"),
       .abilities = kCanShare,
       .make = make_subject<Bare<QuillRings>>,
       .promises = kLockFree,
       .single_consumer = true,
       .library = "quill"}};
});

}  // namespace weir::bench
