// One of quill's bounded rings, as large as the byte limit, with the text written in place.
#include <quill/core/BoundedSPSCQueue.h>

#include <algorithm>

#include "bench/contenders/ports.h"
#include "bench/suites/queue/rows.h"
#include "bench/suites/records/text.h"

namespace weir::bench {
namespace {

class QuillAdapter {
  using Ring = quill::detail::BoundedSPSCQueue;

 public:
  using Payload = TextPayload;

  explicit QuillAdapter(const Setup& setup) : ring_(setup.max_bytes.value()) {}

  class Handle {
   public:
    Handle(QuillAdapter& adapter, const PortSpec& /*spec*/) : ring_(adapter.ring_) {}

    bool push(MessageId id, std::uint64_t bytes) {
      std::byte* const room = ring_.prepare_write(bytes);
      if (room == nullptr) return false;
      Payload::write(id, {room, bytes});
      ring_.finish_write(bytes);
      ring_.commit_write();
      return true;
    }

    bool pop(auto consume) {
      const std::byte* const text = ring_.prepare_read();
      if (text == nullptr) return false;
      MessageId first = 0;
      std::memcpy(&first, text, sizeof(first));
      consume(Payload::read({text, stated_bytes(first)}));
      ring_.finish_read(stated_bytes(first));
      ring_.commit_read();
      return true;
    }

   private:
    Ring& ring_;
  };

 private:
  Ring ring_;
};

}  // namespace

Contender quill_records() {
  // It is described as in the queue's own cases.
  Contender quill = *std::ranges::find(all_contenders(), "quill-bare", &Contender::name);
  quill.make = make_subject<QuillAdapter>;
  quill.single_producer = true;
  return quill;
}

}  // namespace weir::bench
