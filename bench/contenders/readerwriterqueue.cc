// moodycamel::ReaderWriterQueue, for one producer and one consumer. Its wrapper needs no locked
// instruction either.
#include <readerwriterqueue.h>

#include "bench/contenders/peer.h"

namespace weir::bench {

template <class T>
class ReaderWriterRing {
 public:
  using Token = NoToken;

  ReaderWriterRing(std::size_t capacity, std::size_t /*producers*/) : queue_(capacity) {}
  bool try_push(Token& /*token*/, const T& value) { return queue_.try_enqueue(value); }
  bool try_pop(Token& /*token*/, T& value) { return queue_.try_dequeue(value); }

 private:
  moodycamel::ReaderWriterQueue<T> queue_;
};

std::unique_ptr<Subject> make_limited_reader_writer(const Setup& setup) {
  return make_subject<Limited<ReaderWriterRing, WordPayload>>(setup, Counting::kSplit);
}

const ContenderSource kReaderWriterQueue([] {
  const std::string lacks = "more than one thread on a side";
  return std::vector<Contender>{{.name = "readerwriterqueue",
                                 .guarantees = limited_guarantees(lacks),
                                 .make = make_limited_reader_writer,
                                 .promises = kOneOrder | kByteLimit | kLockFree},
                                {.name = "readerwriterqueue-bare",
                                 .guarantees = bare_guarantees(lacks),
                                 .make = make_subject<Bare<ReaderWriterRing>>,
                                 .promises = kOneOrder | kLockFree,
                                 .library = "readerwriterqueue"}};
});

}  // namespace weir::bench
