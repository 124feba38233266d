#include "weir/mqtt/stats.h"

namespace weir::mqtt {

DeliveryCounts& DeliveryCounts::operator+=(const DeliveryCounts& other) noexcept {
  using Self = DeliveryCounts;
  for (const auto member :
       {&Self::matched, &Self::completed, &Self::evicted, &Self::expired, &Self::discarded,
        &Self::qos0_dropped, &Self::corrupt, &Self::spilled, &Self::sent, &Self::sent_bytes}) {
    this->*member += other.*member;
  }
  return *this;
}

PublishCounts& PublishCounts::operator+=(const PublishCounts& other) noexcept {
  using Self = PublishCounts;
  for (const auto member :
       {&Self::received, &Self::received_bytes, &Self::rejected_memory, &Self::rejected_disk,
        &Self::rejected_too_large, &Self::qos0_rejected}) {
    this->*member += other.*member;
  }
  return *this;
}

}  // namespace weir::mqtt
