#include "core/robot/bundle.h"

#include <algorithm>
#include <utility>

#include "core/base/statistics.h"
#include "core/base/units.h"
#include "core/robot/schur_system.h"

namespace stria {
namespace {

using Twist = Eigen::Matrix<double, 6, 1>;
using CornerColumn = Eigen::Matrix<double, 8, 1>;

constexpr double kHalfWeightError = 3.0;  // Of Cauchy's loss, in a sighting's RMS standard deviations.
// Real lenses and prints leave about this noise, which one or two sightings cannot reveal.
constexpr double kUncheckedNoise = 6.0;
constexpr double kLeverMm = 40.0;  // A marker is turned by about its misplacement over this.
constexpr double kVague = 10.0;    // In Joint::unit: the sigma of a joint about which nothing is known.

Twist TwistOf(const Pose& motion) {
  Twist twist;
  twist << RodriguesFromRotation(motion.linear()), motion.translation();
  return twist;
}

// A sighting's whitening, once its size in the image may be out by a further share whose sigma is `size_sigma`.
QuadCovariance WithSizeInDoubt(const MarkerSighting& sighting, double size_sigma) {
  CornerColumn growth;
  for (int k = 0; k < 4; ++k) growth.segment<2>(2 * k) = sighting.corners[k] - MeanCorner(sighting.corners);
  const CornerColumn along = size_sigma * sighting.whitening.lazyProduct(growth);
  const double shrink = (1 - 1 / std::sqrt(1 + along.squaredNorm())) / along.squaredNorm();
  const Eigen::Matrix<double, 1, 8> seen = along.transpose().lazyProduct(sighting.whitening);
  return sighting.whitening - shrink * along.lazyProduct(seen);
}

}  // namespace

struct RobotBundleSolver::Workspace {
  // One sighting's whitened residuals, and their derivatives by the unknowns that it depends on.
  struct Linearised {
    CornerColumn residual;
    double error_px = 0.0;
    int first = 0;  // In the lists of columns.
    int count = 0;
  };

  struct ShotWork {
    std::vector<Linearised> sightings;
    std::vector<CornerColumn> columns;
    std::vector<int> unknowns;
    std::array<int, kMaxJoints> joint_at{};
    int speeds_at = -1;
  };

  struct FreeCamera {
    int at = -1;  // The first of its unknowns, or -1 if it is held.
    Pose start = Pose::Identity();
    PoseCovariance information = PoseCovariance::Zero();
  };

  std::vector<ShotWork> shots;
  std::vector<FreeCamera> cameras;
  std::vector<int> marker_at;                 // The first of its unknowns, or -1.
  std::array<std::vector<double>, 2> errors;  // On moving links, then on the root.
  SchurSystem system;
};

namespace {

using Linearised = RobotBundleSolver::Workspace::Linearised;
using ShotWork = RobotBundleSolver::Workspace::ShotWork;

// One solution.
class BundleDescent {
 public:
  BundleDescent(RobotBundle& bundle, RobotBundleSolver::Workspace& work)
      : bundle_(bundle),
        robot_(*bundle.robot),
        work_(work),
        shots_(work.shots),
        marker_at_(work.marker_at),
        system_(work.system) {
    shots_.resize(bundle.shots.size());
    bundle.link_from_marker.clear();
    for (const Mount& mount : robot_.markers) bundle.link_from_marker.push_back(mount.link_from_marker);
    for (std::size_t s = 0; BundleShot & shot : bundle.shots) {
      MakeRoom(shot, shots_[s++]);
      shot.speeds = shot.known_speeds ? shot.known_speeds->mean : JointVector::Zero(robot_.joint_count());
    }
    NumberUnknowns();
  }

  bool Run() {
    constexpr int kMaxIterations = 40;
    bool settled = false;
    for (int iteration = 0;; ++iteration) {
      const bool last = settled || iteration == kMaxIterations;
      for (std::size_t s = 0; s < shots_.size(); ++s) Linearise(bundle_.shots[s], shots_[s]);
      Weigh();
      system_.Clear();
      AddPlacePriors();
      for (std::size_t s = 0; s < shots_.size(); ++s) AddShot(bundle_.shots[s], shots_[s], last);
      const double gain = system_.Solve();
      if (!std::isfinite(gain)) return false;
      if (last) return Report();
      Move();
      settled = gain < 0.2;  // A step of under half a sigma in all unknowns together.
    }
  }

