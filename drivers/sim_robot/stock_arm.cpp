#include "drivers/sim_robot/stock_arm.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/units.h"
#include "proto/robot/urdf_file.h"

namespace stria {
namespace {

constexpr std::string_view kStockArmUrdf = R"(<?xml version="1.0"?>
<robot name="demo_arm">
  <link name="board"><visual><origin xyz="0 0 -0.005"/><geometry><box size="0.6 0.6 0.01"/></geometry></visual></link>
  <link name="carriage"><visual><origin xyz="0 0 0.04"/><geometry><box size="0.1 0.03 0.08"/></geometry></visual></link>
  <link name="upper_arm"><visual><origin xyz="0 0 0.09"/><geometry><box size="0.056 0.056 0.2"/></geometry></visual></link>
  <link name="elbow"><visual><geometry><box size="0.06 0.06 0.07"/></geometry></visual></link>
  <link name="forearm"><visual><origin xyz="0 0 0.065"/><geometry><box size="0.054 0.054 0.13"/></geometry></visual></link>
  <link name="wrist"><visual><origin xyz="0 0 0.01"/><geometry><box size="0.03 0.03 0.05"/></geometry></visual></link>
  <link name="palm"><visual><origin xyz="0 0 0.006"/><geometry><box size="0.13 0.03 0.012"/></geometry></visual></link>
  <link name="left_finger"><visual><origin xyz="0.026 0 0.03"/><geometry><box size="0.05 0.05 0.06"/></geometry></visual></link>
  <link name="right_finger"><visual><origin xyz="-0.026 0 0.03"/><geometry><box size="0.05 0.05 0.06"/></geometry></visual></link>
  <joint name="rail" type="prismatic">
    <parent link="board"/><child link="carriage"/><origin xyz="0 0.12 0"/><axis xyz="1 0 0"/>
    <limit lower="-0.12" upper="0.12" effort="1" velocity="1"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="carriage"/><child link="upper_arm"/><origin xyz="0 0 0.08"/><axis xyz="1 0 0"/>
    <limit lower="-0.5" upper="1.2" effort="1" velocity="1"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="elbow"/><origin xyz="0.06 0 0.17"/><axis xyz="1 0 0"/>
    <limit lower="-0.3" upper="2.2" effort="1" velocity="1"/>
  </joint>
  <joint name="roll" type="continuous">
    <parent link="elbow"/><child link="forearm"/><origin xyz="0 0 0.037"/><axis xyz="0 0 1"/>
  </joint>
  <joint name="pitch" type="revolute">
    <parent link="forearm"/><child link="wrist"/><origin xyz="0 0 0.145"/><axis xyz="1 0 0"/>
    <limit lower="-1.5" upper="1.5" effort="1" velocity="1"/>
  </joint>
  <joint name="twist" type="continuous">
    <parent link="wrist"/><child link="palm"/><origin xyz="0 0 0.035"/><axis xyz="0 0 1"/>
  </joint>
  <joint name="grip" type="prismatic">
    <parent link="palm"/><child link="left_finger"/><origin xyz="0 0 0.012"/><axis xyz="1 0 0"/>
    <limit lower="0" upper="0.025" effort="1" velocity="1"/>
  </joint>
  <joint name="grip_mirror" type="prismatic">
    <parent link="palm"/><child link="right_finger"/><origin xyz="0 0 0.012"/><axis xyz="-1 0 0"/>
    <limit lower="0" upper="0.025" effort="1" velocity="1"/><mimic joint="grip"/>
  </joint>
</robot>
)";

void Stick(Robot& robot, int link, double size_mm, const Vec3& centre, const Vec3& normal, const Vec3& up) {
  Mount mount{.id = static_cast<int>(robot.markers.size()), .link = link, .size_mm = size_mm};
  mount.link_from_marker.linear() << up.cross(normal), up, normal;
  mount.link_from_marker.translation() = centre;
  robot.markers.push_back(mount);
}

// A grid on the root's box. On the other boxes, a marker on each side that is wide enough, or two if it is long.
void StickMarkers(Robot& robot, double narrowest_mm) {
  constexpr double kPrinted = 0.72;  // Of a face's width. The rest leaves room for the white surround.
  constexpr int kGrid = 5;
  robot.dictionary = "DICT_4X4_250";
  const double board_mm = robot.links[0].visuals[0].size_mm.x();
  for (int k = 0; k < kGrid * kGrid; ++k) {
    const Eigen::Array2i cell(k % kGrid, k / kGrid);
    const Vec2 centre = (cell.cast<double>() - 0.5 * (kGrid - 1)) * board_mm / kGrid;
    Stick(robot, 0, 0.4 * board_mm / kGrid, {centre.x(), centre.y(), 0}, Vec3::UnitZ(), Vec3::UnitY());
  }
  for (int link = 1; link < std::ssize(robot.links); ++link) {
    for (const Visual& box : robot.links[link].visuals) {
      const Mat3 axes = box.link_from_visual.linear();
      for (int side = 0; side < 4; ++side) {
        const double width_mm = std::min(box.size_mm[1 - side % 2], box.size_mm.z());
        if (box.size_mm.minCoeff() < narrowest_mm) continue;
        const Vec3 normal = axes.col(side % 2) * (side < 2 ? 1 : -1);
        const Vec3 middle = box.link_from_visual.translation() + 0.5 * box.size_mm[side % 2] * normal;
        const Vec3 apart = std::max(0.25, 0.5 - width_mm / box.size_mm.z()) * box.size_mm.z() * axes.col(2);
        const bool two = box.size_mm.z() > 2 * width_mm;
        Stick(robot, link, kPrinted * width_mm, two ? Vec3(middle + apart) : middle, normal, axes.col(2));
        if (two) Stick(robot, link, kPrinted * width_mm, middle - apart, normal, axes.col(2));
      }
    }
  }
}

Visual Bar(const Vec3& from, const Vec3& to, double width_mm) {
  const Vec3 along = (to - from).normalized();
  Visual bar{Visual::Shape::kBox, {width_mm, width_mm, (to - from).norm()}, Pose::Identity()};
  bar.link_from_visual.linear() << along.unitOrthogonal(), along.cross(along.unitOrthogonal()), along;
  bar.link_from_visual.translation() = 0.5 * (from + to);
  return bar;
}

double ReachMm(const Robot& robot) {
  std::vector<double> from_root(robot.links.size());
  for (std::size_t i = 1; i < robot.links.size(); ++i) {
    from_root[i] = from_root[robot.links[i].parent] + robot.links[i].parent_from_joint.translation().norm();
  }
  return std::ranges::max(from_root);
}

}  // namespace

