// A thin face on Relacy, which schedules the threads and models C++ weak memory. Its macros and its
// compile time stay in simulator.cc.
//
// Added here is only what Relacy lacks: long stretches without a switch, a thread stopped at a
// chosen step, light and heavy fences, a CAS of two words, a futex without fences, and weakening
// one memory order or fence.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

namespace weir::test::sim {

inline constexpr unsigned kMaxThreads = 4;

// A line of the code under test.
struct Site {
  const char* file = "";
  int line = 0;

  static Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }
  [[nodiscard]] std::string name() const { return file + (":" + std::to_string(line)); }
};

// One execution: the constructor and check() run alone, and thread() on each of kMaxThreads.
class Scenario {
 public:
  virtual ~Scenario() = default;
  virtual void thread(unsigned index) = 0;
  virtual void check() = 0;
};

struct Search {
  std::uint64_t first_seed = 1;
  std::uint64_t seeds = 1;
  std::string weakened{};  // A site's name: its order is one step weaker, or its fence is gone.
  // stop_inside() stops at one of these steps of its call.
  unsigned first_stop = UINT32_MAX;
  unsigned stops = 1;
};

struct Failure {
  std::uint64_t seed = 0;
  std::string cause;
  std::string schedule;
};

// Runs a new scenario for each seed, until one fails.
std::optional<Failure> explore(const Search& search,
                               const std::function<std::unique_ptr<Scenario>()>& make);

// Every site so far that has asked for more than relaxed.
std::set<std::string> ordered_sites();

// How often the last search came to its weakened site.
std::uint64_t weakened_uses();

// The most steps that a call in stop_inside() has had in the last search.
unsigned longest_stoppable_call();

// The rest is for use within a scenario.

unsigned random(unsigned below);
unsigned thread_index();
// For the constructor, which begins as thread 0, so that other threads can have a past too.
void stand_in_for(unsigned index);
[[noreturn]] void fail(const std::string& cause);

// A point where the thread can be switched or stopped. Every atomic access is one.
void step();
void yield();
// Makes the calling thread fall behind at its `steps`th further step.
void stall_after(unsigned steps);
// Makes the call, and stops at the step that the search has chosen, until resume_stopped().
void stop_inside(const std::function<void()>& call);
// Or until that call has ended before that step.
void wait_until_stopped();
void resume_stopped();
// The same, but only at the calling thread's `steps`th further step, where that falls behind.
void resume_stopped_after(unsigned steps);

void full_fence(Site site = {});
// A full fence on every thread, wherever it is.
void heavy_fence(Site site = {});
// It only restrains the compiler. Without it, a heavy fence passes the thread by from its last
// store until after its next load, as if those two had changed places.
void light_fence(Site site);

// Races on plain memory fail the execution.
void note_write(const void* address, Site site);
// Ends that watch, unless the memory is from allocate(): malloc orders its reuse out of sight.
void note_end(const void* address);

// So do a use after deallocate(), a use not ordered after allocate(), and a leak.
void* allocate(std::size_t bytes, std::size_t alignment, Site site = {});
void deallocate(void* memory);
// Whether any memory that was allocated in a file whose name ends so has yet to be freed.
bool holds_memory_from(const std::string& file);

// These two are handles, whose state lives until the execution ends.
class Word {
 public:
  explicit Word(std::uint64_t value);
  std::uint64_t load(std::memory_order order, Site site) const;
  void store(std::uint64_t value, std::memory_order order, Site site);
  bool compare_exchange(std::uint64_t& expected, std::uint64_t value, std::memory_order order,
                        Site site);
  std::uint64_t fetch_add(std::uint64_t value, std::memory_order order, Site site);
  std::uint64_t fetch_or(std::uint64_t value, std::memory_order order, Site site);
  std::uint64_t exchange(std::uint64_t value, std::memory_order order, Site site);
  // One seq_cst CAS of this word and `other`, which leaves what it found in `expected`.
  bool compare_exchange_with(Word& other, std::array<std::uint64_t, 2>& expected,
                             std::array<std::uint64_t, 2> values, Site site);
  void sleep_while(std::uint64_t value);
  void wake(unsigned sleepers);

  struct State;

 private:
  State* state_;
};

class Mutex {
 public:
  Mutex();
  void lock();
  void unlock();

  struct State;

 private:
  State* state_;
};

}  // namespace weir::test::sim
