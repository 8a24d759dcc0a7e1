#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "proto/base/base64.h"
#include "proto/base/files.h"
#include "proto/recording/recording.h"
#include "proto/recording/recording_writer.h"
#include "proto/rpc/client.h"
#include "proto/rpc/image_message.h"
#include "tools/cli/station/message_text.h"

namespace stria {
namespace {

namespace fs = std::filesystem;

struct SweepArguments {
  std::optional<double> from_us, to_us, step_us;
  std::string part, cloud, report, folder;
  bool master = false;
  bool scan_only = false;
};

void DrawProgress(const Json& event) {
  constexpr int kWidth = 40;
  if (!event.contains("fraction") || event["fraction"].is_null()) return;
  const double fraction = event["fraction"];
  fmt::print(stderr, "\r[{:<{}}] {:3.0f}%", std::string(static_cast<std::size_t>(fraction * kWidth), '#'), kWidth,
             100 * fraction);
}

void SaveRecording(RpcClient& client, const Json& scan, const fs::path& folder) {
  const Json contents = client.Call("recording", {{"scan", scan}});
  RecordingWriter writer(folder, contents["cameras"], contents["rig"]);
  if (contents["recipe"].is_string()) WriteFile(folder / "recipe.yaml", contents["recipe"].get<std::string>());
  for (int index = 0; index < contents["sets"]; ++index) {
    const ReceivedFrames frames = ParseFramesMessage(client.Call("recording", {{"scan", scan}, {"index", index}}));
    writer.Add({frames.info, Views(frames.images)});
  }
  fmt::print(stderr, "Recorded {} frame sets in {}\n", contents["sets"].dump(), folder.string());
}

void RequireExtension(const fs::path& file, std::initializer_list<std::string_view> extensions) {
  if (file.empty() || std::ranges::count(extensions, file.extension().string()) > 0) return;
  throw Error("{}: the name must end in one of {}", file.string(), fmt::join(extensions, ", "));
}

// `method` makes the file, in the format that its name ends in.
void Fetch(RpcClient& client, const char* method, const Json& scan, const fs::path& file) {
  if (file.empty()) return;
  const Json answer = client.Call(method, {{"scan", scan}, {"format", file.extension().string().substr(1)}});
  WriteFile(file, FromBase64(answer["data"].get_ref<const std::string&>()));
}

int RunSweep(const SweepArguments& arguments, const GlobalOptions& options) {
  RequireExtension(arguments.cloud, {".ply", ".xyz", ".csv"});
  RequireExtension(arguments.report, {".html", ".csv", ".txt"});
  if (fs::exists(arguments.folder) && !fs::is_empty(arguments.folder)) {
    throw Error("{}: already holds files; name a new folder", arguments.folder);
  }
  Json request = {{"part", arguments.part},
                  {"master", arguments.master},
                  {"inspect", !arguments.scan_only},
                  {"keep_frames", !arguments.folder.empty()}};
  if (arguments.from_us) request["from_us"] = *arguments.from_us;
  if (arguments.to_us) request["to_us"] = *arguments.to_us;
  if (arguments.step_us) request["step_us"] = *arguments.step_us;

  RpcClient client(options.socket);
  const bool terminal = ::isatty(STDERR_FILENO) != 0;
  if (terminal) client.Call("subscribe", {{"events", {"progress"}}});
  client.on_event = DrawProgress;
  Json result = client.Call("sweep", request);
  client.on_event = nullptr;
  if (terminal) std::fputs("\r\033[K", stderr);
  const Json scan = result["scan"];
  result.erase("scan");
  PrintMessage(result, options);

  Fetch(client, "cloud", scan, arguments.cloud);
  Fetch(client, "report", scan, arguments.report);
  if (!arguments.folder.empty()) SaveRecording(client, scan, arguments.folder);
  if (result["type"] == "scan") return result["reason"].is_null() ? kExitDone : kExitError;
  return result["verdict"] == "pass" ? kExitDone : kExitNotPassed;
}

void AddSweepOptions(Command& command, const std::shared_ptr<SweepArguments>& arguments) {
  command.Option("--from", &arguments->from_us, "One end of the sweep, as the servo's pulse in us")
      .Option("--to", &arguments->to_us, "The other end")
      .Option("--step", &arguments->step_us, "Between profiles, in us")
      .Option("--part", &arguments->part, "The part's id, for the record")
      .Option("--cloud", &arguments->cloud, "Save the points as .ply, .xyz or .csv")
      .Option("--report", &arguments->report, "Save the report as .html, .csv or .txt")
      .Option("--master", &arguments->master, "This is the master part")
      .Option("--scan-only", &arguments->scan_only, "Judge nothing and store nothing")
      .Run([arguments](const GlobalOptions& options) { return RunSweep(*arguments, options); });
}

int TakeSnapshot(const fs::path& folder, const GlobalOptions& options) {
  const ReceivedFrames frames = ParseFramesMessage(RpcClient(options.socket).Call("snapshot"));
  for (std::size_t camera = 0; camera < frames.cameras.size(); ++camera) {
    // One image short, and every later set would pair up wrongly.
    if (frames.images[camera].empty())
      throw Error("camera {} gives no frames; see: stria status", frames.cameras[camera]);
  }
  const auto path = [&](const std::string& camera, int number) {
    return folder / camera / fmt::format("{:06}.png", number);
  };
  int number = 0;
  while (std::ranges::any_of(frames.cameras,
                             [&](const std::string& camera) { return fs::exists(path(camera, number)); })) {
    ++number;
  }
  Json message = {{"type", "snapshot"}};
  for (std::size_t camera = 0; camera < frames.cameras.size(); ++camera) {
    const fs::path file = path(frames.cameras[camera], number);
    fs::create_directories(file.parent_path());
    WriteImage(file, frames.images[camera].view());
    message["images"][frames.cameras[camera]] = file.string();
    if (!options.json) fmt::print("{}\n", file.string());
  }
  if (options.json) PrintMessage(message, options);
  return kExitDone;
}

const CommandGroup kSweepCommands(2, [](Command stria) {
  const auto arguments = std::make_shared<SweepArguments>();
  Command sweep = stria.Sub("sweep", "Inspect one part, and print the result");
  sweep.Example("stria sweep --part 1042 --report 1042.html")
      .Example("stria sweep --from 1620 --to 1760 --step 2 --cloud part.ply");
  AddSweepOptions(sweep, arguments);

  Command record = stria.Sub("record", "Inspect one part, and save its frames for stria scan");
  record.Required("FOLDER", &arguments->folder, "A new folder").Example("stria record part-17 --scan-only");
  AddSweepOptions(record, arguments);

  const auto folder = std::make_shared<std::string>("snapshots");
  stria.Sub("snapshot", "Add each camera's latest picture to a folder")
      .Option("FOLDER", folder.get(), "Pictures go to FOLDER/CAMERA/NUMBER.png; the default is snapshots")
      .Example("stria snapshot board-views")
      .Run([folder](const GlobalOptions& options) { return TakeSnapshot(*folder, options); });
});

}  // namespace
}  // namespace stria
