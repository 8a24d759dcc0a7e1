#include <algorithm>
#include <iostream>

#include "core/base/error.h"
#include "proto/base/files.h"
#include "proto/calibration/board_sheet.h"
#include "proto/calibration/calibration_messages.h"
#include "proto/recording/parallel.h"
#include "proto/recording/recording.h"
#include "proto/rig/rig_file.h"
#include "tools/cli/calibrate/output.h"

namespace stria {
namespace {

constexpr const char* kBoardHelp = "chessboard:9x6:25, charuco:9x7:12:9:DICT_4X4_50 or circles:7x7:37.5";

// Finds the board in every image, on all cores. A view is named after its first image.
BoardViews FindViews(const Recording& recording, const Board& board) {
  const std::size_t cameras = recording.cameras().size();
  const std::size_t frames = recording.frames().size();
  if (frames > kMaxBoardViews || cameras > kMaxCameras) {
    throw Error("there are {} views from {} cameras, and the limits are {} and {}", frames, cameras, kMaxBoardViews,
                kMaxCameras);
  }
  BoardViews views{{}, {frames, {"", std::vector<std::optional<FoundBoard>>(cameras)}}};
  std::vector<Lens> sizes(frames * cameras);
  ForEachIndex(sizes.size(), 0, [&] {
    return [&](std::size_t i) {
      const Image image = recording.Read(i / cameras, i % cameras, Colour::kGrey);
      sizes[i] = {image.width(), image.height()};
      if (!image.empty()) views.views[i / cameras].found[i % cameras] = FindBoard(image.view(), board);
    };
  });

  for (const std::string& name : recording.cameras()) views.cameras.emplace_back().name = name;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const std::filesystem::path& path = recording.path(i / cameras, i % cameras);
    if (path.empty()) continue;
    if (std::string& name = views.views[i / cameras].name; name.empty()) name = path.stem().string();
    Lens& lens = views.cameras[i % cameras].lens;
    if (lens.width == 0) lens = sizes[i];
    if (lens.width != sizes[i].width || lens.height != sizes[i].height) {
      throw Error("{}: is {}x{}, but that camera's first image is {}x{}", path.string(), sizes[i].width,
                  sizes[i].height, lens.width, lens.height);
    }
  }
  return views;
}

// `name` is that of any of the view's images, with or without its extension or leading zeros.
int ViewNamed(const Recording& recording, const std::string& name) {
  const auto bare = [](const std::string& text) {
    return text.substr(std::min(text.find_first_not_of('0'), text.size()));
  };
  for (std::size_t i = 0; i < recording.frames().size(); ++i) {
    for (std::size_t c = 0; c < recording.cameras().size(); ++c) {
      const std::filesystem::path& path = recording.path(i, c);
      if (!path.empty() && (path.filename() == name || bare(path.stem().string()) == bare(name)))
        return static_cast<int>(i);
    }
  }
  throw Error("no image is named '{}'", name);
}

struct BoardArguments {
  std::string recording;
  std::string board;
  std::string rig;
  std::string world_view;
  double thickness_mm = 0.0;
  double scale_percent = 100 * kPrinterScaleUncertainty;
  std::vector<double> positions_mm;
  RigOutput output;

  Command Declare(Command stria, const std::string& name, const std::string& summary) {
    Command command = CalibrateCommand(stria).Sub(name, summary);
    command.Required("RECORDING", &recording, "A folder with a subfolder of images for each camera")
        .Required("--board", &board, kBoardHelp);
    output.AddOptions(command);
    return command;
  }

