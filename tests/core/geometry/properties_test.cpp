#include <numeric>
#include <opencv2/calib3d.hpp>

#include "core/base/thinned.h"
#include "core/base/units.h"
#include "core/geometry/lens.h"
#include "core/inspection/fit.h"
#include "core/mesh/height_map.h"
#include "core/mesh/triangle_tree.h"
#include "tests/support/property.h"

namespace stria {
namespace {

// From a telephoto to 70 degrees across, with a distortion that does not fold over within the image.
Lens AnyLens() {
  Lens lens{.width = AnyInteger(320, 4096)};
  lens.height = lens.width * 3 / 4;
  lens.fx = lens.width * AnyNumber(0.75, 5.0);
  lens.fy = lens.fx * AnyNumber(0.98, 1.02);
  lens.cx = lens.width * AnyNumber(0.47, 0.53);
  lens.cy = lens.height * AnyNumber(0.47, 0.53);
  lens.distortion = {AnyNumber(-0.12, 0.2), AnyNumber(0.0, 0.1),   AnyNumber(-0.003, 0.003), AnyNumber(-0.003, 0.003),
                     AnyNumber(0.0, 0.02),  AnyNumber(-0.02, 0.0), AnyNumber(-0.01, 0.0),    AnyNumber(-0.01, 0.0)};
  return lens;
}

Vec2 AnyPixel(const Lens& lens) { return Vec2{AnyNumber(0, lens.width - 1), AnyNumber(0, lens.height - 1)}; }

TEST(LensProperty, ProjectsAndDifferentiatesAsOpenCvDoes) {
  ExpectAlways([] {
    const Lens lens = AnyLens();
    const Vec3 point = AnyVector(100.0) + Vec3(0, 0, 300);
    std::vector<cv::Point2d> pixels;
    cv::Mat by_all;
    cv::projectPoints(std::vector{cv::Point3d(point.x(), point.y(), point.z())}, cv::Vec3d(), cv::Vec3d(),
                      cv::Matx33d(lens.fx, 0, lens.cx, 0, lens.fy, lens.cy, 0, 0, 1), lens.distortion, pixels, by_all);
    Eigen::Matrix<double, 2, 3> jacobian;
    RC_ASSERT((lens.Project(point, &jacobian) - Vec2(pixels[0].x, pixels[0].y)).norm() < 1e-8);
    for (int i = 0; i < 6; ++i)
      RC_ASSERT(std::abs(jacobian(i / 3, i % 3) - by_all.at<double>(i / 3, 3 + i % 3)) < 1e-8);
  });
}

TEST(LensProperty, EveryPointOfAPixelsRayProjectsToThatPixel) {
  ExpectAlways(
      [] {
        Lens lens = AnyLens();
        lens.skew = AnyNumber(-3.0, 3.0);
        const PosedCamera camera(lens, AnyPose());
        const Vec2 pixel = AnyPixel(lens);
        RC_ASSERT((camera.Project(camera.Ray(pixel).At(AnyNumber(10.0, 5000.0))) - pixel).norm() < 1e-4);
      },
      500);
}

TEST(PoseProperty, RodriguesVectorsRoundTripUpToAHalfTurn) {
  ExpectAlways([] {
    const double angles_rad[] = {AnyNumber(0.0, 7.0), AnyNumber(0.0, 1e-9), kPi - AnyNumber(0.0, 1e-9), kPi, 0.0};
    const Vec3 axis = AnyDirection();
    const Mat3 rotation = RotationFromRodrigues(angles_rad[AnyInteger(0, 4)] * axis);
    RC_ASSERT(rotation.isUnitary(1e-12) && rotation.determinant() > 0.0);
    RC_ASSERT((rotation * axis - axis).norm() < 1e-12);
    RC_ASSERT(RodriguesFromRotation(rotation).norm() <= kPi + 1e-12);
    RC_ASSERT((RotationFromRodrigues(RodriguesFromRotation(rotation)) - rotation).norm() < 1e-12);
  });
}

TEST(PoseProperty, HeightInThePlatesFrameIsDistanceFromThePlate) {
  ExpectAlways([] {
    const Vec3 normals[] = {AnyDirection(), Vec3::UnitZ(), -Vec3::UnitZ()};
    const Plane plate{normals[AnyInteger(0, 2)], AnyNumber(-500.0, 500.0)};
    const Vec3 point = AnyVector(500.0);
    RC_ASSERT(std::abs((PlateFromWorld(plate) * point).z() - plate.Distance(point)) < 1e-9);
  });
}

TEST(RayProperty, RaysThroughOnePointTriangulateToItUnlessParallel) {
  ExpectAlways([] {
    const Vec3 point = AnyVector(500.0);
    std::vector<Line> rays(AnyInteger(2, 8));
    for (Line& ray : rays) {
      ray.direction = AnyDirection();
      ray.origin = point - AnyNumber(50.0, 2000.0) * ray.direction;
    }
    RC_PRE(rays[0].direction.cross(rays[1].direction).norm() > 0.02);
    RC_ASSERT((Triangulate(rays).value() - point).norm() < 1e-7);
    RC_ASSERT(!Triangulate(std::array{rays[0], Line{rays[1].origin, rays[0].direction}}));
  });
}

TEST(RayProperty, SkewRaysTriangulateHalfWayBetweenThem) {
  ExpectAlways([] {
    const std::array rays = {Line{AnyVector(500.0), AnyDirection()}, Line{AnyVector(500.0), AnyDirection()}};
    RC_PRE(rays[0].direction.cross(rays[1].direction).norm() > 0.02);
    const Vec3 point = Triangulate(rays).value();
    RC_ASSERT((rays[0].Nearest(point) + rays[1].Nearest(point) - 2.0 * point).norm() < 1e-6);
  });
}

TEST(RayProperty, ARayMeetsAPlaneOnlyAhead) {
  ExpectAlways([] {
    const Line ray{AnyVector(500.0), AnyDirection()};
    const double along_mm = AnyNumber(-500.0, 500.0);
    const Vec3 normal = AnyDirection();
    RC_PRE(std::abs(normal.dot(ray.direction)) > 1e-3 && std::abs(along_mm) > 1e-3);
    const std::optional<Vec3> met = Intersect(ray, {normal, normal.dot(ray.At(along_mm))});
    RC_ASSERT((along_mm < 0.0 ? !met : (met.value() - ray.At(along_mm)).norm() < 1e-8));
  });
}

TEST(ShapeProperty, SpreadMovesWithItsPoints) {
  ExpectAlways([] {
    const Pose motion = AnyPose();
    std::vector<Vec3> points(AnyInteger(1, 20));
    std::vector<Vec3> moved;
    for (Vec3& point : points) moved.emplace_back(motion * (point = AnyVector(50.0)));
    RC_ASSERT((SpreadOf(moved).centre - motion * SpreadOf(points).centre).norm() < 1e-9);
    RC_ASSERT((SpreadOf(moved).variances_mm2 - SpreadOf(points).variances_mm2).norm() < 1e-8);
  });
}

// Of the half of a shape about the origin that a camera above it sees. `u` and `v` run from 0 to 1.
Vec3 PointOn(Shape shape, double radius_mm, double u, double v) {
  const Vec3 round(std::cos(kPi * u), std::sin(kPi * u), 0.0);
  if (shape == Shape::kPlane) return radius_mm * Vec3(u, v, 0.0);
  if (shape == Shape::kEdge) return radius_mm * Vec3(0.0, 0.0, u);
  if (shape == Shape::kSphere) return radius_mm * (std::sin(kPi * v) * round + Vec3(0.0, 0.0, std::cos(kPi * v)));
  return radius_mm * (round + Vec3(0.0, 0.0, shape == Shape::kCylinder ? 4.0 * v : 0.0));
}

TEST(ShapeProperty, AFitFindsItsShapeAnywhereAmongStrayPoints) {
  ExpectAlways(
      [] {
        const auto shape = static_cast<Shape>(AnyInteger(0, static_cast<int>(Shape::kCylinder)));
        const Pose pose = AnyPose();
        const double radius_mm = AnyNumber(2.0, 100.0);
        std::vector<Sample> samples;
        std::vector<Vec3> on_shape;
        for (int i = 0; i < 200; ++i) {
          const Vec3 point = pose * PointOn(shape, radius_mm, i / 200.0, std::fmod(i * std::numbers::phi, 1.0));
          const bool stray = i % 10 == 3;
          samples.push_back({stray ? pose * Vec3(AnyVector(0.2 * radius_mm) + Vec3(0.3, 0.3, 0.3) * radius_mm) : point,
                             0.01, i / 10, i / 10});
          on_shape.push_back(point);
        }
        const Geometry found = FitShape(shape, samples).value().geometry;
        for (const Vec3& point : on_shape) RC_ASSERT(std::abs(DistanceTo(found, point)) < 1e-4);
      },
      50);
}

TEST(MeshProperty, TheTreeFindsWhatTryingEachTriangleDoes) {
  ExpectAlways(
      [] {
        std::vector<Triangle> triangles(AnyInteger(1, 40));
        for (Triangle& triangle : triangles) {
          const Vec3 centre = AnyVector(50.0);
          for (auto& corner : triangle) corner = (centre + AnyVector(10.0)).cast<float>();
        }
        const Vec3 point = AnyVector(70.0);
        double least_mm = 1e9;
        for (const Triangle& triangle : triangles)
          least_mm = std::min(least_mm, std::abs(TriangleTree({triangle}).Find(point, 1e4).value().distance_mm));
        const TriangleTree tree(triangles);
        RC_ASSERT(std::abs(std::abs(tree.Find(point, 1e4).value().distance_mm) / least_mm - 1.0) < 1e-3);
        RC_ASSERT(!tree.Find(point, 0.99 * least_mm));
      },
      50);
}

TEST(ListProperty, ThinningKeepsOrderAndLeavesNoLongGap) {
  ExpectAlways([] {
    std::vector<int> all(AnyInteger(0, 500));
    std::iota(all.begin(), all.end(), 0);
    const int most = AnyInteger(1, 600);
    std::vector<int> kept = Thinned(all, most);
    RC_ASSERT(std::ssize(kept) == std::min<std::ptrdiff_t>(most, std::ssize(all)));
    kept.insert(kept.begin(), -1);
    kept.push_back(static_cast<int>(all.size()));
    for (std::size_t i = 1; i < kept.size(); ++i)
      RC_ASSERT(kept[i] > kept[i - 1] && kept[i] - kept[i - 1] <= 2 * (std::ssize(all) / most + 1));
  });
}

}  // namespace
}  // namespace stria
