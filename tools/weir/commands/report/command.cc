#include "tools/weir/commands/report/command.h"

#include <memory>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/report/report.h"

namespace weir::tool::report {
namespace {

struct ReportFlags {
  std::vector<std::string> files;
  std::string out = "report.html";
  ReportOptions options;
};

}  // namespace

cli::Command report_command() {
  auto flags = std::make_shared<ReportFlags>();
  cli::Command command("report", "Draw saved results as one offline page");
  command.details(
      "Takes the results of weir run, weir sweep, weir history and any Google Benchmark program, "
      "in any mix. Several hosts stand side by side, and are never pooled.");
  command.option("FILE", flags->files, "Saved results").required();
  command.option("--out", flags->out, "An .html, .md, .csv or .svg file").value("FILE");
  command.option("--filter", flags->options.filter, "Only the benchmarks that match")
      .value("REGEX");
  command.option("--subject", flags->options.subject, "The contender to set against the others")
      .value("NAME");
  command.option("--chart", flags->options.chart, "The chart for an .svg file (default: the first)")
      .value("NAME");
  command.example("weir report laptop/results.json server/results.json", "Two hosts side by side");
  command.example("weir report sweep.json --chart backlog --out backlog.svg", "One chart");
  command.action([flags]() -> absl::StatusOr<cli::Exit> {
    WEIR_RETURN_IF_ERROR(
        write_report({flags->files.begin(), flags->files.end()}, flags->out, flags->options));
    cli::note("Wrote " + flags->out);
    return cli::Exit::kOk;
  });
  return command;
}

}  // namespace weir::tool::report
