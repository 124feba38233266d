#include "tests/engine/checks/simulator.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <sstream>
#include <utility>
#include <vector>

// Relacy would take over operator new, and free at the end of an execution what we keep beyond it.
// clang-format off
#include <relacy/base.hpp>
#include <relacy/test_params.hpp>
#include <relacy/context_addr_hash.hpp>
#include <relacy/thread_local_ctx.hpp>
#include <relacy/context_base.hpp>
namespace rl { inline bool never() { return false; } }
#define is_ctx never  // NOLINT
#include <relacy/relacy.hpp>
// clang-format on
#undef new
#undef delete
#undef free
#undef memory_order_relaxed
#undef memory_order_acquire
#undef memory_order_release
#undef memory_order_seq_cst

namespace weir::test::sim {
namespace {

constexpr unsigned kMostSteps = 100'000;  // A longer execution is a livelock.

struct Allocation {
  std::unique_ptr<void, void (*)(void*)> memory{nullptr, std::free};
  std::size_t bytes = 0;
  Site site;
  bool freed = false;
};

rl::debug_info info_of(Site site) { return {"", site.file, static_cast<unsigned>(site.line)}; }

}  // namespace

struct Word::State {
  rl::atomic<std::uint64_t> value;
  const Allocation* home = nullptr;
  rl::var<int>* lifetime = nullptr;
};

struct Mutex::State {
  rl::mutex mutex;
};

namespace {

// Everything of one execution.
struct World {
  std::deque<Word::State> words;
  std::deque<Mutex::State> mutexes;
  std::map<const void*, rl::var<int>> plain;
  std::map<const void*, Allocation> allocations;
  std::map<const void*, rl::var<int>> lifetimes;
  std::array<rl::thread_info_base*, kMaxThreads> started{};
  std::optional<unsigned> stand_in = 0;
  unsigned heavy_fences = 0;
  unsigned switch_odds = 1;
  unsigned stall_odds = 1;
  std::array<unsigned, kMaxThreads> steps_to_stall{};
  std::array<unsigned, kMaxThreads> unfenced_steps{};

  std::optional<unsigned> stopping_thread;
  std::optional<unsigned> resuming_thread;
  unsigned stop_step = 0;
  unsigned steps_of_call = 0;
  bool stop_is_decided = false;
  bool resumed = false;
  rl::atomic<int> stop_news;
};

World* world = nullptr;
const std::function<std::unique_ptr<Scenario>()>* factory = nullptr;
std::string failure_cause;
Search current_search;
std::uint64_t weakened_count = 0;
unsigned longest_call = 0;
// Whether each site is the weakened one. A header's name may have several addresses.
std::map<std::pair<const char*, int>, bool> sites;

// Parks without ordering any memory, so that stopping a thread hides no weak behaviour.
void await_news(const bool& flag) {
  while (!flag) world->stop_news.wait(rl::ctx(), false, false, RL_INFO);
}

void tell(bool& flag) {
  flag = true;
  world->stop_news.wake(rl::ctx(), kMaxThreads, RL_INFO);
}

// Null for memory that is not from allocate().
const Allocation* home_of(const void* address) {
  const auto next = world->allocations.upper_bound(address);
  if (next == world->allocations.begin()) return nullptr;
  const auto& [start, allocation] = *std::prev(next);
  return address < static_cast<const char*>(start) + allocation.bytes ? &allocation : nullptr;
}

enum class Access { kLoad, kStore, kBoth };

bool is_weakened(Site site) {
  if (site.line == 0) return false;
  const auto [entry, added] = sites.try_emplace({site.file, site.line}, false);
  if (added) entry->second = site.name() == current_search.weakened;
  if (entry->second) ++weakened_count;
  return entry->second;
}

rl::memory_order order_at(Site site, std::memory_order order, Access access) {
  if (order == std::memory_order::relaxed) return rl::mo_relaxed;
  if (is_weakened(site)) {
    if (order != std::memory_order::seq_cst) return rl::mo_relaxed;
    return access == Access::kLoad    ? rl::mo_acquire
           : access == Access::kStore ? rl::mo_release
                                      : rl::mo_acq_rel;
  }
  return order == std::memory_order::acquire   ? rl::mo_acquire
         : order == std::memory_order::release ? rl::mo_release
         : order == std::memory_order::acq_rel ? rl::mo_acq_rel
                                               : rl::mo_seq_cst;
}

// Relacy would switch threads at every access, so an operation would never be overtaken by many.
template <class Act>
auto access(Word::State* state, Site site, Act act) {
  step();
  if (state == nullptr) fail("an atomic was used before its construction, at " + site.name());
  if (state->home != nullptr) {
    if (state->home->freed) fail("memory was used after it was freed, at " + site.name());
    (*state->lifetime)(info_of(site)).load();
  }
  const rl::preemption_disabler no_switch(rl::ctx());
  return act(state->value);
}

struct Execution : rl::test_suite<Execution, kMaxThreads> {
  void before() {
    world = new World;  // After a failure Relacy abandons the execution, and this with it.
    world->switch_odds = 4U << (2 * random(3));
    world->stall_odds = 256 / world->switch_odds;
    scenario = (*factory)().release();
    world->stand_in.reset();
  }

