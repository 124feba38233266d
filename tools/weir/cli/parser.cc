// The only file that includes CLI11. It splits arguments into each option's values; the values are
// then checked here, so that every message has the same form.
#include "tools/weir/cli/parser.h"

#include <algorithm>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "tools/weir/cli/help.h"

namespace weir::tool::cli {
namespace {

using Arity = OptionSpec::Arity;
using Words = std::vector<std::string>;

std::string_view main_name(const OptionSpec& option) { return io::split(option.names, ',').back(); }

const CommandSpec* find_subcommand(const CommandSpec& command, std::string_view name) {
  for (const Command& subcommand : command.subcommands) {
    if (subcommand.spec().name == name) return &subcommand.spec();
  }
  return nullptr;
}

absl::Status unknown_subcommand(const CommandSpec& command, const Words& words) {
  std::vector<std::string_view> names;
  for (const Command& subcommand : command.subcommands) names.emplace_back(subcommand.spec().name);
  if (words.empty() || words[0].starts_with('-')) {
    return io::bad_input("a command must come first; ", io::suggest("", names));
  }
  return io::bad_input("unknown command ", io::quote(words[0]), "; ", io::suggest(words[0], names));
}

absl::Status unexpected_word(const CommandSpec& command, std::string_view word) {
  if (!word.starts_with('-')) return io::bad_input("unexpected argument ", io::quote(word));
  std::vector<std::string_view> names = {"--help"};
  for (const OptionSpec& option : command.options) {
    if (!option.positional()) names.push_back(main_name(option));
  }
  const std::string_view name = word.substr(0, word.find('='));
  const auto near = io::closest(name, names);
  return io::bad_input("unknown option ", io::quote(name),
                       near ? "; " + io::suggest(name, names) : "");
}

const CLI::Option* declare(CLI::App& app, const OptionSpec& spec) {
  if (spec.arity == Arity::kFlag) return app.add_flag(spec.names);
  CLI::Option* option = app.add_option(spec.names);
  if (spec.positional() && spec.arity != Arity::kOne) {
    return option->expected(1, -1)->allow_extra_args();
  }
  return option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

absl::Status store_value(const OptionSpec& option, std::string_view value, bool first) {
  const std::vector<std::string_view> choices(option.choices.begin(), option.choices.end());
  if (!choices.empty() && std::find(choices.begin(), choices.end(), value) == choices.end()) {
    return io::bad_input(io::quote(value), " is not allowed; ", io::suggest(value, choices));
  }
  return option.store(value, first);
}

absl::Status store_values(const OptionSpec& option, const Words& given) {
  if (option.arity == Arity::kOne && given.size() > 1) return io::bad_input("given more than once");
  bool first = true;
  for (const std::string& text : given) {
    if (option.arity != Arity::kCommaList) {
      WEIR_RETURN_IF_ERROR(store_value(option, text, std::exchange(first, false)));
      continue;
    }
    for (const std::string_view item : io::split(text, ',')) {
      if (io::trim(item).empty()) return io::bad_input(io::quote(text), " has an empty item");
      WEIR_RETURN_IF_ERROR(store_value(option, io::trim(item), std::exchange(first, false)));
    }
  }
  return absl::OkStatus();
}

bool names_option(const CommandSpec& command, std::string_view word, bool with_value) {
  return std::any_of(command.options.begin(), command.options.end(), [&](const OptionSpec& option) {
    const auto names = io::split(option.names, ',');
    return !option.positional() && (!with_value || option.arity != Arity::kFlag) &&
           std::find(names.begin(), names.end(), word) != names.end();
  });
}

// CLI11 would take the next option, or the next argument after "--out=", for the missing value.
absl::Status check_values_follow(const CommandSpec& command, const Words& words) {
  for (std::size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
    const std::string_view word = words[i];
    const bool bare = word.ends_with('=');
    const std::string_view name = word.substr(0, word.size() - (bare ? 1 : 0));
    if (!names_option(command, name, true)) continue;
    if (bare || ++i == words.size() || names_option(command, words[i], false)) {
      return io::bad_input(name, " needs a value");
    }
  }
  return absl::OkStatus();
}

absl::Status parse_options(const CommandSpec& command, const Words& words) {
  WEIR_RETURN_IF_ERROR(check_values_follow(command, words));
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::vector<const CLI::Option*> declared;
  for (const OptionSpec& option : command.options) declared.push_back(declare(app, option));
  try {
    Words reversed(words.rbegin(), words.rend());
    app.parse(reversed);
  } catch (const CLI::ParseError& error) {
    return io::bad_input(error.what());
  }
  for (const std::string& word : app.remaining()) {
    if (word != "--") return unexpected_word(command, word);
  }
  auto parsed = declared.begin();
  for (const OptionSpec& option : command.options) {
    const Words& given = (*parsed++)->results();
    if (given.empty() && option.required) return io::bad_input(main_name(option), " is required");
    WEIR_RETURN_IF_ERROR(io::with_context(main_name(option), store_values(option, given)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Request> parse_arguments(const CommandSpec& program, Words arguments) {
  if (arguments == Words{"--version"} || arguments == Words{"-V"}) {
    return Request{nullptr, io::cat(program.name, " ", version(), "\n")};
  }
  if (arguments.empty() && !program.action) {
    return io::bad_input("no command given\n\n", io::trim(help_text(program, program.name)));
  }
  if (!arguments.empty() && arguments[0] == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  const CommandSpec* command = &program;
  std::string path = program.name;
  while (!arguments.empty() && find_subcommand(*command, arguments[0]) != nullptr) {
    command = find_subcommand(*command, arguments[0]);
    path += " " + command->name;
    arguments.erase(arguments.begin());
  }
  const auto dashes = std::find(arguments.begin(), arguments.end(), "--");
  const auto is_help = [](const std::string& word) { return word == "--help" || word == "-h"; };
  if (std::any_of(arguments.begin(), dashes, is_help)) {
    return Request{nullptr, help_text(*command, path)};
  }
  if (command->passed_through != nullptr && dashes != arguments.end()) {
    command->passed_through->assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  const absl::Status status = command->action ? parse_options(*command, arguments)
                                              : unknown_subcommand(*command, arguments);
  if (!status.ok()) return io::bad_input(io::message_of(status), "\nSee '", path, " --help'.");
  return Request{command, ""};
}

}  // namespace weir::tool::cli