  void DeclareWorld(Command& command) {
    command.Option("--world-view", &world_view, "The image in which the board lies on the plate (default: the first)")
        .Option("--thickness", &thickness_mm, "The board's thickness in mm, so that z = 0 is the plate");
  }
};

int RunBoard(const BoardArguments& arguments, const GlobalOptions& global) {
  const Board board(arguments.board);
  const Recording recording(arguments.recording);
  RequireWithin("--scale-uncertainty", arguments.scale_percent, 0.0, 10.0);
  RequireWithin("--thickness", arguments.thickness_mm, 0.0, 1000.0);
  BoardOptions options{std::nullopt, arguments.thickness_mm, arguments.scale_percent / 100};
  if (!arguments.world_view.empty()) options.world_view = ViewNamed(recording, arguments.world_view);
  const BoardViews views = FindViews(recording, board);
  const BoardCalibration calibration = CalibrateFromBoard(board, views, options);
  return arguments.output.Deliver(CalibrationMessage(views, calibration), calibration.rig, global);
}

int RunWorld(const BoardArguments& arguments, const GlobalOptions& global) {
  const Board board(arguments.board);
  const Rig rig = ReadRig(arguments.rig);
  const Recording recording(arguments.recording, &rig);
  RequireWithin("--thickness", arguments.thickness_mm, 0.0, 1000.0);
  const int view = arguments.world_view.empty() ? 0 : ViewNamed(recording, arguments.world_view);
  BoardView on_plate{recording.path(view, 0).stem().string(), {}};
  for (const Image& image : recording.ReadAll(view, Colour::kGrey)) {
    on_plate.found.push_back(image.empty() ? std::nullopt : FindBoard(image.view(), board));
  }
  const Pose world_from_board = LocateBoard(rig, board, on_plate);
  Calibration moved;
  moved.rig = MovedRig(rig, PlateFromBoard(arguments.thickness_mm) * world_from_board.inverse());
  return arguments.output.Deliver(CalibrationMessage("world", moved), moved.rig, global);
}

int RunConveyor(const BoardArguments& arguments, const GlobalOptions& global) {
  const Board board(arguments.board);
  const Rig rig = ReadRig(arguments.rig);
  const Recording recording(arguments.recording, &rig);
  if (arguments.positions_mm.size() != recording.frames().size()) {
    throw Error("there are {} views but {} positions", recording.frames().size(), arguments.positions_mm.size());
  }
  std::vector<ConveyorStop> stops;
  for (const BoardView& view : FindViews(recording, board).views) {
    stops.push_back({arguments.positions_mm[stops.size()], LocateBoard(rig, board, view)});
  }
  const ConveyorCalibration calibration = CalibrateConveyor(rig, board, stops);
  return arguments.output.Deliver(CalibrationMessage(calibration), calibration.rig, global);
}

int RunPrint(const BoardArguments& arguments, const GlobalOptions& global) {
  const Board board(arguments.board);
  const std::filesystem::path path = arguments.output.path;
  if (path.extension() != ".pdf" && path.extension() != ".svg")
    throw Error("{}: must end in .pdf or .svg", path.string());
  WriteFile(path, path.extension() == ".pdf" ? BoardPdf(board) : BoardSvg(board));
  const Vec2 size_mm = board.outline_mm().sizes();
  std::cout << (global.json
                    ? JsonLine({{"type", "board"}, {"board", board.spec()}, {"size_mm", JsonArray(size_mm)}})
                    : fmt::format(
                          "Wrote {}: a pattern of {:g} x {:g} mm. Print it at 100%, and stick it to something flat.",
                          path.string(), size_mm.x(), size_mm.y()))
            << '\n';
  return kExitDone;
}

void AddBoardCommands(Command stria) {
  const auto arguments = std::make_shared<BoardArguments>();
  Command board = arguments->Declare(stria, "board", "Make a rig from views of a printed board");
  arguments->DeclareWorld(board);
  board.Option("--scale-uncertainty", &arguments->scale_percent, "Of a certified board, in percent (default: 0.3)")
      .Example("stria calibrate board views/ --board chessboard:9x6:25 --thickness 3 --out rig.yaml")
      .Run([arguments](const GlobalOptions& global) { return RunBoard(*arguments, global); });

  Command world = arguments->Declare(stria, "world", "Move a rig's world frame to a board that lies on the plate");
  arguments->DeclareWorld(world);
  world.Required("--rig", &arguments->rig, "The rig to start from")
      .Example("stria calibrate world views/ --board chessboard:9x6:25 --rig rig.yaml --out rig.yaml")
      .Run([arguments](const GlobalOptions& global) { return RunWorld(*arguments, global); });

  arguments->Declare(stria, "conveyor", "Learn a conveyor's direction and scale from a board that it carries")
      .Required("--rig", &arguments->rig, "The rig to start from")
      .Required("--positions", &arguments->positions_mm, "What the conveyor reported at each view, in mm")
      .Example(
          "stria calibrate conveyor views/ --board chessboard:9x6:8 --positions 0 20 40 --rig rig.yaml --out rig.yaml")
      .Run([arguments](const GlobalOptions& global) { return RunConveyor(*arguments, global); });

  stria.Sub("board", "Write a calibration board to print at true scale")
      .Required("SPEC", &arguments->board, kBoardHelp)
      .Required("--out", &arguments->output.path, "A .pdf or .svg file")
      .Example("stria board charuco:9x7:12:9:DICT_4X4_50 --out board.pdf")
      .Run([arguments](const GlobalOptions& global) { return RunPrint(*arguments, global); });
}

const CommandGroup kBoardGroup(41, AddBoardCommands);

}  // namespace
}  // namespace stria