std::string_view StockArmUrdf() { return kStockArmUrdf; }

Robot StockArm() {
  Robot robot = ParseUrdf(std::string(kStockArmUrdf), "the stock arm");
  StickMarkers(robot, 45.0);
  return robot;
}

JointVector StockArmMotion(double time_s) {
  const auto wave = [&](int cycles, double phase) { return std::sin(2 * kPi * cycles * time_s / 24.0 + phase); };
  return (JointVector(7) << 80 * wave(1, 0), 0.3 + 0.3 * wave(2, 1), 1.0 + 0.4 * wave(3, 2), 0.9 * wave(2, 3),
          0.6 * wave(3, 4), 1.2 * wave(1, 5), 12 + 10 * wave(4, 6))
      .finished();
}

Robot WithBarsAndMarkers(Robot robot) {
  const double reach_mm = ReachMm(robot);
  const double width_mm = reach_mm / 15;
  const Posture rest(robot, robot.Rest());
  for (Link& link : robot.links) link.visuals.clear();
  robot.links[0].visuals = {Bar({0, 0, -10}, Vec3::Zero(), reach_mm)};
  for (int i = 1; i < std::ssize(robot.links); ++i) {
    Link& link = robot.links[i];
    if (link.joint < 0) continue;
    const Pose link_from_world = rest.world_from_link(i).inverse();
    // Links are in depth-first order, so the next that moves is the next joint along, unless this is a tip.
    int next = i + 1;
    while (next < std::ssize(robot.links) && robot.links[next].parent >= i && robot.links[next].joint < 0) ++next;
    if (next < std::ssize(robot.links) && robot.links[next].parent >= i) {
      const Vec3 end = link_from_world * rest.world_from_link(next).translation();
      if (end.norm() > 0.5 * width_mm) link.visuals = {Bar(Vec3::Zero(), end, width_mm)};
    } else {
      const Vec3 aside = link.slides ? Vec3(0.5 * width_mm * link.axis) : Vec3::Zero();
      link.visuals = {Bar(aside + 0.1 * width_mm * Vec3::UnitZ(), aside + 2.2 * width_mm * Vec3::UnitZ(), width_mm)};
    }
  }
  robot.markers.clear();
  StickMarkers(robot, 0.8 * width_mm);
  return robot;
}

