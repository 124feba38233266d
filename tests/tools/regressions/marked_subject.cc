// A program that marks its own paths, of 1,000 and 2,000 calls. Its argument "within" has it use
// weir_counted, and "odd" has it call weir_count_mark once too often.
#include <cstdio>
#include <cstdlib>
#include <string_view>

extern "C" [[gnu::noinline]] void weir_count_mark() { asm volatile("" ::: "memory"); }

extern "C" [[gnu::noinline]] void allocate(int times) {
  for (int i = 0; i < times; ++i) {
    void* volatile block = std::malloc(1);
    std::free(block);
  }
}

extern "C" [[gnu::noinline]] void weir_counted(int times) {
  allocate(times);
  asm volatile("" ::: "memory");  // No tail call, so that this function returns by itself.
}

int main(int argc, char** argv) {
  const std::string_view way = argv[argc - 1];
  allocate(1);
  for (const int times : {1000, 2000}) {
    if (way == "within") {
      weir_counted(times);
    } else {
      weir_count_mark();
      allocate(times);
      weir_count_mark();
    }
    allocate(5000);
  }
  if (way == "odd") weir_count_mark();
  std::puts(R"({"build": "any", "paths": [{"name": "once", "operations": 1000, "allocations": 1000},
      {"name": "twice", "operations": 1000, "allocations": 2000}]})");
}
