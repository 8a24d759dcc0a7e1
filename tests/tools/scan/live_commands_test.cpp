#include <gmock/gmock.h>

#include "proto/base/files.h"
#include "proto/base/json_text.h"
#include "proto/scan/mesh_file.h"
#include "tests/daemon/station/running_station.h"
#include "tools/bench/scan/simulated_scan.h"

namespace stria {
namespace {

using testing::HasSubstr;

const RunningStation::Section kFewLines = {"sweep", "{from_us: 1650, to_us: 1740, step_us: 22}"};

TEST(StudyCommand, LogsEachLiveReadingAndStopsAtOneThatIsNotMeasured) {
  const RunningStation station({kFewLines});
  const std::string log = station / "rr.jsonl";
  const Finished taken = station.Stria({"study", log, "--repeat", "2", "--part", "7", "--operator", "B"});
  ASSERT_EQ(taken.status, 0) << taken.err;
  station.Call("simulate", {{"part", "none"}});
  EXPECT_THAT(station.Stria({"study", log, "--repeat", "2"}).err, HasSubstr("reading 1 has no height"));

  int count = 0;
  ReadJsonLines(log, kMaxTextFileBytes, [&](Json& reading) {
    EXPECT_EQ(reading["id"], ++count);
    EXPECT_EQ(reading["part"], "7");
    EXPECT_EQ(reading["operator"], "B");
    EXPECT_NEAR(reading["measurements"]["height"]["value"], kBlockHeightMm, 0.05);
  });
  EXPECT_EQ(count, 2);
  EXPECT_THAT(RunStria({"study", log}).err, HasSubstr("needs at least 10 readings, and has 2"));
}

TEST(WrongPart, IsInvalidAndTheStationNamesItsRecipeWithoutSwitching) {
  RunningStation station({{"recipe", "low"}, {"sweep", "{from_us: 1605, to_us: 1785, step_us: 15}"}}, false);
  for (const auto& [name, height_mm] :
       {std::pair<std::string, double>("low", 8.0), {"right", kBlockHeightMm}, {"tall", 35.0}}) {
    WriteFile(station / ("recipes/" + name + ".stl"),
              MeshBytes(BoxMesh({kBlockWidthMm, kBlockLengthMm, height_mm}), ".stl"));
    WriteFile(station / ("recipes/" + name + ".yaml"),
              "format: stria-recipe/1\nmeasurements: {shape: {deviation: reference, tolerance: 1}}\nreference: " +
                  name + ".stl");
  }
  station.Start();
  Json inspection = station.Call("sweep");
  EXPECT_EQ(inspection["verdict"], "invalid");
  EXPECT_EQ(inspection["looks_like"], "right") << inspection;
  EXPECT_EQ(station.Call("status")["recipe"], "low");
}

}  // namespace
}  // namespace stria
