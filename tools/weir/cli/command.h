// Describes a command: its options, the variables that they fill, and what it then does.
//
//   Command compare_command() {
//     auto flags = std::make_shared<Flags>();
//     Command command("compare", "Compare saved results");
//     command.option("BASE", flags->base, "The earlier results").required();
//     command.option("--budget", flags->budget, io::parse_duration, "Time to spend").value("TIME");
//     command.option("--format", flags->format, "How to print").choices({"table", "json"});
//     command.flag("--strict", flags->strict, "Fail when inconclusive");
//     command.action([flags] { return compare(*flags); });
//     return command;
//   }
//
// A name without dashes is positional. A variable keeps its value unless its option is given, and
// --help shows that value as the default.
#pragma once

#include <functional>
#include <list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/weir/cli/exit.h"
#include "tools/weir/cli/values.h"

namespace weir::tool::cli {

// What an Option was told, for the parser.
struct OptionSpec {
  enum class Arity { kFlag, kOne, kRepeated, kCommaList };

  std::string names;
  std::string help;
  Arity arity = Arity::kOne;
  // Called with each value in turn, and whether it is the first.
  std::function<absl::Status(std::string_view, bool)> store;
  std::string value_name;
  std::string shown_default;
  std::string group;
  std::vector<std::string> choices;
  bool required = false;

  bool positional() const { return !names.starts_with('-'); }
};

class Command;

// What a Command was told, for the parser and for --help.
struct CommandSpec {
  std::string name;
  std::string summary;
  std::string details;
  std::list<OptionSpec> options;
  std::vector<std::string>* passed_through = nullptr;
  std::string pass_through_help;
  std::vector<std::pair<std::string, std::string>> examples;
  std::vector<Command> subcommands;
  std::function<absl::StatusOr<Exit>()> action;
};

// Refines the option just added.
class Option {
 public:
  explicit Option(OptionSpec& spec) : spec_(&spec) {}

  Option required() const;
  // The value's name in --help, as in DIR.
  Option value(std::string name) const;
  Option choices(std::vector<std::string> allowed) const;
  Option show_default(std::string text) const;
  // The heading that it goes under in --help.
  Option group(std::string heading) const;

 private:
  OptionSpec* spec_;
};

class Command {
 public:
  using Action = std::function<absl::StatusOr<Exit>()>;

  Command(std::string name, std::string summary);
  Command(Command&&) noexcept;
  Command& operator=(Command&&) noexcept;
  ~Command();

  Option flag(std::string names, bool& target, std::string help);

  // `target` is a string or a number, or an optional or a vector of one. A vector takes one value
  // each time that the option is given or, if positional, all that remain.
  template <class Target>
  Option option(std::string names, Target& target, std::string help) {
    return option(std::move(names), target, internal::parse_value<internal::ValueOf<Target>>,
                  std::move(help))
        .show_default(internal::default_text(target));
  }

  // The same for any type: `parse` takes a std::string_view and returns an absl::StatusOr.
  template <class Target, class Parse>
  Option option(std::string names, Target& target, Parse parse, std::string help) {
    using Arity = OptionSpec::Arity;
    return add(std::move(names), internal::kIsVector<Target> ? Arity::kRepeated : Arity::kOne,
               internal::store_into(target, parse), std::move(help));
  }

  // An option whose values may also be joined by commas: --load 0.5,1,2.
  template <class T>
  Option list(std::string names, std::vector<T>& target, std::string help) {
    return list(std::move(names), target, internal::parse_value<T>, std::move(help))
        .show_default(internal::default_text(target));
  }

  template <class T, class Parse>
  Option list(std::string names, std::vector<T>& target, Parse parse, std::string help) {
    return add(std::move(names), OptionSpec::Arity::kCommaList, internal::store_into(target, parse),
               std::move(help));
  }

  // Takes everything after "--", untouched.
  void pass_through(std::vector<std::string>& target, std::string help);

  // A paragraph for --help, below the summary.
  void details(std::string text);
  // For the end of --help: a whole command line, and what it does.
  void example(std::string line, std::string purpose);
  void subcommand(Command command);
  // An error is printed as "weir: error: ..." and sets the exit code by exit_for.
  void action(Action run);

  const CommandSpec& spec() const { return spec_; }

 private:
  Option add(std::string names, OptionSpec::Arity arity,
             std::function<absl::Status(std::string_view, bool)> store, std::string help);

  CommandSpec spec_;
};

// Parses `arguments`, which leave out the program's name, runs the chosen action, and returns the
// process's exit code. With $WEIR_PARSE_ONLY set it only parses, which is how the manual's slow
// examples are tested.
int run_program(const Command& program, const std::vector<std::string>& arguments);

// As in "0.1.0".
std::string_view version();

}  // namespace weir::tool::cli
