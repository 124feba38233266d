// Lays reports out in headless Chromium, on a phone and a laptop, light and dark.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "tests/tools/report/samples.h"
#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/process.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/report/page/canvas.h"

namespace weir::tool::report {
namespace {

// The widest of the usual faces, and the only one on a bare Debian.
constexpr std::string_view kWidestFace = "<style>body,svg text{font-family:'DejaVu Sans'}</style>";

// A frame takes its theme from its own color-scheme.
std::string frames_for(std::string_view name, const std::string& page) {
  std::string frames;
  for (const int width : {360, 1280}) {
    for (const char* theme : {"light", "dark"}) {
      frames +=
          io::cat("<iframe title=\"", name, ' ', width, ' ', theme, "\" style=\"width:", width,
                  "px;color-scheme:", theme, "\" srcdoc=\"", io::escape_xml(page), "\"></iframe>");
    }
  }
  return frames;
}

// The body that data/inspect.js leaves.
std::string inspect(const std::string& browser, const std::string& frames) {
  const test::Scratch scratch;
  const std::string page = scratch.write(
      "frames.html",
      io::cat("<!doctype html><meta charset=\"utf-8\"><script>",
              test::read_file(test::source_path("tests/tools/report/data/inspect.js")),
              "</script><body>", frames));
  std::vector<std::string> arguments{browser,
                                     "--headless",
                                     "--disable-gpu",
                                     "--disable-quic",
                                     "--no-first-run",
                                     "--disable-background-networking",
                                     "--disable-component-update",
                                     "--disable-sync",
                                     "--user-data-dir=" + scratch.path("profile"),
                                     "--dump-dom",
                                     "file://" + page};
  if (::geteuid() == 0) arguments.emplace_back("--no-sandbox");  // It will not start otherwise.
  const io::ProcessResult run =
      io::run_process({.arguments = arguments, .timeout = std::chrono::minutes(5)}).value();
  const std::size_t body = run.output.find("<body>");
  return body == std::string::npos ? run.describe_end() + run.errors
                                   : run.output.substr(body, 4000);
}

TEST(Browser, ReportsAreReadableOnEveryScreenAndTheInspectionNoticesFaults) {
  const std::optional<std::string> browser = io::find_program("chromium");
  if (!browser) GTEST_SKIP() << "chromium is not installed";
  const std::string sweep = report_of({sweep_sample()}, ".html");
  const std::string mixed =
      report_of({run_sample("Chip A", "locked"), run_sample(kAwkwardName, std::string(200, 'n'), 3),
                 sweep_sample(), sweep_sample(kAwkwardName), history_sample(kAwkwardName)},
                ".html");
  EXPECT_THAT(inspect(*browser, frames_for("run", report_of({run_sample("A", "locked")}, ".html")) +
                                    frames_for("sweep", sweep) + frames_for("mixed", mixed) +
                                    frames_for("wide", io::cat(mixed, kWidestFace))),
              testing::StartsWith("<body>inspected 16\ndone"));

  const std::string spoilt = sweep + "<style>h1{width:999px}svg text{font-size:40px}</style>";
  EXPECT_THAT(inspect(*browser, frames_for("spoilt", spoilt)),
              testing::AllOf(testing::HasSubstr("spoilt 360 light: scrolls sideways"),
                             testing::HasSubstr("overprinted")));
}

TEST(Browser, ALabelOfAnyOneCharacterFitsItsWidth) {
  const std::optional<std::string> browser = io::find_program("chromium");
  if (!browser) GTEST_SKIP() << "chromium is not installed";
  constexpr double kWidth = 320;
  std::string panels;
  for (const Type type :
       {kHeadingType, kTitleType, kLabelType, kStrongType, kCaptionType, kSmallType, kAlertType}) {
    Canvas canvas;
    double y = 0;
    for (char character = '!'; character <= '~'; ++character) {
      canvas.fitted_text({0, y += 30}, std::string(200, character), type, kWidth);
    }
    panels += canvas.element({kWidth, y}, "", "labels");
  }
  const std::string page = io::cat(report_of({run_sample("A", "locked")}, ".html"), kWidestFace,
                                   "<div class=\"panels\">", panels, "</div>");
  EXPECT_THAT(inspect(*browser, frames_for("labels", page)),
              testing::StartsWith("<body>inspected 4\ndone"));
}

}  // namespace
}  // namespace weir::tool::report
