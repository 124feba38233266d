# Run at each build with SOURCE_DIR, OUTPUT, COMPILER and FLAGS_FILE. Touches OUTPUT only to change it.
set(commit unknown)
# Without this test, sources unpacked inside another repository would report that one's commit.
if(EXISTS ${SOURCE_DIR}/.git)
  execute_process(COMMAND git describe --always --dirty --abbrev=40 --exclude=*
    WORKING_DIRECTORY ${SOURCE_DIR} RESULT_VARIABLE failed OUTPUT_VARIABLE described
    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT failed)
    set(commit ${described})
  endif()
endif()
file(READ ${FLAGS_FILE} flags)
string(REGEX REPLACE " +" " " flags "${flags}")
string(STRIP "${flags}" flags)

file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT [[
namespace weir::bench {
const char* build_compiler() noexcept { return R"weir(@COMPILER@)weir"; }
const char* build_flags() noexcept { return R"weir(@flags@)weir"; }
const char* build_commit() noexcept { return "@commit@"; }
}  // namespace weir::bench
]])
