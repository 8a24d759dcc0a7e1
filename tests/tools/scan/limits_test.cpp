#include <gmock/gmock.h>

#include <fstream>

#include "core/base/error.h"
#include "proto/base/files.h"
#include "proto/base/json_text.h"
#include "proto/recording/recording.h"
#include "proto/rig/rig_file.h"
#include "proto/scan/cloud_file.h"
#include "proto/scan/mesh_file.h"
#include "proto/scan/recipe_file.h"
#include "tests/support/support.h"
#include "tools/bench/scan/simulated_scan.h"

namespace stria {
namespace {

using testing::HasSubstr;

// `pattern` so many times, with its {0} counting.
std::string Repeated(int count, std::string_view pattern) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i);
  return text;
}

TEST(Limits, AFileThatIsTooLargeIsRefusedUnread) {
  const ScratchFolder scratch;
  const auto refusal = [&](const std::string& name, std::uintmax_t mib, const auto& read) {
    std::ofstream(scratch / name).close();
    std::filesystem::resize_file(scratch / name, (mib << 20) + 1);
    EXPECT_THAT(ErrorOf([&] { read(scratch / name); }),
                HasSubstr(fmt::format("{}: is larger than the limit of {} MiB", name, mib)));
  };
  refusal("rig.yaml", 4, ReadRig);
  refusal("recipe.yaml", 4, ReadRecipe);
  refusal("a.stl", 512, ReadStl);
  refusal("a.ply", 2048, ReadCloud);
  refusal("a.png", 1024, [](const auto& path) { ReadImage(path); });
  refusal("frames.jsonl", 64, [&](const auto&) { Recording(scratch.path()); });
  refusal("log.jsonl", 256, [](const auto& path) { throw Error("{}", RunStria({"study", path}).err); });
  EXPECT_EQ(ErrorOf([] { ReadRig("/dev/zero"); }), "/dev/zero: is larger than the limit of 4 MiB");
}

TEST(Limits, Yaml) {
  const auto refusal = [](const std::string& text) { return ErrorOf([&] { Yaml::Parse(text, "a.yaml"); }); };
  EXPECT_EQ(refusal(std::string(32, '[') + std::string(32, ']')), "no error");
  EXPECT_THAT(refusal(std::string(33, '[') + std::string(33, ']')), HasSubstr("nested deeper than 32"));
  EXPECT_THAT(refusal(std::string(250'001, '[')), HasSubstr("limit of 250000 values"));
  EXPECT_THAT(refusal("a: &a [*a]"), HasSubstr("an alias within its own anchor"));
  std::string doubling = "- &0 x\n";
  for (int i = 0; i < 40; ++i) doubling += fmt::format("- &{} [*{}, *{}]\n", i + 1, i, i);
  EXPECT_THAT(refusal(doubling), HasSubstr("limit of 250000 values"));
}

TEST(Limits, Json) {
  const auto refusal = [](const std::string& text) { return ErrorOf([&] { ParseJson(text); }); };
  EXPECT_EQ(refusal(std::string(32, '[') + std::string(32, ']')), "no error");
  EXPECT_EQ(refusal(std::string(33, '[')), "nested deeper than 32");
  EXPECT_EQ(refusal("{" + Repeated(4097, "\"{}\":0,")), "more than 4096 keys in one object");
  EXPECT_EQ(ParseJson("[" + Repeated(5000, R"({{"a":"\"[:"}},)") + "0]").size(), 5001U);
}

TEST(Limits, RigsAndRecipes) {
  EXPECT_EQ(ParseRig(RigText(StockRig({.cameras = 32})), "rig.yaml").cameras.size(), 32U);
  EXPECT_THAT(ErrorOf([] { ParseRig(RigText(StockRig({.cameras = 33})), "rig.yaml"); }),
              HasSubstr("from 1 to 32 cameras"));
  const auto refusal = [](const std::string& text) { return ErrorOf([&] { ParseRecipe(text, "r.yaml"); }); };
  EXPECT_THAT(refusal("format: stria-recipe/1\nfeatures:\n" + Repeated(501, "  f{}:\n")), HasSubstr("limit of 500"));
  EXPECT_THAT(refusal(BlockRecipeText(Repeated(248, "  m{}:\n"))), HasSubstr("limit of 249"));
}

TEST(Limits, Recordings) {
  const ScratchFolder scratch;
  std::ofstream(scratch / "wide.png") << EncodeImage(Image(kMaxImageSidePx + 1, 1).view(), ".png");
  EXPECT_THAT(ErrorOf([&] { ReadImage(scratch / "wide.png"); }), HasSubstr("limit of 16384 pixels a side"));
  for (int camera = 0; camera <= kMaxCameras; ++camera) {
    std::filesystem::create_directory(scratch / std::to_string(camera));
    std::ofstream(scratch / std::to_string(camera) / "0.png").close();
  }
  EXPECT_THAT(ErrorOf([&] { Recording(scratch.path()); }), HasSubstr("limit of 32 folders"));
  const auto refusal = [&](const std::string& index) {
    std::ofstream(scratch / "0/frames.jsonl") << index;
    return ErrorOf([&] { Recording(scratch / "0"); });
  };
  EXPECT_THAT(refusal("{\"frame\":" + std::string(100'000, '[')), HasSubstr("frames.jsonl:1: nested deeper"));
  EXPECT_THAT(refusal(std::string((16 << 20) + 1, '1')), HasSubstr("frames.jsonl:1: longer than the limit of 16 MiB"));
#ifndef __SANITIZE_ADDRESS__  // Where it takes seconds to get that far.
  EXPECT_THAT(refusal(Repeated(200'001, "{{\"frame\":{}}}\n")),
              HasSubstr(":200001: more than the limit of 200000 frames"));
#endif
}

TEST(Limits, Options) {
  EXPECT_THAT(RunStria({"scan", "a", "--threads", "257"}).err, HasSubstr("--threads takes 1 to 256"));
  EXPECT_THAT(RunStria({"scan", "a", "--laser", "3"}).err, HasSubstr("--laser takes 1 or 2"));
  EXPECT_THAT(RunStria({"verify", "flat", "a", "--limit", "inf"}).err, HasSubstr("--limit must be a length"));
  EXPECT_THAT(RunStria({"study", "--repeat", "1001"}).err, HasSubstr("from 1 to 1000"));
  EXPECT_THAT(RunStria({"study", "a", "--true", "height=nan"}).err, HasSubstr("as height=20.002"));
}

}  // namespace
}  // namespace stria
