#include "weir/internal/shared_payload.h"

#include <gtest/gtest.h>

#include <memory>
#include <thread>
#include <vector>

namespace weir::internal {
namespace {

using Watched = SharedPayload<std::shared_ptr<int>, 3>;

TEST(SharedPayload, CopiesShareOneBody) {
  Watched first = Watched::make({"topic", {}, "body"});
  const Watched second = first.share();
  EXPECT_EQ(second.text(0), "topic");
  EXPECT_EQ(second.text(1), "");
  EXPECT_EQ(second.text(2), "body");
  EXPECT_EQ(second.text(2).data(), first.text(2).data());
}

TEST(SharedPayload, HeaderLivesUntilTheLastOwnerLetsGo) {
  const auto witness = std::make_shared<int>();
  Watched payload = Watched::make({"a", "b", "c"}, witness);
  std::vector<std::thread> owners;
  owners.reserve(4);
  for (int i = 0; i < 4; ++i) {
    owners.emplace_back([copy = payload.share()] { EXPECT_EQ(copy.text(2), "c"); });
  }
  for (std::thread& owner : owners) owner.join();
  EXPECT_EQ(witness.use_count(), 2);
  payload = {};
  EXPECT_EQ(witness.use_count(), 1);
}

}  // namespace
}  // namespace weir::internal
