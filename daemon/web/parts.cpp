#include "daemon/web/parts.h"

#include "core/mesh/mesh.h"
#include "daemon/runtime/log.h"
#include "daemon/web/history.h"
#include "proto/report/inspection_report.h"
#include "proto/scan/cloud_file.h"
#include "proto/scan/colour_map.h"
#include "proto/scan/mesh_file.h"
#include "proto/scan/recipe_file.h"
#include "proto/scan/scan_messages.h"

namespace stria {
namespace {

// Its arrays are the points, their deviations, the triangles between them, and the points on the part's edges.
std::string PartPacket(const ScanResult& part) {
  // More points than this look like a surface as they are.
  constexpr std::size_t kMostMeshedPoints = 250'000;
  std::vector<Eigen::Vector3f> points_mm;
  std::vector<Eigen::Vector3f> edges_mm;
  for (const Profile& profile : part.scan.profiles) {
    for (const ScanPoint& point : profile.points) points_mm.push_back(point.position_mm);
    for (const Inflection& inflection : profile.inflections) {
      if (inflection.on_edge) edges_mm.emplace_back(inflection.position_mm.cast<float>());
    }
  }
  const Mesh mesh = points_mm.size() <= kMostMeshedPoints ? MeshOfScan(part.scan) : Mesh();
  const Json head = {{"message", part.message},
                     {"scan", part.number > 0 ? Json(part.number) : Json()},
                     {"deviation_range_mm", ColourRange(part.deviations_mm)}};
  return Packet(head,
                std::array{BytesOf(points_mm), BytesOf(part.deviations_mm), BytesOf(mesh.faces), BytesOf(edges_mm)});
}

void RequireCloud(const ScanResult& part) {
  if (part.scan.profiles.empty()) throw Error("that scan has no cloud: it was spoilt, or is no longer kept");
}

std::string PartFile(const ScanResult& part, const std::string& name) {
  const std::string extension = std::filesystem::path(name).extension();
  if (name.starts_with("report.")) {
    if (!part.message.contains("verdict")) throw Error("that scan was not inspected, so it has no report");
    return InspectionReport(part.message, extension, part.scan.profiles.empty() ? nullptr : &part.scan,
                            part.deviations_mm);
  }
  RequireCloud(part);
  if (name.starts_with("cloud.")) return CloudBytes(part.scan, extension, part.deviations_mm);
  if (name.starts_with("mesh.")) return MeshBytes(MeshOfScan(part.scan), extension);
  throw Error("'name' must be such as cloud.ply, mesh.stl or report.html");
}

}  // namespace

Parts::Parts(Station& station, double clouds_mb, Resources& resources)
    : station_(station), shelf_(station.config.state / "clouds", clouds_mb), thread_(station.loop, "console parts") {
  if (clouds_mb > 0.0)
    scanned_ = station.control.scanned.Connect([this](const ScanResultPtr& result) { Keep(result); });
  resources["part"].serve = [this](const Params& params, Deliver deliver) {
    params.Allow({"id", "scan"});
    Serve(params, std::move(deliver), PartPacket);
  };
  resources["file"].serve = [this](const Params& params, Deliver deliver) {
    params.Allow({"id", "scan", "name"});
    Serve(params, std::move(deliver),
          [name = Need(params.Text("name"), "name")](const ScanResult& part) { return PartFile(part, name); });
  };
  // For engineers, since a recipe may name a file for the daemon to read.
  resources["try"].needs = Role::kEngineer;
  resources["try"].serve = [this](const Params& params, Deliver deliver) {
    params.Allow({"id", "scan", "text"});
    Serve(params, std::move(deliver),
          [text = Need(params.Text("text", 1 << 20), "text"), file = station_.config.recipes / "draft.yaml",
           rig = station_.library.rig()](const ScanResult& part) {
            const Recipe recipe = ParseRecipe(text, file);
            RequireCloud(part);
            if (!rig) throw Error("the station is not calibrated");
            return JsonLine(InspectionMessage(Inspect(recipe, part.scan, (part.rig ? part.rig : rig)->rig)));
          });
  };
  resources["history"].serve = [this](const Params& params, Deliver deliver) {
    params.Allow({"recipe", "part", "limit", "figures"});
    const HistoryQuery query{params.Text("recipe").value_or(""), params.Text("part").value_or(""),
                             params.Integer("limit", 1, 5000).value_or(200)};
    thread_.Make(
        [query, with_figures = params.Flag("figures"), state = station_.config.state] {
          Json inspections = ReadHistory(state, query);
          if (!with_figures) return JsonLine(inspections);
          return JsonLine({{"figures", ChartFigures(inspections)}, {"inspections", std::move(inspections)}});
        },
        std::move(deliver));
  };
}

void Parts::Keep(const ScanResultPtr& result) {
  constexpr int kMostUnsaved = 4;
  if (!result->recipe || result->message["id"].is_null() || result->scan.profiles.empty()) return;
  const std::int64_t id = result->message["id"];
  const auto report = [this, id](const std::string& problem) {
    if (!std::exchange(complained_, !problem.empty()) && complained_) {
      LogWarning(fmt::format("clouds are not being kept, from inspection {} on: {}", id, problem));
    }
  };
  if (unsaved_ == kMostUnsaved) return report("parts come faster than their clouds are written");
  ++unsaved_;
  thread_.Make(
      [this, id, result] {
        shelf_.Keep(id, result->scan, result->deviations_mm);
        return std::string();
      },
      [this, report](const auto&, const std::string& error) {
        --unsaved_;
        report(error);
      });
}

void Parts::Serve(const Params& params, Deliver deliver, std::function<std::string(const ScanResult&)> make) {
  const auto id = params.Integer("id");
  ScanResultPtr last = station_.control.last_scan();
  if (const auto number = params.Integer("scan"); number && (!last || last->number != number)) {
    throw Error("a later scan has replaced that one");
  }
  if (id && last && last->message.value("id", Json()) != *id) last = nullptr;
  thread_.Make([this, id, last, make = std::move(make)] { return make(*(last ? last : Recall(id))); },
               std::move(deliver));
}

ScanResultPtr Parts::Recall(std::optional<std::int64_t> id) {
  if (!id) id = shelf_.Newest();
  if (!id) throw Error("nothing has been scanned yet");
  const auto part = std::make_shared<ScanResult>();
  part->message = ReadStoredInspection(station_.config.state, *id);
  shelf_.Read(*id, part->scan, part->deviations_mm);
  return part;
}

}  // namespace stria
