#include "tests/daemon/reporting/support.h"

namespace stria {
namespace {

Json WidthOf(const Json& value) {
  return {{"width",
           {{"value", value},
            {"uncertainty", value.is_null() ? Json() : Json(0.02)},
            {"unit", "mm"},
            {"verdict", "pass"},
            {"nominal", 49.5},
            {"lower", 49.0},
            {"upper", 50.0}}}};
}

TEST(Results, FilterPageAndExport) {
  RunningStation station({}, false);
  for (int i = 0; i < 230; ++i)
    StoreInspection(station / "", {{"time", "2020-03-01T10:00:00.000Z"}, {"measurements", WidthOf(49.6)}});
  StoreInspection(station / "", {{"time", "2020-03-02T23:30:00.000Z"},
                                 {"part", "=cmd(),\"x\"\x1b"},
                                 {"verdict", "invalid"},
                                 {"measurements", WidthOf(nullptr)}});
  station.Start();
  QuickInspection(station, "newest");
  const auto count = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"results", "--json"});
    return JsonLines(station.Stria(arguments).out).size();
  };
  EXPECT_EQ(count({}), 232U);
  EXPECT_EQ(count({"--verdict", "invalid"}), 2U);
  EXPECT_EQ(count({"--since", "8h"}), 1U);
  EXPECT_EQ(count({"--last", "3", "--until", "2020-03-02T23:30:00.000Z"}), 3U);
  ::setenv("TZ", "CET-1", 1);
  EXPECT_EQ(count({"--since", "2020-03-03", "--until", "2020-03-03 00:31"}), 1U) << "dates are local";
  ::unsetenv("TZ");

  const std::string table = station.Stria({"results"}).out;
  EXPECT_THAT(table, testing::AllOf(HasSubstr("width (mm)"), HasSubstr("49.600"), HasSubstr("These are the newest"),
                                    testing::Not(HasSubstr("\x1b"))));
  EXPECT_THAT(station.Stria({"results", "232", "--documents", station / "used"}).out, HasSubstr("height"));
  EXPECT_EQ(ReadFile(station / "used/recipe.yaml"), ReadFile(station / "recipes/block.yaml"));
  const std::string csv = station.Stria({"results", "--csv", "--last", "3"}).out;
  EXPECT_THAT(csv, HasSubstr("master,width (mm),width uncertainty,width verdict,height (mm),"));
  EXPECT_THAT(csv, HasSubstr("230,2020-03-01T10:00:00.000Z,,,block,1,pass,,,,49.6,0.02,pass,,,"));
  EXPECT_THAT(csv, HasSubstr(",\"'=cmd(),\"\"x\"\""));

  EXPECT_THAT(station.Stria({"results", "--since", "2020-02-30"}).err, HasSubstr("give 2027-01-04"));
  EXPECT_THAT(station.Stria({"results", "--since", "04/01/2027"}).err, HasSubstr("give 2027-01-04"));
  EXPECT_THAT(station.Stria({"results", "--verdict", "scarp"}).err, HasSubstr("did you mean 'scrap'"));
  EXPECT_THAT(station.Stria({"results", "999"}).err, HasSubstr("there is no inspection 999"));
}

TEST(Results, YieldAndCapability) {
  RunningStation station({}, false);
  for (const double width : {49.6, 49.7, 49.6, 49.9}) {
    Json measurements = WidthOf(width);
    measurements["flat"] = {
        {"value", width - 49.5}, {"unit", "mm"}, {"tool", "flatness"}, {"lower", 0.0}, {"upper", 1.0}};
    StoreInspection(station / "", {{"measurements", measurements}});
  }
  StoreInspection(station / "", {{"verdict", "invalid"}, {"measurements", WidthOf(nullptr)}});
  StoreInspection(station / "", {{"master", true}, {"measurements", WidthOf(10.0)}});
  StoreInspection(station / "", {{"verdict", "scrap"}, {"measurements", WidthOf(51.0)}}, "another revision");
  station.Start();
  const std::vector<Json> groups = JsonLines(station.Stria({"results", "--stats", "--json"}).out);
  ASSERT_EQ(groups.size(), 2U);
  EXPECT_EQ(groups[0]["yield_percent"], 80.0);
  // The mean is 49.7, the mean moving range 0.5 / 3, and the standard deviation the root of 0.02.
  const Json& figures = groups[0]["measurements"];
  EXPECT_EQ(figures["width"]["count"], 4);
  EXPECT_EQ(figures["width"]["cpk"], 0.68);
  EXPECT_EQ(figures["width"]["ppk"], 0.71);
  EXPECT_EQ(figures["flat"]["ppk"], 1.89) << "zero is no limit";
  EXPECT_EQ(groups[1]["measurements"]["width"]["cpk"], nullptr);
  EXPECT_THAT(station.Stria({"results", "--stats"}).out, HasSubstr("block, revision 1: yield 80% of 5 parts"));
  EXPECT_THAT(station.Stria({"results", "--stats", "--csv"}).out,
              HasSubstr("block,1,5,4,0,0,1,80,width,mm,4,49,50,49.6,49.7,49.9,0.141421,0.68,0.71"));
}

}  // namespace
}  // namespace stria