Robot StuckOnByEye(Robot robot, double share, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal(0.0, share);
  const auto vector = [&] { return Vec3{normal(random), normal(random), normal(random)}; };
  for (Mount& mount : robot.markers) {
    const Vec3 turn = Radians(1.5) * vector();
    if (mount.link != 0) mount.link_from_marker = mount.link_from_marker * MakePose(turn, vector());
  }
  return robot;
}

Robot WithLastJointHidden(Robot robot) {
  const std::uint64_t last = JointBit(robot.joint_count() - 1);
  std::erase_if(robot.markers, [&](const Mount& mount) { return (robot.JointsMoving(mount.link) & last) != 0; });
  return robot;
}

Rig CamerasAround(const Robot& robot, int count, int width_px, int height_px) {
  const double board_mm = robot.links[0].visuals[0].size_mm.x();
  Rig rig;
  for (int k = 0; k < count; ++k) {
    const double focal_px = (1.3 + 0.01 * k) * height_px;
    const Lens lens{width_px,           height_px,           focal_px, focal_px + 1,
                    0.5 * width_px + k, 0.5 * height_px - k, 0,        {-0.08, 0.04}};
    const double around = 2 * kPi * k / count - 1.0;
    const double above = Radians(k % 2 == 0 ? 33 : 48);
    const Vec3 forward = -Vec3(std::cos(around) * std::cos(above), std::sin(around) * std::cos(above), std::sin(above));
    const Vec3 right = forward.cross(Vec3::UnitZ()).normalized();
    Pose world_from_camera = Pose::Identity();
    world_from_camera.linear() << right, forward.cross(right), forward;
    world_from_camera.translation() = board_mm * (0.3 * Vec3::UnitZ() - 1.75 * forward);
    rig.cameras.push_back({fmt::format("arm{}", k + 1), lens, world_from_camera.inverse(), {}});
  }
  return rig;
}

Rig WithoutPoses(Rig rig) {
  for (RigCamera& camera : rig.cameras) camera.camera_from_world.reset();
  return rig;
}

JointVector RandomPosture(const Robot& robot, std::mt19937_64& random) {
  JointVector positions(robot.joint_count());
  for (int attempt = 0; attempt < 10'000; ++attempt) {
    for (int j = 0; j < robot.joint_count(); ++j) {
      positions[j] = std::uniform_real_distribution(robot.joints[j].lower, robot.joints[j].upper)(random);
    }
    const Posture posture(robot, positions);
    const auto above = [&](const Mount& mount) {
      return mount.link == 0 || posture.WorldFromMarker(mount).translation().z() > 0.5 * mount.size_mm;
    };
    if (std::ranges::all_of(robot.markers, above)) return positions;
  }
  throw Error("robot '{}' has no posture above its board", robot.name);
}

}  // namespace stria
