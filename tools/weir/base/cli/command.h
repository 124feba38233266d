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
//
// CLI11 parses, validates and writes the help. It is slow to compile, so only command.cc includes
// it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/weir/base/cli/exit.h"
#include "tools/weir/base/cli/values.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace weir::tool::cli {

// Refines the option just added.
class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}

  Option required() const;
  // The value's name in --help, as in DIR.
  Option value(std::string name) const;
  Option choices(const std::vector<std::string>& allowed) const;
  // Lets one argument hold several values: --load 0.5,1,2.
  Option comma_separated() const;
  Option show_default(std::string text) const;
  // The heading that it goes under in --help.
  Option group(std::string heading) const;
  // Stores it before the others are checked.
  Option early() const;

 private:
  CLI::Option* option_;
};

class Command {
 public:
  using Action = std::function<absl::StatusOr<Exit>()>;
  using OnRefusal = std::function<void(const absl::Status&, const std::vector<std::string>& words)>;

  Command(std::string name, std::string summary);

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
    return add(std::move(names), internal::kIsVector<Target>, internal::store_into(target, parse),
               std::move(help));
  }

  // Takes everything after "--", untouched.
  void pass_through(std::vector<std::string>& target, const std::string& help);

  // A paragraph for --help, below the options.
  void details(const std::string& text);
  // For the end of --help: a whole command line, and what it does.
  void example(const std::string& line, const std::string& purpose);
  void subcommand(Command command);
  // An error is printed as "weir: error: ..." and sets the exit code by exit_for.
  void action(Action run);
  // Runs in place of the action if the words cannot be parsed. Only early options are sure to be
  // set.
  void on_refusal(OnRefusal run);

  std::string name() const;

 private:
  friend int run_program(const Command& program, const std::vector<std::string>& arguments);

  Option add(std::string names, bool repeatable, internal::Store store, std::string help);
  void update_footer();
  // The command that the first words name.
  const Command& chosen_by(const std::vector<std::string>& words) const;
  absl::StatusOr<Exit> parse_and_run(std::vector<std::string> words) const;

  std::shared_ptr<CLI::App> app_;
  std::vector<Command> subcommands_;
  std::vector<std::string>* passed_through_ = nullptr;
  std::string details_;
  std::string examples_;
  Action action_;
  OnRefusal on_refusal_;
};

// Parses `arguments`, which leave out the program's name, runs the chosen action, and returns the
// process's exit code. With $WEIR_PARSE_ONLY set it only parses, which is how the manual's slow
// examples are tested.
int run_program(const Command& program, const std::vector<std::string>& arguments);

// As in "0.1.0".
std::string_view version();

}  // namespace weir::tool::cli
