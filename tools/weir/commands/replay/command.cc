#include "tools/weir/commands/replay/command.h"

#include <algorithm>
#include <memory>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/cli/table.h"
#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/brokers/registry.h"
#include "tools/weir/commands/replay/difference.h"

namespace weir::tool::replay {
namespace {

using io::Json;

struct Flags {
  std::vector<std::string> paths;
  std::string format = "table";
};

struct Replay {
  std::string path;
  Json scenario;
  Json result;  // {"steps", "final"}
  std::optional<Difference> difference;

  bool has_expectation() const { return !scenario["expect"].is_null(); }

  bool unspecified() const {
    const Json::Array& tags = scenario["tags"].items();
    return std::find(tags.begin(), tags.end(), Json("unspecified")) != tags.end();
  }
};

absl::StatusOr<Json> play(const Json& scenario, const std::string& path) {
  if (scenario.find("steps") == nullptr) {
    return io::bad_input(path, ": not a scenario, which is an object with \"steps\"");
  }
  return brokers::player_of(scenario).play_scenario(scenario, path);
}

absl::StatusOr<Replay> replay_file(const std::string& path) {
  Replay replay;
  replay.path = path;
  WEIR_ASSIGN_OR_RETURN(replay.scenario, io::read_json(path));
  const Json& expect = replay.scenario["expect"];
  if (!expect.is_null() && expect["steps"].is_null() && expect["final"].is_null()) {
    return io::bad_input(io::locate(path, expect.position()),
                         ": expect: must be an object with \"steps\" or \"final\"");
  }
  WEIR_ASSIGN_OR_RETURN(replay.result, play(replay.scenario, path));
  replay.difference = first_difference(expect, replay.result);
  return replay;
}

// JSON without its punctuation, and with runs of equal items counted: `outcomes [ack x3, nack]`.
std::string brief(const Json& value, bool outermost = true) {
  if (const auto text = value.as_string()) return text->empty() ? "\"\"" : std::string(*text);
  if (!value.is_array() && !value.is_object()) return io::describe(value);
  if (value.members().size() == 1 && value["id"].is_string()) return brief(value["id"]);
  std::vector<std::string> parts;
  for (const Json::Member& member : value.members()) {
    parts.push_back(io::cat(member.key, ' ', brief(member.value, false)));
  }
  const Json::Array& items = value.items();
  for (auto run = items.begin(); run != items.end();) {
    const auto end = std::find_if(run, items.end(), [&](const Json& item) { return item != *run; });
    parts.push_back(brief(*run, false) + (end - run > 1 ? io::cat(" x", end - run) : ""));
    run = end;
  }
  if (value.is_array()) return io::cat('[', io::join(parts, ", "), ']');
  return outermost ? io::join(parts, ", ") : io::cat('{', io::join(parts, ", "), '}');
}

std::string step_text(const Json& step) {
  Json fields = step;
  std::erase_if(fields.mutable_members(), [](const Json::Member& m) { return m.key == "op"; });
  return io::cat(step["op"].as_string().value_or(""), ": ", brief(fields));
}

std::string steps_text(const Replay& replay) {
  const Json::Array& steps = replay.scenario["steps"].items();
  const Json::Array& results = replay.result["steps"].items();
  cli::Table table({{"step", cli::Align::kRight}, "action and result"});
  for (std::size_t i = 0; i < std::min(steps.size(), results.size()); ++i) {
    const bool differs = replay.difference && replay.difference->step == i;
    table.add_row({io::cat(i + 1), io::ellipsize(step_text(steps[i]), 110)});
    table.add_row({"",
                   {"  -> " + io::ellipsize(brief(results[i]), 105),
                    differs ? cli::Style::kBad : cli::Style::kPlain}});
  }
  const char* label = "final";
  for (const Json::Member& member : replay.result["final"].members()) {
    table.add_row({label, io::ellipsize(io::cat(member.key, ": ", brief(member.value)), 110)});
    label = "";
  }
  return table.terminal() + '\n';
}

std::string verdict_text(const Replay& replay) {
  const std::string name = io::escape_terminal(replay.path);
  if (!replay.has_expectation()) return name + ": played; it has no \"expect\" to compare with\n";
  if (!replay.difference) {
    return io::cat(name, ": ", cli::styled("matches", cli::Style::kGood), '\n');
  }
  const Difference& difference = *replay.difference;
  const auto shown = [](const Json& value) {
    if (value.is_null()) return std::string("nothing");
    return io::escape_terminal(io::ellipsize(io::write_json(value, io::JsonLayout::kOneLine), 200));
  };
  std::string text = io::cat(name, ": ", cli::styled("differs", cli::Style::kBad));
  const Json::Array& steps = replay.scenario["steps"].items();
  if (difference.step && *difference.step < steps.size()) {
    text +=
        io::cat(" at step ", *difference.step + 1, " (",
                io::escape_terminal(io::ellipsize(step_text(steps[*difference.step]), 110)), ')');
  }
  text += io::cat("\n  where     ", io::escape_terminal(difference.path), "\n  expected  ",
                  shown(difference.expected), "\n  got       ", shown(difference.actual), '\n');
  if (replay.unspecified()) {
    text +=
        "  The scenario is tagged \"unspecified\": the broker promises no result here, so "
        "this fails nothing.\n";
  }
  return text;
}

Json replay_json(const Replay& replay) {
  Json json = replay.result;
  json.set("name", replay.scenario["name"]);
  json.set("matches", replay.has_expectation() ? Json(!replay.difference) : Json());
  if (replay.difference) {
    json.set("difference", Json::object({{"path", replay.difference->path},
                                         {"expected", replay.difference->expected},
                                         {"actual", replay.difference->actual}}));
  }
  return json;
}

absl::StatusOr<cli::Exit> run(const Flags& flags) {
  const bool several = flags.paths.size() > 1;
  cli::Exit exit = cli::Exit::kOk;
  Json::Array documents;
  for (const std::string& path : flags.paths) {
    const absl::StatusOr<Replay> replay = replay_file(path);
    if (!replay.ok()) {
      if (!several) return replay.status();
      cli::report_error(io::message_of(replay.status()));
      exit = cli::worst(exit, cli::exit_for(replay.status()));
      continue;
    }
    if (replay->difference && !replay->unspecified()) {
      exit = cli::worst(exit, cli::Exit::kRegression);
    }
    if (flags.format == "json") {
      documents.push_back(replay_json(*replay));
    } else {
      cli::print((several ? "" : steps_text(*replay)) + verdict_text(*replay));
    }
  }
  if (flags.format == "json") {
    cli::print(io::write_json(several ? Json(std::move(documents)) : std::move(documents.front())));
  }
  return exit;
}

}  // namespace

cli::Command replay_command() {
  auto flags = std::make_shared<Flags>();
  cli::Command command("replay", "Play a broker scenario on the engine");
  command.details(
      "Plays each scenario on a virtual clock. Where one has an \"expect\", shows the first "
      "difference from it and exits 1.");
  command.option("SCENARIO", flags->paths, "RabbitMQ or MQTT scenarios, as JSON").required();
  command.option("--format", flags->format, "How to print").choices({"table", "json"});
  command.example("weir replay scenario.json", "Show each step and its result");
  command.example("weir replay scenarios/*.json", "One verdict for each file");
  command.action([flags] { return run(*flags); });
  return command;
}

}  // namespace weir::tool::replay
