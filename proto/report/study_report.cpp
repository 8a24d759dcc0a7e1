#include "proto/report/study_report.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/quality/gauge_study.h"
#include "proto/base/text.h"
#include "proto/report/html.h"

namespace stria {
namespace {

constexpr double kLeastCapability = 1.33;
constexpr double kMostGaugePercent = 10.0;  // Of the tolerance.

std::string LabelOf(const Json& inspection, const char* key) {
  const Json label = inspection.value(key, Json());
  return label.is_string() ? label.get<std::string>() : label.is_null() ? "" : label.dump();
}

std::vector<GaugeReading> ReadingsOf(const std::vector<Json>& inspections, const std::string& name) {
  std::vector<GaugeReading> readings;
  for (const Json& inspection : inspections) {
    const Json result = inspection.at("measurements").value(name, Json::object());
    if (!result.value("value", Json()).is_number()) {
      throw Error("reading {} has no value: {}", readings.size() + 1,
                  result.value("reason", "it is of another recipe"));
    }
    readings.push_back({LabelOf(inspection, "part"), LabelOf(inspection, "operator"), result.at("value")});
  }
  return readings;
}

Json RepeatsJson(const std::vector<GaugeReading>& readings, double tolerance, std::optional<double> true_value) {
  std::vector<double> values;
  for (const GaugeReading& reading : readings) values.push_back(reading.value);
  const Repeatability study = StudyRepeats(values, tolerance, true_value);
  return {{"mean", Rounded(study.mean)},
          {"deviation", Rounded(study.deviation)},
          {"bias", study.bias ? Json(Rounded(*study.bias)) : Json()},
          {"cg", Rounded(study.cg, 3)},
          {"cgk", study.cgk ? Json(Rounded(*study.cgk, 3)) : Json()},
          {"capable", study.cgk.value_or(study.cg) >= kLeastCapability}};
}

Json GaugeJson(const std::vector<GaugeReading>& readings, double tolerance) {
  const GaugeRr study = StudyGauge(readings);
  const double percent = 600.0 * study.gauge / tolerance;
  return {{"repeatability", Rounded(study.repeatability)},
          {"reproducibility", Rounded(study.reproducibility)},
          {"grr", Rounded(study.gauge)},
          {"parts", Rounded(study.parts)},
          {"percent_of_tolerance", Rounded(percent, 2)},
          {"percent_of_variation", Rounded(100.0 * study.gauge / study.total, 2)},
          {"distinct_categories", study.distinct_categories},
          {"capable", percent <= kMostGaugePercent}};
}

std::vector<std::vector<std::string>> StudyRows(const Json& study) {
  struct Column {
    const char* heading;
    const char* key;
    int decimals;
  };
  const std::vector<Column> columns = study.at("kind") == "type1"
                                          ? std::vector<Column>{{"Mean", "mean", 4},
                                                                {"Std dev", "deviation", 4},
                                                                {"Bias", "bias", 4},
                                                                {"Cg", "cg", 2},
                                                                {"Cgk", "cgk", 2}}
                                          : std::vector<Column>{{"EV", "repeatability", 4},
                                                                {"AV", "reproducibility", 4},
                                                                {"GRR", "grr", 4},
                                                                {"PV", "parts", 4},
                                                                {"% tolerance", "percent_of_tolerance", 1},
                                                                {"% variation", "percent_of_variation", 1},
                                                                {"ndc", "distinct_categories", 0}};
  std::vector<std::vector<std::string>> rows = {{"Measurement", "Unit"}};
  for (const Column& column : columns) rows[0].emplace_back(column.heading);
  rows[0].emplace_back("Capable");
  for (const auto& item : study.at("measurements").items()) {
    rows.push_back({item.key(), item.value().value("unit", "")});
    for (const Column& column : columns) {
      const Json& number = item.value().at(column.key);
      rows.back().push_back(number.is_null() ? "-" : fmt::format("{:.{}f}", number.get<double>(), column.decimals));
    }
    rows.back().emplace_back(item.value().at("capable") == true ? "yes" : "NO");
  }
  return rows;
}

std::string StudySummary(const Json& study) {
  const bool type1 = study.at("kind") == "type1";
  return fmt::format("{} of {} readings: {}", type1 ? "Type 1 study" : "Gauge R&R", study.at("readings").dump(),
                     study.at("capable") == true ? "capable" : "NOT capable");
}

}  // namespace

Json StudiedPart(const Json& inspection) {
  const auto need = [](const Json& object, const char* key, bool (Json::*is_right)() const, std::string_view kind) {
    if (!object.contains(key) || !(object[key].*is_right)()) throw Error("an inspection needs '{}' as {}", key, kind);
    return std::cref(object[key]);
  };
  Json part = {{"recipe", need(inspection, "recipe", &Json::is_string, "text").get()},
               {"part", LabelOf(inspection, "part")},
               {"operator", LabelOf(inspection, "operator")},
               {"measurements", Json::object()}};
  for (const auto& item : need(inspection, "measurements", &Json::is_object, "an object").get().items()) {
    const Json& given = item.value();
    const double lower = need(given, "lower", &Json::is_number, "a number").get();
    const double upper = need(given, "upper", &Json::is_number, "a number").get();
    if (lower >= upper) throw Error("{}: 'lower' must be less than 'upper'", Printable(item.key()));
    const bool measured = !given.value("value", Json()).is_null();
    part["measurements"][item.key()] = {
        {"value", measured ? need(given, "value", &Json::is_number, "a number").get() : Json()},
        {"reason", given.value("reason", "it was not measured")},
        {"unit", need(given, "unit", &Json::is_string, "text").get()},
        {"lower", lower},
        {"upper", upper}};
  }
  return part;
}

Json StudyMessage(const std::vector<Json>& inspections, const std::map<std::string, double>& true_values) {
  if (inspections.empty() || inspections[0].at("measurements").empty())
    throw Error("there are no measurements to study");
  const Json& first = inspections[0].at("measurements");
  std::set<std::string> parts;
  for (const Json& inspection : inspections) {
    if (inspection.at("recipe") != inspections[0].at("recipe")) throw Error("the readings are of more than one recipe");
    parts.insert(LabelOf(inspection, "part"));
  }
  for (const auto& [name, value] : true_values) {
    if (!first.contains(name)) throw Error("the recipe has no measurement '{}'", name);
    if (parts.size() > 1) throw Error("a true value is that of one part, but the readings are of {}", parts.size());
  }
  Json study = {{"type", "study"},
                {"kind", parts.size() == 1 ? "type1" : "grr"},
                {"recipe", inspections[0].at("recipe")},
                {"readings", inspections.size()},
                {"capable", true}};
  for (const auto& item : first.items()) {
    const double tolerance = item.value().at("upper").get<double>() - item.value().at("lower").get<double>();
    const auto known = true_values.find(item.key());
    // A form that noise hides reads 0 each time, and has no spread to study.
    const auto reads_zero = [&](const Json& inspection) {
      return inspection.at("measurements").value(item.key(), Json::object()).value("value", Json()) == 0.0;
    };
    if (std::ranges::all_of(inspections, reads_zero)) continue;
    try {
      const std::vector<GaugeReading> readings = ReadingsOf(inspections, item.key());
      Json result = parts.size() > 1
                        ? GaugeJson(readings, tolerance)
                        : RepeatsJson(readings, tolerance,
                                      known == true_values.end() ? std::nullopt : std::optional(known->second));
      result["unit"] = item.value().at("unit");
      if (result["capable"] == false) study["capable"] = false;
      study["measurements"][item.key()] = result;
    } catch (const Error& error) {
      throw Error("{}: {}", Printable(item.key()), Printable(error.what()));
    }
  }
  if (!study.contains("measurements")) throw Error("every reading is 0, so there is nothing to study");
  return study;
}

std::string StudyText(const Json& study) { return StudySummary(study) + "\n\n" + TextTable(StudyRows(study)); }

std::string StudyHtml(const Json& study, const std::vector<Json>& inspections) {
  const bool type1 = study.at("kind") == "type1";
  HtmlPage page("Gauge study: " + study.value("recipe", ""));
  page.AddBanner(study.at("capable") == true ? "pass" : "scrap", StudySummary(study));
  page.AddTable(StudyRows(study));
  page.AddParagraph(
      type1 ? "Capable means that Cgk, or Cg where no true value is given, is at least 1.33."
            : "EV, AV, GRR and PV are standard deviations. Capable means that 6 GRR is at most 10% of the tolerance.");
  for (const auto& item : study.at("measurements").items()) {
    Plot plot{type1 ? "reading" : "part, in order of first reading; a colour for each operator",
              item.value().at("unit"),
              {},
              {}};
    std::map<std::string, std::size_t> appraisers;
    std::map<std::string, std::size_t> parts;
    std::size_t count = 0;
    for (const GaugeReading& reading : ReadingsOf(inspections, item.key())) {
      const std::size_t series = appraisers.try_emplace(reading.appraiser, appraisers.size()).first->second;
      plot.series.resize(appraisers.size());
      plot.series[series].emplace_back(
          type1 ? ++count : parts.try_emplace(reading.part, parts.size() + 1).first->second, reading.value);
    }
    if (type1) {
      const Json& limits = inspections[0].at("measurements").at(item.key());
      const double tenth = 0.1 * (limits.at("upper").get<double>() - limits.at("lower").get<double>());
      const Json& bias = item.value().at("bias");
      const double middle = item.value().at("mean").get<double>() - (bias.is_null() ? 0.0 : bias.get<double>());
      plot.levels = {{"+10% of tolerance", middle + tenth},
                     {bias.is_null() ? "mean" : "true value", middle},
                     {"-10% of tolerance", middle - tenth}};
    }
    page.AddHeading(item.key());
    page.AddPlot(plot);
  }
  return page.Text();
}

}  // namespace stria
