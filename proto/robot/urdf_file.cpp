#include "proto/robot/urdf_file.h"

#include <console_bridge/console.h>
#include <urdf_parser/urdf_parser.h>

#include <algorithm>
#include <mutex>

#include "core/base/error.h"
#include "core/base/units.h"

namespace stria {
namespace {

constexpr double kMmPerM = 1000.0;
constexpr double kMaxOffsetM = 1000.0;
// The XML parser recurses, so this also bounds its stack.
constexpr std::ptrdiff_t kMaxUrdfTags = 20'000;

// Keeps urdfdom's first complaint, which it would print.
class UrdfComplaint : public console_bridge::OutputHandler {
 public:
  UrdfComplaint() { console_bridge::useOutputHandler(this); }
  ~UrdfComplaint() override { console_bridge::restorePreviousOutputHandler(); }
  void log(const std::string& message, console_bridge::LogLevel level, const char*, int) override {
    if (text.empty() && level >= console_bridge::CONSOLE_BRIDGE_LOG_ERROR) text = message;
  }

  std::string text;
};

urdf::ModelInterfaceSharedPtr ParseModel(const std::string& text) {
  if (std::ranges::count(text, '<') > kMaxUrdfTags) throw Error("has more than {} tags", kMaxUrdfTags);
  static std::mutex handler_mutex;
  const std::lock_guard lock(handler_mutex);
  UrdfComplaint complaint;
  urdf::ModelInterfaceSharedPtr model = urdf::parseURDF(text);
  if (model) return model;
  const bool xacro = text.find("<xacro:") != std::string::npos;
  throw Error("is not a URDF model: {}{}", complaint.text, xacro ? " (expand it with xacro first)" : "");
}

Vec3 FromUrdf(const urdf::Vector3& vector) { return {vector.x, vector.y, vector.z}; }

Pose FromUrdf(const urdf::Pose& pose) {
  const urdf::Rotation& turn = pose.rotation;
  return Eigen::Translation3d(kMmPerM * FromUrdf(pose.position)) * Eigen::Quaterniond(turn.w, turn.x, turn.y, turn.z);
}

std::vector<Visual> VisualsOf(const urdf::Link& link) {
  std::vector<Visual> visuals;
  for (const urdf::VisualSharedPtr& source : link.visual_array) {
    Visual visual{Visual::Shape::kMesh, Vec3::Zero(), FromUrdf(source->origin)};
    if (const auto* box = dynamic_cast<const urdf::Box*>(source->geometry.get())) {
      visual.shape = Visual::Shape::kBox;
      visual.size_mm = kMmPerM * FromUrdf(box->dim);
    } else if (const auto* cylinder = dynamic_cast<const urdf::Cylinder*>(source->geometry.get())) {
      visual.shape = Visual::Shape::kCylinder;
      visual.size_mm = kMmPerM * Vec3(2 * cylinder->radius, 2 * cylinder->radius, cylinder->length);
    } else if (const auto* sphere = dynamic_cast<const urdf::Sphere*>(source->geometry.get())) {
      visual.shape = Visual::Shape::kSphere;
      visual.size_mm = Vec3::Constant(2 * kMmPerM * sphere->radius);
    }
    visuals.push_back(visual);
  }
  return visuals;
}

Joint FreeJoint(const urdf::Joint& source) {
  Joint joint{source.name, source.type == urdf::Joint::PRISMATIC, false, -kPi, kPi};
  if (source.type == urdf::Joint::CONTINUOUS) return joint;
  const double scale = joint.linear ? kMmPerM : 1.0;
  if (!(source.limits->lower < source.limits->upper)) {
    throw Error("joint '{}' needs a lower limit below its upper; a joint without limits is 'continuous'", source.name);
  }
  return {source.name, joint.linear, true, scale * source.limits->lower, scale * source.limits->upper};
}

void AddSubtree(const urdf::ModelInterface& model, const urdf::Link& source, const urdf::Joint* held_by, int parent,
                Robot& robot) {
  if (robot.FindLink(source.name) >= 0)
    throw Error("link '{}' is the child of two joints; loops are not supported", source.name);
  if (robot.links.size() == kMaxLinks) throw Error("has more than {} links", kMaxLinks);
  Link link;
  link.name = source.name;
  link.parent = parent;
  link.visuals = VisualsOf(source);
  if (held_by != nullptr) {
    link.joint_name = held_by->name;
    link.parent_from_joint = FromUrdf(held_by->parent_to_joint_origin_transform);
    if (!(link.parent_from_joint.translation().norm() <= kMaxOffsetM * kMmPerM)) {
      throw Error("joint '{}' is over {} m from its parent; a URDF's lengths are in metres", held_by->name,
                  kMaxOffsetM);
    }
  }
  if (held_by != nullptr && held_by->type != urdf::Joint::FIXED) {
    if (held_by->type == urdf::Joint::FLOATING || held_by->type == urdf::Joint::PLANAR) {
      throw Error("joint '{}' is floating or planar; write it as prismatic and continuous joints", held_by->name);
    }
    if (!(FromUrdf(held_by->axis).norm() > 0)) throw Error("joint '{}' moves, but its axis is zero", held_by->name);
    link.axis = FromUrdf(held_by->axis).normalized();
    link.slides = held_by->type == urdf::Joint::PRISMATIC;
    if (!held_by->mimic) {
      link.joint = robot.joint_count();
      robot.joints.push_back(FreeJoint(*held_by));
    }
  }
  const int index = static_cast<int>(robot.links.size());
  robot.links.push_back(std::move(link));
  for (const urdf::JointSharedPtr& joint : source.child_joints) {
    AddSubtree(model, *model.getLink(joint->child_link_name), joint.get(), index, robot);
  }
}

// Follows a chain of mimics to the joint that moves by itself.
void ResolveMimic(const urdf::ModelInterface& model, const Robot& robot, Link& link) {
  urdf::JointConstSharedPtr leader = model.getJoint(link.joint_name);
  if (leader->type == urdf::Joint::FIXED || !leader->mimic) return;
  for (int depth = 0; leader->mimic; ++depth) {
    link.offset += link.multiplier * leader->mimic->offset;
    link.multiplier *= leader->mimic->multiplier;
    const std::string name = leader->mimic->joint_name;
    leader = model.getJoint(name);
    if (!leader || leader->type == urdf::Joint::FIXED || depth == kMaxLinks) {
      throw Error("joint '{}' mimics '{}', which is missing, fixed, or mimics it in turn", link.joint_name, name);
    }
  }
  link.joint = robot.JointNamed(leader->name);
  const double scale = link.slides ? kMmPerM : 1.0;
  link.offset *= scale;
  link.multiplier *= scale / (robot.joints[link.joint].linear ? kMmPerM : 1.0);
}

}  // namespace

Robot ParseUrdf(const std::string& text, const std::filesystem::path& path) try {
  const urdf::ModelInterfaceSharedPtr model = ParseModel(text);
  Robot robot;
  robot.name = model->getName();
  // The links own each other, so those of a loop would never be freed.
  const std::shared_ptr<void> unlink(nullptr, [&](void*) {
    for (const auto& [name, link] : model->links_) link->child_links.clear();
  });
  AddSubtree(*model, *model->getRoot(), nullptr, -1, robot);
  if (robot.links.size() != model->links_.size()) throw Error("has links that form a loop apart from the root");
  if (robot.joints.empty()) throw Error("has no joint that moves");
  if (robot.joints.size() > kMaxJoints) throw Error("has more than {} moving joints", kMaxJoints);
  for (std::size_t i = 1; i < robot.links.size(); ++i) ResolveMimic(*model, robot, robot.links[i]);
  return robot;
} catch (const std::exception& error) {
  throw Error("{}: {}", path.string(), error.what());
}

}  // namespace stria
