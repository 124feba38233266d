// A race between a call that delivers a reply and the thread that then destroys what was called.
// A late access shows under the sanitizers.
#pragma once

#include <memory>
#include <thread>

namespace weir::test {

// A Scene has reply(), which runs on another thread, and await(), which returns on seeing it.
template <class Scene>
void destroy_on_reply() {
  for (int round = 0; round < 100; ++round) {
    auto scene = std::make_unique<Scene>();
    const std::jthread replier(&Scene::reply, scene.get());
    scene->await();
    scene.reset();
  }
}

}  // namespace weir::test