 private:
  // No sighting ties two markers together, or two shots. Whichever have more unknowns are the system's blocks.
  void NumberUnknowns() {
    int next = 0;
    const auto take = [&](int count) { return std::exchange(next, next + count); };
    work_.cameras.clear();
    for (const Viewpoint& view : bundle_.views) {
      auto& camera = work_.cameras.emplace_back();
      if (!view.camera_from_world || !view.covariance) continue;
      camera = {take(6), *view.camera_from_world, InvertPositive(*view.covariance)};
    }
    int each_shot = bundle_.shots[0].known_speeds ? robot_.joint_count() : 0;
    for (int j = 0; j < robot_.joint_count(); ++j) {
      const int at = Shared(j) ? take(1) : -1;
      for (ShotWork& shot : shots_) shot.joint_at[j] = at;
      each_shot += Shared(j) ? 0 : 1;
    }
    const auto number_shots = [&] {
      for (ShotWork& shot : shots_) {
        for (int j = 0; j < robot_.joint_count(); ++j) {
          if (!Shared(j)) shot.joint_at[j] = take(1);
        }
        if (bundle_.shots[0].known_speeds) shot.speeds_at = take(robot_.joint_count());
      }
    };
    const int markers = MarkFreeMarkers();
    const int shots = static_cast<int>(shots_.size());
    const bool by_marker = 6 * markers > each_shot * shots;
    if (by_marker) number_shots();
    const int before_markers = next;
    for (int& at : marker_at_) at = at < 0 ? at : take(6);
    by_marker ? system_.Reshape(before_markers, markers, 6) : system_.Reshape(next, shots, each_shot);
    if (!by_marker) number_shots();
  }

  // Returns how many there are.
  int MarkFreeMarkers() {
    marker_at_.assign(robot_.markers.size(), -1);
    for (const BundleShot& shot : bundle_.shots) {
      for (const MarkerSighting& sighting : shot.shot->sightings) {
        if (PlacementMm(sighting.marker) > 0) marker_at_[sighting.marker] = 0;
      }
    }
    return static_cast<int>(std::ranges::count(marker_at_, 0));
  }

  // For as many sightings as the shot has room for.
  void MakeRoom(BundleShot& shot, ShotWork& work) {
    const std::size_t most = shot.shot->sightings.capacity();
    for (auto* list : {&shot.errors, &shot.errors_px, &work_.errors[0], &work_.errors[1]}) list->reserve(most);
    work.sightings.reserve(most);
    work.columns.reserve(most * (12 + robot_.joints.size()));
    work.unknowns.reserve(work.columns.capacity());
  }

  [[nodiscard]] double PlacementMm(std::size_t marker) const {
    return std::hypot(robot_.markers[marker].placement_mm, bundle_.misplacement_mm);
  }

  [[nodiscard]] bool Shared(int joint) const { return (bundle_.shared_joints & JointBit(joint)) != 0; }

  void Linearise(const BundleShot& shot, ShotWork& work) {
    work.sightings.clear();
    work.columns.clear();
    work.unknowns.clear();
    double posture_delay_s = NAN;
    for (const MarkerSighting& sighting : shot.shot->sightings) {
      const double delay_s = shot.known_speeds ? shot.shot->delays_s[sighting.camera] : 0.0;
      if (delay_s != posture_delay_s) posture_.Set(robot_, shot.positions + delay_s * shot.speeds);
      posture_delay_s = delay_s;
      Linearise(sighting, delay_s, work);
    }
  }