  void thread(unsigned index) const {
    world->started[index] = rl::ctx().threadx_;
    if (world->heavy_fences > 0) full_fence();
    scenario->thread(index);
  }

  void after() const {
    world->stand_in = 0;
    scenario->check();
    delete scenario;
    for (const auto& [address, allocation] : world->allocations) {
      if (!allocation.freed) fail("an allocation was leaked");
    }
    delete world;
  }

  Scenario* scenario = nullptr;
};

}  // namespace

std::optional<Failure> explore(const Search& search,
                               const std::function<std::unique_ptr<Scenario>()>& make) {
  factory = &make;
  failure_cause.clear();
  current_search = search;
  weakened_count = longest_call = 0;
  for (auto& [site, weak] : sites) weak = Site{site.first, site.second}.name() == search.weakened;
  std::ostringstream output;
  std::ostringstream progress;
  rl::test_params params;
  params.initial_state = std::to_string(search.first_seed).c_str();
  params.iteration_count = search.first_seed + search.seeds - 1;
  params.execution_depth_limit = kMostSteps;
  params.output_stream = &output;
  params.progress_stream = &progress;
  if (rl::simulate<Execution>(params)) return std::nullopt;
  const std::string text = output.str();
  return Failure{params.stop_iteration,
                 failure_cause.empty() ? rl::test_result_str(params.test_result) : failure_cause,
                 text.substr(0, text.find("\nthread 0:"))};
}

std::set<std::string> ordered_sites() {
  std::set<std::string> names;
  for (const auto& [site, weak] : sites) names.insert(Site{site.first, site.second}.name());
  return names;
}

std::uint64_t weakened_uses() { return weakened_count; }
unsigned longest_stoppable_call() { return longest_call; }

unsigned random(unsigned below) { return below < 2 ? 0 : rl::rand(below); }
unsigned thread_index() { return world->stand_in.value_or(rl::thread_index()); }
void stand_in_for(unsigned index) { world->stand_in = index; }

void fail(const std::string& cause) {
  failure_cause = cause;
  rl::ctx().fail_test("", rl::test_result_user_assert_failed, RL_INFO);
  std::abort();
}

void step() {
  if (world->stopping_thread == thread_index() && world->steps_of_call++ == world->stop_step) {
    tell(world->stop_is_decided);
    await_news(world->resumed);
  }
  const bool due = world->steps_to_stall[thread_index()]-- == 1;
  if (due && world->resuming_thread == thread_index()) resume_stopped();
  if (due || random(world->switch_odds) == 0) {
    // Now and then a thread falls far behind.
    const bool stalls = due || random(world->stall_odds) == 0;
    for (unsigned turns = stalls ? 1 + random(2000 / world->switch_odds) : 1; turns > 0; --turns)
      rl::ctx().sched();
  }
  if (unsigned& unfenced = world->unfenced_steps[thread_index()]; unfenced > 0) --unfenced;
}

void stall_after(unsigned steps) { world->steps_to_stall[thread_index()] = steps + 1; }

void yield() { rl::yield(1, RL_INFO); }

void stop_inside(const std::function<void()>& call) {
  world->stopping_thread = thread_index();
  world->stop_step = current_search.first_stop + random(current_search.stops);
  call();
  world->stopping_thread.reset();
  longest_call = std::max(longest_call, world->steps_of_call);
  tell(world->stop_is_decided);
}

void wait_until_stopped() { await_news(world->stop_is_decided); }
void resume_stopped() { tell(world->resumed); }

void resume_stopped_after(unsigned steps) {
  world->resuming_thread = thread_index();
  stall_after(steps);
}

void full_fence(Site site) {
  if (is_weakened(site)) return;
  const rl::preemption_disabler no_switch(rl::ctx());
  rl::ctx().atomic_thread_fence_seq_cst();
}

void heavy_fence(Site site) {
  step();
  if (is_weakened(site)) return full_fence();
  ++world->heavy_fences;
  rl::thread_info_base*& current = rl::ctx().threadx_;
  rl::thread_info_base* const self = current;
  full_fence();
  for (unsigned other = 0; other < kMaxThreads; ++other) {
    if (world->started[other] == nullptr || world->unfenced_steps[other] > 0) continue;
    current = world->started[other];
    full_fence();
  }
  current = self;
  full_fence();
}

void light_fence(Site site) {
  const bool is_gone = is_weakened(site);
  world->unfenced_steps[thread_index()] = is_gone ? 2 : 0;
  // It can matter only to a thread that is held up just after its load, so a call stops there.
  if (is_gone && world->stopping_thread == thread_index() && !world->stop_is_decided)
    world->stop_step = world->steps_of_call + 1;
}

void note_write(const void* address, Site site) { world->plain[address](info_of(site)) = 0; }

void note_end(const void* address) {
  if (home_of(address) == nullptr) world->plain.erase(address);
}

void* allocate(std::size_t bytes, std::size_t alignment, Site site) {
  void* const memory = std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
  std::memset(memory, 0, bytes);
  world->allocations[memory].memory.reset(memory);
  world->allocations[memory].bytes = bytes;
  world->allocations[memory].site = site;
  world->lifetimes[memory](RL_INFO) = 0;
  return memory;
}

void deallocate(void* memory) {
  if (std::exchange(world->allocations.at(memory).freed, true)) fail("memory was freed twice");
  world->lifetimes.at(memory)(RL_INFO) = 0;
}

bool holds_memory_from(const std::string& file) {
  return std::ranges::any_of(world->allocations, [&](const auto& each) {
    return !each.second.freed && std::string_view(each.second.site.file).ends_with(file);
  });
}

Word::Word(std::uint64_t value) : state_(&world->words.emplace_back()) {
  state_->home = home_of(this);
  if (state_->home != nullptr) state_->lifetime = &world->lifetimes.at(state_->home->memory.get());
  const rl::preemption_disabler no_switch(rl::ctx());
  state_->value.store(value, rl::mo_relaxed, RL_INFO);
}

std::uint64_t Word::load(std::memory_order order, Site site) const {
  return access(state_, site, [&](auto& word) {
    return word.load(order_at(site, order, Access::kLoad), info_of(site));
  });
}

void Word::store(std::uint64_t value, std::memory_order order, Site site) {
  access(state_, site, [&](auto& word) {
    word.store(value, order_at(site, order, Access::kStore), info_of(site));
  });
}

bool Word::compare_exchange(std::uint64_t& expected, std::uint64_t value, std::memory_order order,
                            Site site) {
  return access(state_, site, [&](auto& word) {
    return word.compare_exchange_strong(expected, value, order_at(site, order, Access::kBoth),
                                        info_of(site), rl::mo_relaxed, info_of(site));
  });
}

std::uint64_t Word::fetch_add(std::uint64_t value, std::memory_order order, Site site) {
  return access(state_, site, [&](auto& word) {
    return word.fetch_add(value, order_at(site, order, Access::kBoth), info_of(site));
  });
}

std::uint64_t Word::fetch_or(std::uint64_t value, std::memory_order order, Site site) {
  return access(state_, site, [&](auto& word) {
    return word.fetch_or(value, order_at(site, order, Access::kBoth), info_of(site));
  });
}

std::uint64_t Word::exchange(std::uint64_t value, std::memory_order order, Site site) {
  return access(state_, site, [&](auto& word) {
    return word.exchange(value, order_at(site, order, Access::kBoth), info_of(site));
  });
}

bool Word::compare_exchange_with(Word& other, std::array<std::uint64_t, 2>& expected,
                                 std::array<std::uint64_t, 2> values, Site site) {
  return access(state_, site, [&](auto& first) {
    const std::array words{&first, &other.state_->value};
    const bool swaps = expected == std::array{words[0]->debug_value(), words[1]->debug_value()};
    const rl::memory_order order = order_at(site, std::memory_order::seq_cst, Access::kBoth);
    for (const std::size_t i : {1U, 0U}) {
      if (!swaps) expected[i] = ~words[i]->debug_value();
      words[i]->compare_exchange_strong(expected[i], values[i], order, info_of(site),
                                        rl::mo_acquire, info_of(site));
    }
    return swaps;
  });
}

void Word::sleep_while(std::uint64_t value) {
  step();
  if (state_->value.debug_value() == value) state_->value.wait(rl::ctx(), false, false, RL_INFO);
}

void Word::wake(unsigned sleepers) {
  step();
  state_->value.wake(rl::ctx(), static_cast<rl::thread_id_t>(std::min(sleepers, kMaxThreads)),
                     RL_INFO);
}

Mutex::Mutex() : state_(&world->mutexes.emplace_back()) {}
void Mutex::lock() { state_->mutex.lock(RL_INFO); }
void Mutex::unlock() { state_->mutex.unlock(RL_INFO); }

}  // namespace weir::test::sim
