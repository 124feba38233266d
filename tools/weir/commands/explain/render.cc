#include "tools/weir/commands/explain/render.h"

#include <algorithm>
#include <utility>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::explain {
namespace {

using brokers::BacklogTrial;
using brokers::Explanation;
using brokers::Finding;
using brokers::Severity;
using io::Json;

std::string_view to_string(Severity severity) {
  if (severity == Severity::kError) return "error";
  return severity == Severity::kWarning ? "warning" : "info";
}

void sort_by_severity(std::vector<Finding>& findings) {
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.severity > b.severity; });
}

Json trial_json(const BacklogTrial& trial) {
  Json json = Json::object({{"published", trial.published},
                            {"delivered", trial.delivered},
                            {"evicted", trial.evicted},
                            {"rejected", trial.rejected},
                            {"expired", trial.expired},
                            {"first_delivered", trial.first_delivered},
                            {"last_delivered", trial.last_delivered},
                            {"notes", Json::array_of(trial.notes)}});
  for (const Json::Member& member : trial.details.members()) json.set(member.key, member.value);
  return json;
}

std::string paragraph(std::string_view raw, std::size_t indent) {
  return io::cat(std::string(indent, ' '),
                 cli::wrap(io::escape_terminal(raw), 100 - indent, indent), '\n');
}

std::string trial_text(const BacklogTrial& trial) {
  const std::string heading =
      io::cat("Trial: ", io::format_count(trial.published),
              trial.published == 1 ? " message " : " messages ", io::escape_terminal(trial.setup));
  std::string text = io::cat('\n', cli::styled(heading, cli::Style::kBold), "\n  delivered  ",
                             io::format_count(trial.delivered));
  if (trial.first_delivered && trial.last_delivered) {
    text += io::cat(" (first ", io::format_count(*trial.first_delivered), ", last ",
                    io::format_count(*trial.last_delivered), ')');
  }
  text += io::cat("\n  evicted    ", io::format_count(trial.evicted), "\n  rejected   ",
                  io::format_count(trial.rejected), '\n');
  if (trial.expired > 0) text += io::cat("  expired    ", io::format_count(trial.expired), '\n');
  for (const std::string& note : trial.notes) text += paragraph(note, 2);
  return text;
}

cli::Style style_of(Severity severity) {
  if (severity == Severity::kError) return cli::Style::kBad;
  return severity == Severity::kWarning ? cli::Style::kWarning : cli::Style::kDim;
}

std::string findings_text(const std::vector<Finding>& findings) {
  if (findings.empty()) return "\nNo findings.\n";
  std::string text = io::cat('\n', cli::styled("Findings", cli::Style::kBold), '\n');
  for (const Finding& finding : findings) {
    text += io::cat("  ", cli::styled(to_string(finding.severity), style_of(finding.severity)),
                    " [", finding.code, "] ", io::escape_terminal(finding.subject), '\n',
                    paragraph(finding.message, 4));
  }
  return text;
}

}  // namespace

std::string render_json(Explanation explanation) {
  sort_by_severity(explanation.findings);
  Json findings = Json::array();
  for (const Finding& finding : explanation.findings) {
    findings.push_back(Json::object({{"code", finding.code},
                                     {"severity", to_string(finding.severity)},
                                     {"subject", finding.subject},
                                     {"message", finding.message}}));
  }
  explanation.json.set("findings", std::move(findings));
  if (explanation.trial) explanation.json.set("trial", trial_json(*explanation.trial));
  return io::write_json(explanation.json);
}

std::string render_text(Explanation explanation) {
  sort_by_severity(explanation.findings);
  std::string text = std::move(explanation.text) + findings_text(explanation.findings);
  if (explanation.trial) text += trial_text(*explanation.trial);
  return text;
}

}  // namespace weir::tool::explain
