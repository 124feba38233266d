#include "tools/weir/cli/command.h"

#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include "tools/weir/cli/console.h"
#include "tools/weir/cli/parser.h"
#include "tools/weir/io/interrupt.h"

namespace weir::tool::cli {
namespace {

absl::StatusOr<Exit> parse_and_run(const Command& program,
                                   const std::vector<std::string>& arguments) {
  try {
    WEIR_ASSIGN_OR_RETURN(const Request request, parse_arguments(program.spec(), arguments));
    if (request.command == nullptr) print(request.text);
    if (request.command == nullptr || std::getenv("WEIR_PARSE_ONLY") != nullptr) return Exit::kOk;
    return request.command->action();
  } catch (const std::bad_alloc&) {
    return absl::InternalError("out of memory");
  } catch (const std::invalid_argument& error) {
    // How the engine refuses bad options.
    return absl::InvalidArgumentError(error.what());
  } catch (const std::exception& error) {
    return absl::InternalError(error.what());
  }
}

}  // namespace

Option Option::required() const {
  spec_->required = true;
  return *this;
}

Option Option::value(std::string name) const {
  spec_->value_name = std::move(name);
  return *this;
}

Option Option::choices(std::vector<std::string> allowed) const {
  spec_->choices = std::move(allowed);
  return *this;
}

Option Option::show_default(std::string text) const {
  spec_->shown_default = std::move(text);
  return *this;
}

Option Option::group(std::string heading) const {
  spec_->group = std::move(heading);
  return *this;
}

Command::Command(std::string name, std::string summary) {
  spec_.name = std::move(name);
  spec_.summary = std::move(summary);
}

Command::Command(Command&&) noexcept = default;
Command& Command::operator=(Command&&) noexcept = default;
Command::~Command() = default;

Option Command::flag(std::string names, bool& target, std::string help) {
  const auto store = [&target](std::string_view text, bool) {
    if (text != "true" && text != "false") return io::bad_input("takes no value");
    target = text == "true";
    return absl::OkStatus();
  };
  return add(std::move(names), OptionSpec::Arity::kFlag, store, std::move(help));
}

void Command::pass_through(std::vector<std::string>& target, std::string help) {
  spec_.passed_through = &target;
  spec_.pass_through_help = std::move(help);
}

void Command::details(std::string text) { spec_.details = std::move(text); }

void Command::example(std::string line, std::string purpose) {
  spec_.examples.emplace_back(std::move(line), std::move(purpose));
}

void Command::subcommand(Command command) { spec_.subcommands.push_back(std::move(command)); }

void Command::action(Action run) { spec_.action = std::move(run); }

Option Command::add(std::string names, OptionSpec::Arity arity,
                    std::function<absl::Status(std::string_view, bool)> store, std::string help) {
  OptionSpec& option = spec_.options.emplace_back();
  option.names = std::move(names);
  option.help = std::move(help);
  option.arity = arity;
  option.store = std::move(store);
  return Option(option);
}

int run_program(const Command& program, const std::vector<std::string>& arguments) {
  io::install_interrupt_handlers();
  // A write past `ulimit -f` then fails with a message, like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  const absl::StatusOr<Exit> outcome = parse_and_run(program, arguments);
  Exit code = outcome.ok() ? *outcome : exit_for(outcome.status());
  if (!outcome.ok()) report_error(io::message_of(outcome.status()));
  if (const int error_number = internal::take_output_error()) {
    report_error(io::message_of(io::errno_status("cannot write the results", error_number)));
    code = worst(code, Exit::kBadInput);
  }
  return io::interrupted() ? 128 + io::interrupting_signal() : static_cast<int>(code);
}

std::string_view version() { return WEIR_VERSION; }

}  // namespace weir::tool::cli
