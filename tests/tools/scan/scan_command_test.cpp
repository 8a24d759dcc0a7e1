#include <gmock/gmock.h>

#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>

#include "proto/base/files.h"
#include "proto/base/json.h"
#include "proto/scan/mesh_file.h"
#include "tests/support/support.h"
#include "tools/bench/scan/simulated_scan.h"

namespace stria {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

Json LastMessage(const Finished& run) {
  return Json::parse(run.out.substr(run.out.rfind('\n', run.out.size() - 2) + 1));
}

class ScanCommand : public testing::Test {
 protected:
  void Record(const Shoot& shoot = {.lines = 12}) {
    RecordShoot(shoot, recording_);
    WriteFile(recipe_, BlockRecipeText());
  }
  Finished Run(std::vector<std::string> more = {}) {
    more.insert(more.begin(), {"scan", recording_, "--recipe", recipe_});
    return RunStria(more);
  }
  void ExpectRefusal(const std::string& cause) {
    const Finished run = Run();
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr(cause));
  }

  ScratchFolder scratch_;
  fs::path recording_ = scratch_ / "part";
  fs::path recipe_ = scratch_ / "block.yaml";
};

TEST_F(ScanCommand, GivesTheSameNumbersAtAnyThreadCountAndWritesEveryFile) {
  Record();
  WriteFile(scratch_ / "block.stl", MeshBytes(BoxMesh({kBlockWidthMm, kBlockLengthMm, kBlockHeightMm}), ".stl"));
  WriteFile(recipe_, BlockRecipeText("  <b>: {deviation: reference, tolerance: 0.2}\nreference: block.stl\n"));
  const Finished one = Run({"--json", "--threads", "1"});
  EXPECT_EQ(one.status, 0) << one.err << one.out;
  EXPECT_EQ(one.out, Run({"--json", "--threads", "3", "--cloud", scratch_ / "c.csv", "--mesh", scratch_ / "m.stl",
                          "--height-map", scratch_ / "h.tif", "--deviation-map", scratch_ / "d.png", "--report",
                          scratch_ / "r.html", "--overlay", scratch_ / "o"})
                         .out);
  EXPECT_THAT(ReadFile(scratch_ / "c.csv"), testing::StartsWith("x,y,z,sigma,frame,deviation\n"));
  EXPECT_GT(ReadStl(scratch_ / "m.stl").faces.size(), 5000U);
  const cv::Mat heights_mm = cv::imread(scratch_ / "h.tif", cv::IMREAD_UNCHANGED);
  EXPECT_NEAR(heights_mm.at<float>(heights_mm.rows / 2, heights_mm.cols / 2), kBlockHeightMm, 0.1);
  EXPECT_THAT(ReadFile(scratch_ / "r.html"),
              testing::AllOf(HasSubstr("&#60;b&#62;"), testing::Not(HasSubstr("<b>")), HasSubstr("data:image/png")));
  EXPECT_EQ(cv::imread(scratch_ / "o/right/000012.png").cols, 1280);
}

TEST_F(ScanCommand, ABadPartExitsWithOneAndNoRecipeGivesNoVerdict) {
  Record({.scene = StockScene("bad-block"), .lines = 12});
  const Finished run = Run();
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("SCRAP"));
  const Finished bare = RunStria({"scan", recording_, "--json"});
  EXPECT_EQ(bare.status, 0);
  EXPECT_EQ(LastMessage(bare)["type"], "profile");
}

