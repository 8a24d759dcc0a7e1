#include <fmt/format.h>

#include "core/base/error.h"
#include "core/quality/acceptance.h"
#include "proto/base/files.h"
#include "proto/base/json.h"
#include "proto/base/text.h"
#include "proto/report/html.h"
#include "proto/report/top_view.h"
#include "tools/cli/command.h"
#include "tools/cli/scan/scan_recording.h"

namespace stria {
namespace {

enum class Artefact { kSphere, kBallBar, kFlat };

struct VerifyArguments {
  std::vector<std::string> sources;
  std::string rig;
  std::string report;
  double diameter_mm = 0.0;
  double length_mm = 0.0;
  double limit_mm = 0.0;
  std::optional<double> form_limit_mm;
};

struct Quantity {
  std::string name;
  double error_mm;
  std::optional<double> limit_mm;
};

std::vector<Quantity> Probe(Artefact artefact, const Scan& scan, const VerifyArguments& arguments) {
  if (!scan.problem.empty()) throw Error("{}", scan.problem);
  if (artefact == Artefact::kFlat) return {{"flatness error", ProbeFlat(scan).form_mm, arguments.limit_mm}};
  const auto spheres = ProbeSpheres(scan, artefact == Artefact::kBallBar ? 2 : 1, arguments.diameter_mm);
  if (artefact == Artefact::kBallBar) {
    return {{"sphere-spacing error", (spheres[0].centre_mm - spheres[1].centre_mm).norm() - arguments.length_mm,
             arguments.limit_mm}};
  }
  return {{"probing error, size", spheres[0].diameter_mm - arguments.diameter_mm, arguments.limit_mm},
          {"probing error, form", spheres[0].form_mm, arguments.form_limit_mm}};
}

int RunVerify(Artefact artefact, const VerifyArguments& arguments, bool json) {
  const auto require_length = [](const char* option, double mm) {
    if (!(mm > 0.0 && std::isfinite(mm))) throw Error("{} must be a length of more than 0", option);
  };
  require_length("--limit", arguments.limit_mm);
  if (arguments.form_limit_mm) require_length("--form-limit", *arguments.form_limit_mm);
  if (artefact != Artefact::kFlat) require_length("--diameter", arguments.diameter_mm);
  if (artefact == Artefact::kBallBar) require_length("--length", arguments.length_mm);
  std::vector<std::vector<std::string>> rows = {{"Scan", "Quantity", "Error (mm)", "Limit (mm)", "Verdict"}};
  Json results = Json::array();
  std::vector<Image> pictures;
  bool passed = true;
  for (const std::string& source : arguments.sources) {
    const Scan scan = ScanOf(source, RigFor(source, arguments.rig));
    std::vector<Quantity> quantities;
    try {
      quantities = Probe(artefact, scan, arguments);
    } catch (const Error& error) {
      throw Error("{}: {}", source, error.what());
    }
    for (const auto& [name, error_mm, limit_mm] : quantities) {
      const bool within = !limit_mm || std::abs(error_mm) <= *limit_mm;
      passed = passed && within;
      rows.push_back({source, name, fmt::format("{:.4f}", error_mm), limit_mm ? fmt::format("{:.4f}", *limit_mm) : "-",
                      !limit_mm ? "-"
                      : within  ? "pass"
                                : "fail"});
      results.push_back({{"scan", source},
                         {"quantity", name},
                         {"error", Rounded(error_mm)},
                         {"limit", limit_mm ? Json(*limit_mm) : Json()}});
    }
    if (!arguments.report.empty()) pictures.push_back(DrawTopView(scan));
  }
  const std::string summary = passed ? "The station is within its limits" : "The station is NOT within its limits";
  if (!arguments.report.empty()) {
    HtmlPage page("Verification in the manner of VDI/VDE 2634-2");
    page.AddBanner(passed ? "pass" : "scrap", summary);
    page.AddTable(rows);
    for (std::size_t i = 0; i < pictures.size(); ++i) {
      page.AddHeading(arguments.sources[i]);
      page.AddPicture(pictures[i].view(), "The scan from above");
    }
    WriteFile(arguments.report, page.Text());
  }
  fmt::print("{}\n", json ? JsonLine({{"type", "verification"}, {"passed", passed}, {"results", results}})
                          : TextTable(rows) + '\n' + summary);
  return passed ? kExitDone : kExitNotPassed;
}

const CommandGroup kVerifyCommands(33, [](Command stria) {
  const auto arguments = std::make_shared<VerifyArguments>();
  Command verify = stria.Sub("verify", "Check the station on a certified artefact, in the manner of VDI/VDE 2634-2");
  const auto add = [&](const std::string& name, const std::string& summary, Artefact artefact) {
    Command command = verify.Sub(name, summary);
    command
        .Required("SCAN", &arguments->sources, "A recording or a .ply cloud for each place that the artefact was put")
        .Required("--limit", &arguments->limit_mm, "The greatest error allowed, in mm")
        .Option("--rig", &arguments->rig, "The rig, if not each recording's own")
        .Option("--report", &arguments->report, "Write an .html report")
        .Run([arguments, artefact](const GlobalOptions& global) {
          return RunVerify(artefact, *arguments, global.json);
        });
    return command;
  };
  add("sphere", "Probing error, in size and in form", Artefact::kSphere)
      .Required("--diameter", &arguments->diameter_mm, "Certified, in mm")
      .Option("--form-limit", &arguments->form_limit_mm, "The greatest range of the points about the sphere, in mm")
      .Example("stria verify sphere place-*.ply --diameter 19.9987 --limit 0.08");
  add("ballbar", "Sphere-spacing error", Artefact::kBallBar)
      .Required("--diameter", &arguments->diameter_mm, "Of the balls, roughly, in mm")
      .Required("--length", &arguments->length_mm, "Certified, between their centres, in mm")
      .Example("stria verify ballbar bar-*.ply --diameter 16 --length 40.0021 --limit 0.03");
  add("flat", "Flatness measurement error", Artefact::kFlat).Example("stria verify flat flat.ply --limit 0.2");
});

}  // namespace
}  // namespace stria
