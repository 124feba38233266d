#include "tools/weir/cli/help.h"

#include <algorithm>

#include "tools/weir/cli/console.h"

namespace weir::tool::cli {
namespace {

constexpr std::size_t kHelpWidth = 100;
constexpr std::size_t kWidestTerm = 28;

struct HelpEntry {
  std::string heading;
  std::string term;
  std::string meaning;
};

std::string term_of(const OptionSpec& option) {
  const bool many = option.arity == OptionSpec::Arity::kRepeated;
  if (option.positional()) return option.names + (many ? "..." : "");
  std::string term;
  for (const std::string_view name : io::split(option.names, ',')) {
    term += io::cat(term.empty() ? "" : ", ", name);
  }
  if (option.arity == OptionSpec::Arity::kFlag) return term;
  const std::string_view unnamed = option.choices.empty() ? "VALUE" : "NAME";
  return io::cat(term, " ", option.value_name.empty() ? unnamed : option.value_name,
                 option.arity == OptionSpec::Arity::kCommaList ? ",..." : "");
}

std::string meaning_of(const OptionSpec& option) {
  std::vector<std::string> notes;
  if (!option.choices.empty()) notes.push_back(io::join(option.choices, ", "));
  if (!option.required && !option.shown_default.empty()) {
    notes.push_back("default: " + option.shown_default);
  }
  if (option.arity == OptionSpec::Arity::kRepeated && !option.positional()) {
    notes.emplace_back("repeatable");
  }
  return notes.empty() ? option.help : io::cat(option.help, " (", io::join(notes, "; "), ")");
}

std::string usage_of(const CommandSpec& command, std::string_view path) {
  if (!command.action) return io::cat(path, " COMMAND [OPTIONS]");
  std::string usage(path);
  for (const OptionSpec& option : command.options) {
    if (option.required) {
      usage += io::cat(" ", term_of(option));
    } else if (option.positional()) {
      usage += io::cat(" [", term_of(option), "]");
    }
  }
  usage += command.passed_through != nullptr ? " [OPTIONS] [-- ARGUMENT...]" : " [OPTIONS]";
  if (!command.subcommands.empty()) usage += io::cat("\n       ", path, " COMMAND [OPTIONS]");
  return usage;
}

std::vector<HelpEntry> entries_of(const CommandSpec& command, bool is_program) {
  std::vector<HelpEntry> entries;
  for (const Command& subcommand : command.subcommands) {
    entries.push_back({"Commands", subcommand.spec().name, subcommand.spec().summary});
  }
  for (const OptionSpec& option : command.options) {
    if (option.positional()) entries.push_back({"Arguments", term_of(option), meaning_of(option)});
  }
  if (command.passed_through != nullptr) {
    entries.push_back({"Arguments", "-- ARGUMENT...", command.pass_through_help});
  }
  for (const OptionSpec& option : command.options) {
    const std::string heading = option.group.empty() ? "Options" : option.group;
    if (!option.positional()) entries.push_back({heading, term_of(option), meaning_of(option)});
  }
  entries.push_back({"Options", "-h, --help", "Show this help"});
  if (is_program) entries.push_back({"Options", "-V, --version", "Show the version"});
  return entries;
}

// Headings come in the order of their first entries.
std::string sections_of(const std::vector<HelpEntry>& entries) {
  std::vector<std::string_view> headings;
  std::size_t column = 0;
  for (const HelpEntry& entry : entries) {
    if (entry.term.size() <= kWidestTerm) column = std::max(column, entry.term.size() + 4);
    if (std::find(headings.begin(), headings.end(), entry.heading) == headings.end()) {
      headings.emplace_back(entry.heading);
    }
  }
  std::string text;
  for (const std::string_view heading : headings) {
    text += io::cat("\n", heading, ":\n");
    for (const HelpEntry& entry : entries) {
      if (entry.heading != heading) continue;
      const bool own_line = entry.term.size() > kWidestTerm;
      const std::string gap(own_line ? column : column - entry.term.size() - 2, ' ');
      const std::string meaning =
          wrap(std::string(column, ' ') + entry.meaning, kHelpWidth, column);
      text += io::cat("  ", entry.term, own_line ? "\n" : "", gap, io::trim(meaning), "\n");
    }
  }
  return text;
}

}  // namespace

std::string help_text(const CommandSpec& command, std::string_view path) {
  std::string text = io::cat(command.summary, "\n\nUsage: ", usage_of(command, path), "\n");
  if (!command.details.empty()) text += io::cat("\n", wrap(command.details, kHelpWidth), "\n");
  text += sections_of(entries_of(command, path == command.name));
  if (!command.examples.empty()) text += "\nExamples:\n";
  for (const auto& [line, purpose] : command.examples) {
    text += io::cat("  ", line, "\n", wrap("      " + purpose, kHelpWidth, 6), "\n");
  }
  return text;
}

}  // namespace weir::tool::cli
