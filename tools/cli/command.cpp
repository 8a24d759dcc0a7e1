#include "tools/cli/command.h"

#include <malloc.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <iostream>
#include <map>

namespace stria {
namespace {

constexpr int kNothingRan = -1;

struct CommandLine {
  std::multimap<int, void (*)(Command)> groups;
  GlobalOptions options;
  int status = kNothingRan;
};

CommandLine& TheCommandLine() {
  static CommandLine line;
  return line;
}

CLI::Option* AddOption(CLI::App& app, const std::string& name, Command::Target target, const std::string& help) {
  return std::visit(
      [&]<typename T>(T* value) {
        if constexpr (std::is_same_v<T, bool>) {
          return app.add_flag(name, *value, help);
        } else {
          return app.add_option(name, *value, help);
        }
      },
      target);
}

}  // namespace

Command Command::Sub(const std::string& name, const std::string& summary) {
  const auto made = app_->get_subcommands([&](CLI::App* sub) { return sub->get_name() == name; });
  return Command(made.empty() ? *app_->add_subcommand(name, summary)->footer("") : *made.front());
}

Command& Command::Option(const std::string& name, Target target, const std::string& help) {
  AddOption(*app_, name, target, help);
  return *this;
}

Command& Command::Required(const std::string& name, Target target, const std::string& help) {
  AddOption(*app_, name, target, help)->required();
  return *this;
}

Command& Command::Example(const std::string& line) {
  app_->footer((app_->get_footer().empty() ? "Examples:" : app_->get_footer()) + "\n  " + line);
  return *this;
}

void Command::Run(std::function<int(const GlobalOptions&)> action) {
  app_->callback([app = app_, run = std::move(action)] {
    if (app->get_subcommands().empty()) TheCommandLine().status = run(TheCommandLine().options);
  });
}

CommandGroup::CommandGroup(int order, void (*add)(Command)) { TheCommandLine().groups.emplace(order, add); }

int RunCommandLine(int argc, char** argv) {
  // Each frame's memory is kept for the next, and not asked of the kernel again.
  ::mallopt(M_MMAP_THRESHOLD, 16 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 64 << 20);
  CommandLine& line = TheCommandLine();
  CLI::App app("Inspects parts in 3D, and reads a robot's joints, with ordinary cameras.", "stria");
  app.fallthrough()->require_subcommand(0, 1);
  app.set_version_flag("--version", "stria " STRIA_VERSION);
  app.add_flag("--json", line.options.json, "Print JSON Lines");
  app.add_option("--socket", line.options.socket, "The station's socket")->envname("STRIA_SOCKET");
  for (const auto& [order, add] : line.groups) add(Command(app));
  app.footer("Exit status: 0 done or passed, 1 the part did not pass, 2 an error.\nFor examples: stria COMMAND --help");
  try {
    app.parse(argc, argv);
    const CLI::App* chosen = &app;
    while (!chosen->get_subcommands().empty()) chosen = chosen->get_subcommands().front();
    if (line.status == kNothingRan) {
      std::cerr << chosen->help();
      return kExitError;
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kExitDone : kExitError;
  } catch (const std::exception& error) {
    std::cerr << "stria: " << error.what() << '\n';
    return kExitError;
  }
  if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    std::cerr << "stria: cannot write the output\n";
    return kExitError;
  }
  return line.status;
}

}  // namespace stria