  void Linearise(const MarkerSighting& sighting, double delay_s, ShotWork& work) const {
    const Mount& mount = robot_.markers[sighting.marker];
    const Viewpoint& view = bundle_.views[sighting.camera];
    const Pose& camera_from_world = *view.camera_from_world;
    const Pose camera_from_marker =
        camera_from_world * posture_.world_from_link(mount.link) * bundle_.link_from_marker[sighting.marker];
    // By a turn and a shift of the marker about the camera's origin. Every unknown amounts to one.
    Eigen::Matrix<double, 8, 6> by_twist;
    CornerColumn residual;
    for (int k = 0; k < 4; ++k) {
      Vec3 point = camera_from_marker * mount.Corner(k);
      point.z() = std::max(point.z(), 1.0);
      Eigen::Matrix<double, 2, 3> by_point;
      residual.segment<2>(2 * k) = sighting.corners[k] - view.lens.Project(point, &by_point);
      for (int axis = 0; axis < 2; ++axis) {
        by_twist.row(2 * k + axis) << point.cross(by_point.row(axis).transpose()).transpose(), by_point.row(axis);
      }
    }
    const double size_sigma = 0.5 * bundle_.misplacement_mm / kCoverageFactor / mount.size_mm;
    const QuadCovariance whitening = size_sigma > 0 ? WithSizeInDoubt(sighting, size_sigma) : sighting.whitening;
    by_twist = whitening.lazyProduct(by_twist).eval();
    const int first = static_cast<int>(work.columns.size());
    const auto add = [&](int unknown, const Pose& camera_from_frame, const Vec3& turn, const Vec3& shift) {
      Twist twist;
      twist.head<3>() = camera_from_frame.linear() * turn;
      twist.tail<3>() = camera_from_frame.linear() * shift + camera_from_frame.translation().cross(twist.head<3>());
      work.columns.emplace_back(by_twist.lazyProduct(twist));
      work.unknowns.push_back(unknown);
    };
    for (int k = 0; k < 6 && work_.cameras[sighting.camera].at >= 0; ++k) {
      work.columns.emplace_back(by_twist.col(k));
      work.unknowns.push_back(work_.cameras[sighting.camera].at + k);
    }
    for (int k = 0; k < 6 && marker_at_[sighting.marker] >= 0; ++k) {
      const Twist unit = Twist::Unit(k);
      add(marker_at_[sighting.marker] + k, camera_from_marker, unit.head<3>(), unit.tail<3>());
    }
    posture_.ForEachMotion(mount.link, [&](int joint, const Vec3& turn, const Vec3& shift) {
      add(work.joint_at[joint], camera_from_world, turn, shift);
      if (delay_s != 0.0) add(work.speeds_at + joint, camera_from_world, delay_s * turn, delay_s * shift);
    });
    work.sightings.push_back(
        {whitening.lazyProduct(residual), residual.norm() / 2, first, static_cast<int>(work.columns.size()) - first});
  }

  // Markers on the root and on moving links are wrong in different ways, so each kind has its own noise.
  void Weigh() {
    auto& errors = work_.errors;
    for (std::vector<double>& kind : errors) kind.clear();
    for (std::size_t s = 0; s < shots_.size(); ++s) {
      for (std::size_t i = 0; i < shots_[s].sightings.size(); ++i) {
        errors[robot_.OnRoot(bundle_.shots[s].shot->sightings[i].marker)].push_back(Rms8(shots_[s].sightings[i]));
      }
    }
    for (int kind = 0; kind < 2; ++kind) {
      // A fit to few sightings hides part of their error.
      const double hidden = 1.0 + 1.0 / static_cast<double>(errors[kind].size() + 1);
      noise_[kind] = std::max(1.0, 1.1 * hidden * Median(errors[kind]));
      variance_[kind] = Square(noise_[kind]) + Square(kUncheckedNoise / std::max<double>(1, errors[kind].size()));
    }
  }

  static double Rms8(const Linearised& sighting) { return std::sqrt(sighting.residual.squaredNorm() / 8); }

  void AddPlacePriors() {
    for (std::size_t c = 0; c < work_.cameras.size(); ++c) {
      const auto& [at, start, information] = work_.cameras[c];
      if (at < 0) continue;
      const Twist pull = -information.lazyProduct(TwistOf(*bundle_.views[c].camera_from_world * start.inverse()));
      for (int row = 0; row < 6; ++row) {
        system_.Pull(at + row, pull[row]);
        for (int column = 0; column <= row; ++column) system_.Add(at + row, at + column, information(row, column));
      }
    }
    for (std::size_t m = 0; m < marker_at_.size(); ++m) {
      if (marker_at_[m] < 0) continue;
      const Twist moved = TwistOf(robot_.markers[m].link_from_marker.inverse() * bundle_.link_from_marker[m]);
      const double sigma_mm = PlacementMm(m) / kCoverageFactor;
      for (int k = 0; k < 6; ++k) Believe(marker_at_[m] + k, -moved[k], k < 3 ? sigma_mm / kLeverMm : sigma_mm);
    }
  }

  void Believe(int unknown, double step, double sigma) {
    system_.Add(unknown, unknown, 1.0 / Square(sigma));
    system_.Pull(unknown, step / Square(sigma));
  }

