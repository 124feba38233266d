#include "tools/weir/base/cli/command.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include <CLI/CLI.hpp>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/io/interrupt.h"

namespace weir::tool::cli {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t kHelpWidth = 100;
constexpr std::size_t kNamesWidth = 32;

std::string fit_help(std::string_view help) { return wrap(help, kHelpWidth - kNamesWidth); }

bool names_option(const CLI::App& app, const std::string& word) {
  return word.starts_with('-') && app.get_option_no_throw(word) != nullptr;
}

// CLI11's message, with the nearest known word where the fault is an unknown one.
std::string cause_of(const CLI::ParseError& error, const CLI::App& app) {
  Words known;
  for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
  const bool wants_command = !known.empty();
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  Words unknown = app.remaining();
  std::erase(unknown, "--");
  if (unknown.empty()) return error.what();
  const std::string word = unknown[0].substr(0, unknown[0].find('='));
  if (!word.starts_with('-') && !wants_command) return error.what();
  const auto near = io::closest(word, {known.begin(), known.end()});
  return io::cat("unknown ", word.starts_with('-') ? "option " : "command ", io::quote(word),
                 near ? "; " + io::suggest(word, {*near}) : "");
}

std::string path_of(const CLI::App& app) {
  return (app.get_parent() != nullptr ? path_of(*app.get_parent()) + " " : "") + app.get_name();
}

}  // namespace

Option Option::required() const { return Option(option_->required()); }
Option Option::value(std::string name) const { return Option(option_->type_name(std::move(name))); }
Option Option::comma_separated() const { return Option(option_->delimiter(',')); }
Option Option::group(std::string heading) const { return Option(option_->group(heading)); }
Option Option::early() const { return Option(option_->trigger_on_parse()); }

Option Option::choices(const Words& allowed) const {
  return Option(option_->type_name("NAME")->check(CLI::IsMember(allowed)));
}

Option Option::show_default(std::string text) const {
  return Option(option_->default_str(std::move(text)));
}

Command::Command(std::string name, std::string summary)
    : app_(std::make_shared<CLI::App>(std::move(summary), std::move(name))) {
  app_->group("Commands")->get_formatter()->column_width(kNamesWidth);
  app_->get_formatter()->label("SUBCOMMAND", "COMMAND");
}

std::string Command::name() const { return app_->get_name(); }

Option Command::flag(std::string names, bool& target, std::string help) {
  return Option(app_->add_flag(std::move(names), target)->description(fit_help(help)));
}

Option Command::add(std::string names, bool repeatable, internal::Store store, std::string help) {
  const auto store_all = [app = app_.get(), names, store](const CLI::results_t& values) {
    for (const std::string& value : values) {
      // CLI11 takes whatever follows an option for its value, even another option.
      const absl::Status status = names.starts_with('-') && names_option(*app, value)
                                      ? io::bad_input("needs a value")
                                      : store(value, &value == values.data());
      if (!status.ok()) throw CLI::ValidationError(names, std::string(status.message()));
    }
    return true;
  };
  CLI::Option* option = app_->add_option(names, CLI::callback_t(store_all), fit_help(help));
  if (option->nonpositional()) option->type_name("VALUE");
  if (repeatable) option->expected(1, -1)->allow_extra_args(option->get_positional())->take_all();
  return Option(option);
}

void Command::pass_through(Words& target, const std::string& help) {
  passed_through_ = &target;
  details(help + " may follow \"--\".");
}

void Command::details(const std::string& text) {
  details_ += wrap(text, kHelpWidth) + "\n\n";
  update_footer();
}

void Command::example(const std::string& line, const std::string& purpose) {
  examples_ += io::cat("\n  ", line, "\n", wrap("      " + purpose, kHelpWidth, 6));
  update_footer();
}

void Command::update_footer() {
  app_->footer(
      std::string(io::trim(details_ + (examples_.empty() ? "" : "Examples:") + examples_)));
}

void Command::subcommand(Command command) {
  app_->require_subcommand(1)->add_subcommand(command.app_);
  subcommands_.push_back(std::move(command));
}

void Command::action(Action run) { action_ = std::move(run); }
void Command::on_refusal(OnRefusal run) { on_refusal_ = std::move(run); }

const Command& Command::chosen_by(const Words& words) const {
  for (const Command& command : subcommands_) {
    if (!words.empty() && command.name() == words[0]) {
      return command.chosen_by({words.begin() + 1, words.end()});
    }
  }
  return *this;
}

absl::StatusOr<Exit> Command::parse_and_run(Words words) const {
  app_->set_version_flag("-V,--version", io::cat(name(), " ", version()));
  if (words.empty()) return io::bad_input("no command given\n\n", io::trim(app_->help()));
  if (words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const Command& command = chosen_by(words);
  const CLI::App& app = *command.app_;
  const auto dashes = std::find(words.begin(), words.end(), "--");
  try {
    for (auto word = words.begin(); word != dashes; ++word) {
      // CLI11 would take the next argument for the value of "--out=".
      const std::string name = word->substr(0, word->size() - 1);
      if (word->ends_with('=') && names_option(app, name)) {
        throw CLI::ValidationError(name, "needs a value");
      }
    }
    if (command.passed_through_ != nullptr && dashes != words.end()) {
      command.passed_through_->assign(dashes + 1, words.end());
      words.erase(dashes, words.end());
    }
    app_->parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::CallForVersion& call) {
    print(io::cat(call.what(), "\n"));
    return Exit::kOk;
  } catch (const CLI::CallForHelp&) {
    print(app_->help());
    return Exit::kOk;
  } catch (const CLI::ParseError& error) {
    const std::string cause = cause_of(error, app);
    if (command.on_refusal_) command.on_refusal_(io::bad_input(cause), words);
    return io::bad_input(cause, "\nSee '", path_of(app), " --help'.");
  }
  if (!command.action_) return io::bad_input("a command must come first");
  return std::getenv("WEIR_PARSE_ONLY") != nullptr ? Exit::kOk : command.action_();
}

int run_program(const Command& program, const Words& arguments) {
  io::install_interrupt_handlers();
  // A write past `ulimit -f` then fails with a message, like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  absl::StatusOr<Exit> outcome;
  try {
    outcome = program.parse_and_run(arguments);
  } catch (const std::bad_alloc&) {
    outcome = absl::InternalError("out of memory");
  } catch (const std::invalid_argument& error) {
    // How the engine refuses bad options.
    outcome = absl::InvalidArgumentError(error.what());
  } catch (const std::exception& error) {
    outcome = absl::InternalError(error.what());
  }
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
