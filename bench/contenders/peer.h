// Turns another library's queue (a Ring, as in wrappers.h) into its contenders: NAME,
// NAME-backoff and NAME-counter with the limits, and NAME-bare without.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bench/contenders/ports.h"
#include "bench/contenders/sharded.h"
#include "bench/contenders/wrappers.h"

namespace weir::bench {

struct PeerFacts {
  std::string name;
  std::string lacks;        // Whatever is put in front of it. May be empty.
  bool unbounded = false;   // Its push() allocates when it must.
  bool bare_evicts = true;  // Popping any one message makes room for any producer.
  bool keeps_order = true;
  Promises promises = kOneOrder;  // The wrappers add the byte limit.
};

struct PeerMakers {
  Contender::Make split;
  Contender::Make back_off;
  Contender::Make one_word;
  Contender::Make bare;  // May be null.
  bool batches;
};

std::vector<Contender> list_peer(const PeerFacts& facts, const PeerMakers& makers);

// What holds for any queue behind the wrapper, or bare, given what the queue itself lacks.
Guarantees limited_guarantees(const std::string& lacks);
Guarantees bare_guarantees(const std::string& lacks);

// `BareRing` is for a library that has a separate bounded queue.
template <template <class> class Ring, template <class> class BareRing = Ring>
class Peer {
 public:
  static std::vector<Contender> contenders(const PeerFacts& facts) {
    return list_peer(facts, {.split = make<Counting::kSplit>,
                             .back_off = make<Counting::kSplitWithBackOff>,
                             .one_word = make<Counting::kOneWord>,
                             .bare = make_bare,
                             .batches = kBatches});
  }

  // Behind the wrappers only, with a user's payload.
  template <class Payload>
  static std::vector<Contender> carrying(const PeerFacts& facts) {
    return list_peer(facts, {make_carrying<Payload, Counting::kSplit>,
                             make_carrying<Payload, Counting::kSplitWithBackOff>,
                             make_carrying<Payload, Counting::kOneWord>, nullptr, false});
  }

 private:
  template <class Payload>
  using Adapter = Limited<Ring, Payload>;

  static constexpr bool kBatches = requires { &Ring<MessageId>::try_pop_bulk; };

  template <Counting kCounting>
  static std::unique_ptr<Subject> make(const Setup& setup) {
    if constexpr (kBatches) {
      if (setup.batches) return make_subject<Adapter<WordPayload>, BatchPort>(setup, kCounting);
    }
    if (setup.shards > 0) return make_subject<Sharded<Adapter<WordPayload>>>(setup, kCounting);
    return make_for_payload<Adapter>(setup, kCounting);
  }

  template <class Payload, Counting kCounting>
  static std::unique_ptr<Subject> make_carrying(const Setup& setup) {
    return make_subject<Adapter<Payload>>(setup, kCounting);
  }

  static std::unique_ptr<Subject> make_bare(const Setup& setup) {
    if constexpr (kBatches) {
      if (setup.batches) return make_subject<Bare<BareRing>, BatchPort>(setup);
    }
    return make_subject<Bare<BareRing>>(setup);
  }
};

}  // namespace weir::bench