TEST_F(ScanCommand, ReadsPlainFoldersOfDeepImagesFromALitRoomWithNoLaserOffFrame) {
  Record({.scene = {{Plate(true), Block()}, {.level = 150.0, .flicker = 0.05}}, .lines = 16});
  fs::remove(recording_ / "frames.jsonl");
  for (const std::string camera : {"left", "right"}) {
    for (int frame = 0; frame <= 16; ++frame) {
      const fs::path path = recording_ / camera / cv::format("%06d.png", frame);
      cv::Mat deep;
      cv::imread(path, cv::IMREAD_UNCHANGED).convertTo(deep, CV_16U, 16.0);
      if (frame > 0) cv::imwrite(recording_ / camera / cv::format("%s %d.PGM", camera.c_str(), frame), deep);
      fs::remove(path);
    }
  }
  const Json inspection = LastMessage(Run({"--json"}));
  EXPECT_EQ(inspection["verdict"], "pass") << inspection;
  EXPECT_NEAR(inspection["measurements"]["height"]["value"], kBlockHeightMm, 0.008);
}

TEST_F(ScanCommand, NamesTheBadFile) {
  Record({.lines = 4});
  const fs::path image = recording_ / "right/000003.png";
  WriteFile(image, ReadFile(image).substr(0, 5000));
  ExpectRefusal("right/000003.png: is truncated");
  cv::imwrite(image, cv::Mat::zeros(240, 320, CV_8U));
  ExpectRefusal("right/000003.png: is 320x240, but the rig's camera 'right' is 640x480");
  fs::remove(image);
  ExpectRefusal("right: the image of frame 3 is missing");
  WriteFile(recording_ / "frames.jsonl", "{\"frame\": 0, \"lasr\": false}\n");
  ExpectRefusal("frames.jsonl:1: unknown key 'lasr'");
  fs::remove(recording_ / "frames.jsonl");
  ExpectRefusal("'left' has 5 images but 'right' has 4");
}

TEST_F(ScanCommand, TeachesADraftThatPassesOnceConfirmed) {
  Record({});
  recipe_ = scratch_ / "taught.yaml";
  ASSERT_EQ(RunStria({"teach", recording_, "--out", recipe_}).status, 0);
  EXPECT_EQ(RunStria({"teach", recording_, "--out", recipe_}).status, 2);
  EXPECT_EQ(Run().status, 1);
  std::string text = ReadFile(recipe_);
  WriteFile(recipe_, text.replace(text.find("confirmed: false"), 16, "confirmed: true"));
  EXPECT_EQ(Run().status, 0);
  EXPECT_EQ(RunStria({"verify", "flat", scratch_ / "taught.reference.ply", "--limit", "0.3"}).status, 0);
  EXPECT_EQ(RunStria({"verify", "flat", scratch_ / "taught.reference.ply", "--limit", "0.01"}).status, 1);
}

TEST(StudyCommand, StudiesALogOfInspections) {
  const ScratchFolder scratch;
  std::string log;
  for (int i = 0; i < 10; ++i) {
    const Json height = {{"value", i % 2 == 0 ? 19.999 : 20.001}, {"unit", "mm"}, {"lower", 19.95}, {"upper", 20.05}};
    log += JsonLine({{"type", "inspection"}, {"recipe", "block"}, {"measurements", {{"height", height}}}}) + "\n";
  }
  WriteFile(scratch / "log.jsonl", log);
  const Finished good =
      RunStria({"study", scratch / "log.jsonl", "--true", "height=20.004", "--json", "--report", scratch / "s.html"});
  EXPECT_EQ(good.status, 0) << good.err;
  EXPECT_NEAR(LastMessage(good)["measurements"]["height"]["cgk"], 1.897, 1e-3);
  EXPECT_THAT(ReadFile(scratch / "s.html"), HasSubstr("<circle"));
  EXPECT_EQ(RunStria({"study", scratch / "log.jsonl", "--true", "height=20.008"}).status, 1);
  std::ranges::replace(log, '\n', '\r');
  WriteFile(scratch / "log.jsonl",
            log + R"({"type":"inspection","recipe":"block","measurements":{"height":{"lower":"1"}}})");
  EXPECT_THAT(RunStria({"study", scratch / "log.jsonl"}).err,
              HasSubstr("log.jsonl:11: an inspection needs 'lower' as a number"));
}

}  // namespace
}  // namespace stria
