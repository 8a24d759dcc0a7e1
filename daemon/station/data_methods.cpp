#include "daemon/station/station.h"
#include "proto/base/base64.h"
#include "proto/report/inspection_report.h"
#include "proto/rpc/image_message.h"
#include "proto/scan/cloud_file.h"

namespace stria {
namespace {

// Time stamps are compared as text, so anything else would silently match all results or none.
std::string StampOf(const Params& params, const char* name) {
  constexpr std::string_view kShape = "0000-00-00T00:00:00";
  std::string stamp = params.Text(name).value_or("");
  std::string shape = stamp.substr(0, kShape.size());
  std::ranges::replace_if(
      shape, [](char letter) { return letter >= '0' && letter <= '9'; }, '0');
  if (!kShape.starts_with(shape)) {
    throw BadParams("'{}' must be a UTC time stamp or its beginning, such as 2027-01-04T14", name);
  }
  return stamp;
}

// Builds an answer off the station's thread. `runner` is a pool of workers or the archive.
template <typename Runner, typename Build>
void AnswerFrom(Runner& runner, const Reply& reply, Build build) {
  constexpr std::size_t kMaxWaitingAnswers = 256;
  if (runner.waiting() >= kMaxWaitingAnswers) {
    throw Refused(Refusal::kBusy, fmt::format("{} calls are already waiting for their answers", kMaxWaitingAnswers));
  }
  const auto answer = std::make_shared<Json>();
  runner.Run(
      [answer, build = std::move(build)](auto&... store) { *answer = build(store...); },
      [answer, reply](const std::string& error) { error.empty() ? reply(std::move(*answer)) : reply.Fail(error); });
}

std::vector<std::string> CameraNames(const Rig& rig) {
  std::vector<std::string> names;
  for (const RigCamera& camera : rig.cameras) names.push_back(camera.name);
  return names;
}

ScanResultPtr LastScan(const Station& station, const Params& params) {
  const ScanResultPtr& result = station.control.last_scan();
  if (!result) throw Error("nothing has been scanned yet");
  if (params.Integer("scan").value_or(result->number) != result->number)
    throw Error("a later scan has replaced that one");
  return result;
}

void AddScanDataMethods(Station& station) {
  Hub& hub = station.hub;
  hub.AddMethod("snapshot", Role::kOperator, [&](const Params&, const Caller&, const Reply& reply) {
    CapturedSet set;
    std::vector<std::string> names;
    set.info.laser = station.laser.state() == LaserState::kOn;
    for (const CameraStatus& camera : station.cameras.all()) {
      names.push_back(camera.name);
      set.frames.push_back(camera.latest);
    }
    AnswerFrom(station.workers, reply, [set, names] { return FramesMessage(set.View(), names); });
  });
  hub.AddMethod("cloud", Role::kOperator, [&](const Params& params, const Caller&, const Reply& reply) {
    params.Allow({"scan", "format"});
    const std::string format = params.Text("format").value_or("ply");
    if (format != "ply" && format != "xyz" && format != "csv") throw BadParams("'format' must be ply, xyz or csv");
    AnswerFrom(station.errands, reply, [result = LastScan(station, params), format] {
      return Json{{"scan", result->number},
                  {"data", ToBase64(CloudBytes(result->scan, "." + format, result->deviations_mm))}};
    });
  });
  hub.AddMethod("report", Role::kOperator, [&](const Params& params, const Caller&, const Reply& reply) {
    params.Allow({"scan", "format"});
    const ScanResultPtr result = LastScan(station, params);
    if (!result->recipe) throw Error("the last scan was not inspected, so it has no report");
    AnswerFrom(station.errands, reply, [result, format = params.Text("format", 8).value_or("html")] {
      const std::string report = InspectionReport(result->message, "." + format, &result->scan, result->deviations_mm);
      return Json{{"scan", result->number}, {"data", ToBase64(report)}};
    });
  });
  hub.AddMethod("recording", Role::kOperator, [&](const Params& params, const Caller&, const Reply& reply) {
    params.Allow({"scan", "index"});
    const ScanResultPtr result = LastScan(station, params);
    const auto film = result->film.lock();
    if (!film || film->empty()) {
      throw Error("the scan's frames were not kept; sweep with keep_frames, and within keep.scan_memory_mb");
    }
    const auto index = params.Integer("index", 0, static_cast<double>(film->size() - 1));
    if (!index) {
      return reply({{"scan", result->number},
                    {"sets", film->size()},
                    {"cameras", CameraNames(result->rig->rig)},
                    {"rig", result->rig->text},
                    {"recipe", result->recipe ? Json(result->recipe->text) : Json()}});
    }
    AnswerFrom(station.errands, reply,
               [result, film, index] { return FramesMessage((*film)[*index].View(), CameraNames(result->rig->rig)); });
  });
}

void AddStoreMethods(Station& station) {
  constexpr int kMostRows = 1000;
  Hub& hub = station.hub;
  hub.AddMethod("results", Role::kOperator, [&](const Params& params, const Caller&, const Reply& reply) {
    params.Allow({"after_id", "id", "recipe", "part", "verdict", "since", "until", "limit", "newest", "brief"});
    const ResultFilter filter{params.Integer("after_id").value_or(0),
                              params.Integer("id"),
                              params.Text("recipe").value_or(""),
                              params.Text("part").value_or(""),
                              params.Text("verdict").value_or(""),
                              StampOf(params, "since"),
                              StampOf(params, "until"),
                              static_cast<int>(params.Integer("limit", 1, kMostRows).value_or(100)),
                              params.Flag("newest"),
                              params.Flag("brief")};
    AnswerFrom(station.errands, reply, [filter, folder = station.config.state] {
      return Json(Store(folder, Store::kReadOnly).Results(filter));
    });
  });
  hub.AddMethod("documents", Role::kViewer, [&](const Params& params, const Caller&, const Reply& reply) {
    params.Allow({"id"});
    AnswerFrom(station.archive, reply, [id = Need(params.Integer("id"), "id")](Store& store) {
      Json texts = store.DocumentsOf(id);
      if (texts.is_null()) throw Error("there is no inspection {}", id);
      return texts;
    });
  });
  hub.AddMethod("changes", Role::kViewer, [&](const Params& params, const Caller&, const Reply& reply) {
    params.Allow({"limit"});
    AnswerFrom(station.archive, reply, [limit = params.Integer("limit", 1, kMostRows).value_or(100)](Store& store) {
      return Json(store.Changes(static_cast<int>(limit)));
    });
  });
}

Json RecipeMessage(const Library& library, const LoadedRecipe& loaded) {
  Json measurements = Json::array();
  for (const MeasurementSpec& spec : loaded.recipe.measurements) {
    measurements.push_back({{"name", spec.name}, {"slot", spec.slot}});
  }
  return {{"type", "recipe"},
          {"name", loaded.recipe.name},
          {"number", loaded.recipe.number},
          {"revision", loaded.revision},
          {"active", library.active().get() == &loaded},
          {"measurements", measurements},
          {"text", loaded.text}};
}

Json RecipeList(const Library& library) {
  Json list = Json::array();
  for (const auto& loaded : library.recipes()) list.push_back(RecipeMessage(library, *loaded));
  return list;
}

void AddLibraryMethods(Station& station) {
  Hub& hub = station.hub;
  Library& library = station.library;
  hub.AddMethod("recipes", Role::kViewer,
                [&](const Params&, const Caller&, const Reply& reply) { reply(RecipeList(library)); });
  hub.AddMethod("use_recipe", Role::kOperator, [&](const Params& params, const Caller& caller, const Reply& reply) {
    params.Allow({"name"});
    library.Activate(Need(params.Text("name"), "name"), caller.name);
    reply(RecipeMessage(library, *library.active()));
  });
  hub.AddMethod("save_recipe", Role::kEngineer, [&](const Params& params, const Caller& caller, const Reply& reply) {
    params.Allow({"text"});
    reply(RecipeMessage(library, *library.SaveRecipe(Need(params.Text("text", 1 << 20), "text"), caller.name)));
  });
  hub.AddMethod("reload", Role::kEngineer, [&](const Params&, const Caller& caller, const Reply& reply) {
    library.Reload(caller.name);
    reply(RecipeList(library));
  });
  hub.AddMethod("rig", Role::kViewer, [&](const Params&, const Caller&, const Reply& reply) {
    reply({{"text", library.rig() ? Json(library.rig()->text) : Json()}});
  });
  hub.AddMethod("save_rig", Role::kEngineer, [&](const Params& params, const Caller& caller, const Reply& reply) {
    params.Allow({"text"});
    library.SaveRig(Need(params.Text("text", 1 << 20), "text"), caller.name);
    reply(station.control.Status());
  });
}

}  // namespace

void AddDataMethods(Station& station) {
  AddScanDataMethods(station);
  AddStoreMethods(station);
  AddLibraryMethods(station);
}

}  // namespace stria
