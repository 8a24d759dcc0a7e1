#pragma once

#include <boost/container/static_vector.hpp>
#include <string>
#include <vector>

#include "core/geometry/shapes.h"

namespace stria {

constexpr int kMaxLinks = 256;
constexpr int kMaxJoints = 64;
constexpr int kMaxMarkers = 1000;

// These three never allocate. A JointVector's positions are radians, or millimetres for a linear joint.
using JointVector = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, kMaxJoints>;
using JointMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMaxJoints, kMaxJoints>;
template <typename T>
using PerJoint = boost::container::static_vector<T, kMaxJoints>;

// A joint that moves by itself. Mimic joints follow one of these.
struct Joint {
  std::string name;
  bool linear = false;
  bool limited = true;  // False for a continuous joint, whose limits are half a turn either way.
  double lower = 0.0;
  double upper = 0.0;

  // Radians or millimetres that are alike in size on an arm: one radian, or the arc that it makes at 100 mm.
  [[nodiscard]] double unit() const { return linear ? 100.0 : 1.0; }
  // The shortest way from `b` to `a`.
  [[nodiscard]] double Difference(double a, double b) const;
  // Of the positions that look the same, the one nearest `near` within the limits.
  [[nodiscard]] double Unwrapped(double position, double near) const;
};

// What a link looks like.
struct Visual {
  enum class Shape { kBox, kCylinder, kSphere, kMesh };

  Shape shape = Shape::kBox;
  Vec3 size_mm = Vec3::Zero();  // Of the box around it. A cylinder lies along z. A mesh's is unknown.
  Pose link_from_visual = Pose::Identity();
};

// A rigid body, with the joint that holds it to its parent.
struct Link {
  std::string name;
  int parent = -1;  // Earlier in the list.
  std::string joint_name;
  Pose parent_from_joint = Pose::Identity();
  bool slides = false;
  Vec3 axis = Vec3::UnitZ();
  // It moves by multiplier × that joint's position + offset. -1 if it is fixed to its parent.
  int joint = -1;
  double multiplier = 1.0;
  double offset = 0.0;
  std::vector<Visual> visuals;
};

// A marker on a link. Its frame has x to the printed right, y to the printed top and z outward.
struct Mount {
  int id = 0;
  int link = 0;
  double size_mm = 0.0;
  bool inverted = false;
  Pose link_from_marker = Pose::Identity();
  double placement_mm = 0.0;  // The 95% half-width of its position. 0 is exact.

  // Top left first, then clockwise.
  [[nodiscard]] Vec3 Corner(int k) const { return 0.5 * size_mm * Vec3(k == 0 || k == 3 ? -1 : 1, k < 2 ? 1 : -1, 0); }
};

struct Robot {
  std::string name;
  std::vector<Link> links;  // The root comes first, and is the world.
  std::vector<Joint> joints;
  std::string dictionary;
  std::vector<Mount> markers;

  [[nodiscard]] int joint_count() const { return static_cast<int>(joints.size()); }
  // Indices, or -1.
  [[nodiscard]] int FindLink(const std::string& link_name) const;
  [[nodiscard]] int FindMarker(int id) const;
  // Throws Error, listing the joints.
  [[nodiscard]] int JointNamed(const std::string& joint_name) const;
  // The joints that move a link, as a bit for each.
  [[nodiscard]] std::uint64_t JointsMoving(int link) const;
  [[nodiscard]] bool OnRoot(int marker) const { return JointsMoving(markers[marker].link) == 0; }
  // Each joint at zero, or as near as its limits allow.
  [[nodiscard]] JointVector Rest() const;
};

constexpr std::uint64_t JointBit(int joint) { return std::uint64_t{1} << joint; }

// Forward kinematics.
class Posture {
 public:
  Posture() = default;
  Posture(const Robot& robot, const JointVector& positions) { Set(robot, positions); }

  // `robot` must outlive the posture's use.
  void Set(const Robot& robot, const JointVector& positions);

  [[nodiscard]] const Pose& world_from_link(int link) const { return world_from_link_[link]; }
  [[nodiscard]] Pose WorldFromMarker(const Mount& mount) const {
    return world_from_link_[mount.link] * mount.link_from_marker;
  }

  // Calls `visit(joint, turn, shift)` for each moving joint from `link` to the root. For each unit of that joint, a
  // point p of the link moves by turn × p + shift, in the world.
  template <typename Visit>
  void ForEachMotion(int link, const Visit& visit) const {
    for (; link > 0; link = robot_->links[link].parent) {
      const Link& moved = robot_->links[link];
      if (moved.joint < 0) continue;
      const Vec3 axis = world_from_link_[link].linear() * moved.axis * moved.multiplier;
      visit(moved.joint, moved.slides ? Vec3::Zero() : axis,
            moved.slides ? axis : world_from_link_[link].translation().cross(axis));
    }
  }

 private:
  const Robot* robot_ = nullptr;
  boost::container::static_vector<Pose, kMaxLinks> world_from_link_;
};

}  // namespace stria