  void AddShot(BundleShot& shot, const ShotWork& work, bool last) {
    shot.errors.clear();
    shot.errors_px.clear();
    for (std::size_t i = 0; i < work.sightings.size(); ++i) {
      const Linearised& sighting = work.sightings[i];
      const bool kind = robot_.OnRoot(shot.shot->sightings[i].marker);
      const double error = Rms8(sighting) / noise_[kind];
      shot.errors.push_back(error);
      shot.errors_px.push_back(sighting.error_px);
      if (last && error > RobotBundle::kOutlier) continue;
      const double weight = 1.0 / (variance_[kind] * (1.0 + Square(error / kHalfWeightError)));
      for (int a = sighting.first; a < sighting.first + sighting.count; ++a) {
        const CornerColumn weighted = weight * work.columns[a];
        system_.Pull(work.unknowns[a], weighted.dot(sighting.residual));
        for (int b = sighting.first; b <= a; ++b) {
          // A joint and its mimic on one chain give two columns of one unknown.
          const double times = b != a && work.unknowns[b] == work.unknowns[a] ? 2 : 1;
          system_.Add(work.unknowns[a], work.unknowns[b], times * weighted.dot(work.columns[b]));
        }
      }
    }
    for (int j = 0; j < robot_.joint_count(); ++j) {
      // Until the end, this damps the joints that the images say little about.
      Believe(work.joint_at[j], 0.0, (last ? kVague : 0.1) * robot_.joints[j].unit());
      if (const auto& known = shot.known_positions)
        Believe(work.joint_at[j], known->mean[j] - shot.positions[j], known->sigma[j]);
      if (const auto& known = shot.known_speeds)
        Believe(work.speeds_at + j, known->mean[j] - shot.speeds[j], known->sigma[j]);
    }
  }

  void Move() {
    const auto step = system_.step();
    const auto motion = [&](int at) { return MakePose(step.block<3, 1>(at, 0), step.block<3, 1>(at + 3, 0)); };
    for (std::size_t c = 0; c < work_.cameras.size(); ++c) {
      std::optional<Pose>& pose = bundle_.views[c].camera_from_world;
      if (work_.cameras[c].at >= 0) pose = motion(work_.cameras[c].at) * *pose;
    }
    for (std::size_t m = 0; m < marker_at_.size(); ++m) {
      Pose& pose = bundle_.link_from_marker[m];
      if (marker_at_[m] >= 0) pose = pose * motion(marker_at_[m]);
    }
    for (std::size_t s = 0; s < shots_.size(); ++s) {
      BundleShot& shot = bundle_.shots[s];
      for (int j = 0; j < robot_.joint_count(); ++j) {
        shot.positions[j] += step(shots_[s].joint_at[j], 0);
        if (shot.known_speeds) shot.speeds[j] += step(shots_[s].speeds_at + j, 0);
      }
    }
  }

  void ReportCovariances() {
    for (std::size_t c = 0; c < work_.cameras.size(); ++c) {
      if (work_.cameras[c].at >= 0) system_.Covariance(work_.cameras[c].at, *bundle_.views[c].covariance);
    }
    bundle_.marker_sigmas_mm.clear();
    for (const int at : marker_at_) {
      Mat3 covariance = Mat3::Zero();
      if (at >= 0) system_.Covariance(at + 3, covariance);
      bundle_.marker_sigmas_mm.push_back(std::sqrt(covariance.diagonal().maxCoeff()));
    }
  }

  bool Report() {
    bundle_.noise = noise_[0];
    if (bundle_.with_covariances) ReportCovariances();
    bool finite = true;
    for (std::size_t s = 0; s < shots_.size(); ++s) {
      JointVector& sigmas = bundle_.shots[s].sigmas;
      sigmas.resize(robot_.joint_count());
      for (int j = 0; j < robot_.joint_count(); ++j) system_.Covariance(shots_[s].joint_at[j], sigmas.segment(j, 1));
      sigmas = sigmas.cwiseSqrt();
      finite = finite && sigmas.allFinite();
    }
    return finite;
  }

  RobotBundle& bundle_;
  const Robot& robot_;
  RobotBundleSolver::Workspace& work_;
  std::vector<ShotWork>& shots_;
  std::vector<int>& marker_at_;
  SchurSystem& system_;
  std::array<double, 2> noise_{};  // On moving links, then on the root.
  std::array<double, 2> variance_{};
  Posture posture_;
};

}  // namespace

RobotBundleSolver::RobotBundleSolver() : workspace_(std::make_unique<Workspace>()) {}
RobotBundleSolver::RobotBundleSolver(RobotBundleSolver&&) noexcept = default;
RobotBundleSolver::~RobotBundleSolver() = default;

bool RobotBundleSolver::Solve(RobotBundle& bundle) { return BundleDescent(bundle, *workspace_).Run(); }

double RobotBundle::Cost(double scale) const {
  double cost = 0.0;
  for (const BundleShot& shot : shots) {
    for (const double error : shot.errors) {
      const double bounded = std::min(error * noise / scale, 3 * kOutlier);
      cost += 8 * Square(kHalfWeightError) * std::log1p(Square(bounded / kHalfWeightError));
    }
  }
  return cost;
}

}  // namespace stria
