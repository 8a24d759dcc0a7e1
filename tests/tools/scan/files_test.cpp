#include <gmock/gmock.h>

#include "proto/base/text.h"
#include "proto/scan/cloud_file.h"
#include "proto/scan/mesh_file.h"
#include "proto/scan/recipe_file.h"
#include "tests/support/support.h"
#include "tools/bench/scan/simulated_scan.h"

namespace stria {
namespace {

std::string RecipeError(const std::string& measurement) {
  return ErrorOf([&] { ParseRecipe(BlockRecipeText("  it: {" + measurement + "}\n"), "r.yaml"); });
}

TEST(RecipeFile, NamesTheLineAndTheCause) {
  EXPECT_EQ(RecipeError("flatness: top, tolerence: 1"),
            "r.yaml:13: measurements.it.tolerence: unknown key; did you mean 'tolerance'?");
  for (const auto& [measurement, cause] : std::vector<std::pair<std::string, std::string>>{
           {"flatnes: top, tolerance: 1", "did you mean 'flatness'?"},
           {"flatness: tpo, tolerance: 1", "no feature 'tpo'"},
           {"diameter: top, nominal: 1, tolerance: 1", "needs: circle or sphere or cylinder"},
           {"distance: [top, top], nominal: 0, tolerance: 1", "names 'top' twice"},
           {"distance: [top, plate], tolerance: 1", "'nominal' is missing"},
           {"distance: [top, plate], nominal: 20, tolerance: [0.1, 0.2]", "with their signs"},
           {"flatness: top, tolerance: 0.1 mm", "no unit"},
           {"flatness: top, tolerance: .nan", "plain number"},
           {"flatness: top, tolerance: 1, tolerance: 2", "given twice"},
           {"flatness: top, tolerance: 1, slot: 0", "has slot 0, as 'height' does"},
           {"deviation: reference, tolerance: 1", "name a 'reference'"},
           {"volume: top, region: {min: [0, 0, 5], max: [1, 1, 5]}, nominal: 1, tolerance: 1", "is empty"}}) {
    EXPECT_THAT(RecipeError(measurement), testing::HasSubstr(cause));
  }
}

TEST(RecipeFile, RefusesAStrayCommaAtOnce) {
  EXPECT_THAT(ErrorOf([] { ParseRecipe(",format: stria-recipe/1\n", "r.yaml"); }),
              testing::HasSubstr("r.yaml:1: not valid YAML: a stray ','"));
}

TEST(RecipeFile, TakesAnyLineEndAndNamesAFenceFromAPage) {
  std::string text = BlockRecipeText();
  EXPECT_THAT(ErrorOf([&] { ParseRecipe("```yaml\n" + text + "```\n", "r.yaml"); }),
              testing::HasSubstr("remove the ```"));
  std::ranges::replace(text, '\n', '\r');
  EXPECT_EQ(ParseRecipe(text, "r.yaml").measurements.at(1).tolerance.nominal, kBlockWidthMm);
}

TEST(RecipeFile, TakesLimitsAsADrawingGivesThem) {
  for (const auto& [pair, lower] : {std::pair("[-0.1, 0.2]", 19.9), {"[+0.2, -0.1]", 19.9}, {"[+0.1, +0.2]", 20.1}}) {
    const std::string line = std::string("  it: {distance: [top, plate], nominal: 20, tolerance: ") + pair + "}\r\n";
    const Tolerance tolerance = ParseRecipe("\xEF\xBB\xBF" + BlockRecipeText(line), "r.yaml").measurements[2].tolerance;
    EXPECT_DOUBLE_EQ(tolerance.lower, lower);
    EXPECT_DOUBLE_EQ(tolerance.upper, 20.2);
  }
}

TEST(MeshFile, ReadsBinaryAndTextStlAndRefusesACutOne) {
  const std::string binary = MeshBytes(BoxMesh({1, 2, 3}), ".stl");
  EXPECT_EQ(ParseStl("solid" + binary.substr(5), "a.stl").vertices_mm.size(), 8U);
  EXPECT_THAT(ErrorOf([&] { ParseStl(binary.substr(0, 300), "a.stl"); }), testing::HasSubstr("a.stl: is truncated"));
  const Mesh text = ParseStl(
      "solid vertex\r\nFACET NORMAL 0 0 1\r\nOUTER LOOP\r\nVERTEX 0 0 0\r\nVERTEX 1e1 0 0\r\nVERTEX 0 +2.5 0\r\n"
      "ENDLOOP\r\nENDFACET\r\nENDSOLID vertex\r\n",
      "a.stl");
  ASSERT_EQ(text.faces.size(), 1U);
  EXPECT_FLOAT_EQ(AreaVector(text.triangle(0)).z(), 25.0F);
}

TEST(MeshFile, RefusesTextThatWouldLoseAFractionOrACorner) {
  const auto refusal = [](const std::string& last) {
    return ErrorOf([&] { ParseStl("solid\rvertex 0 0 0\rvertex 1 0 0\r" + last + "\rendloop\rendsolid", "a.stl"); });
  };
  EXPECT_EQ(refusal("vertex 0 1 2.5"), "no error");
  EXPECT_EQ(refusal("vertex 0 1 2,5"), "a.stl:4: a vertex must be three numbers, with decimal points");
  EXPECT_EQ(refusal("vertex 0 1 2\rvertex 1 1 2"), "a.stl:6: a facet must have three vertices");
}

TEST(CloudFile, InspectsToTheSameNumbersAndRefusesDamage) {
  const Scan scan = ScanShoot({.lines = 12, .travel_mm = 70.0});
  const std::string bytes = CloudBytes(scan, ".ply");
  const Recipe recipe = ParseRecipe(BlockRecipeText(), "r.yaml");
  EXPECT_NEAR(Inspect(recipe, ParseCloud(bytes, "a.ply"), {}).measurements[1].value.value(),
              Inspect(recipe, scan, {}).measurements[1].value.value(), 1e-4);
  EXPECT_EQ(ErrorOf([&] { ParseCloud(bytes.substr(0, bytes.size() - 1), "a.ply"); }), "a.ply: is truncated");
}

TEST(CloudFile, KeepsTheCalibrationsShareOfTheUncertainty) {
  Shoot shoot{.lines = 12, .travel_mm = 70.0};
  shoot.rig.accuracy = {.scale = 0.002, .length_mm = 0.03, .volume = Box(Vec3(0, 0, 0), Vec3(40, 40, 10))};
  const Scan scan = ScanShoot(shoot);
  const Recipe recipe = ParseRecipe(BlockRecipeText(), "r.yaml");
  const double stated_mm = Inspect(recipe, scan, shoot.rig).measurements[1].uncertainty;
  EXPECT_GT(stated_mm, 0.1);
  EXPECT_NEAR(Inspect(recipe, ParseCloud(CloudBytes(scan, ".ply"), "a.ply"), {}).measurements[1].uncertainty, stated_mm,
              1e-3);
}

TEST(Text, CsvKeepsFormulasAsText) {
  EXPECT_EQ(CsvRow({"=1+1", "-0.5", "a,\"b\"", " @x"}), "\"'=1+1\",-0.5,\"a,\"\"b\"\"\",\"' @x\"\r\n");
}

}  // namespace
}  // namespace stria
