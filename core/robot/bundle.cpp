#include "core/robot/bundle.h"

#include <algorithm>
#include <utility>

#include "core/base/statistics.h"
#include "core/base/units.h"
#include "core/robot/positive_matrix.h"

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
    ReusedMatrix own_factor;
    ReusedMatrix own_by_common;  // Its last column is the step that the shot's own unknowns would take alone.
    double own_gain = 0.0;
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
  ReusedMatrix system;                        // Of the common unknowns: a lower triangle, and the gradient below it.
  ReusedMatrix coupling;
  ReusedMatrix column;
};

namespace {

using Linearised = RobotBundleSolver::Workspace::Linearised;
using ShotWork = RobotBundleSolver::Workspace::ShotWork;

// One solution. Unknowns are numbered with those common to all shots first, and then one shot's own.
class BundleDescent {
 public:
  BundleDescent(RobotBundle& bundle, RobotBundleSolver::Workspace& work)
      : bundle_(bundle), robot_(*bundle.robot), work_(work), shots_(work.shots), marker_at_(work.marker_at) {
    shots_.resize(bundle.shots.size());
    work.cameras.clear();
    for (const Viewpoint& view : bundle.views) {
      auto& camera = work.cameras.emplace_back();
      if (!view.camera_from_world || !view.covariance) continue;
      camera = {std::exchange(common_, common_ + 6), *view.camera_from_world, InvertPositive(*view.covariance)};
    }
    marker_at_.assign(robot_.markers.size(), -1);
    for (const BundleShot& shot : bundle.shots) {
      for (const MarkerSighting& sighting : shot.shot->sightings) {
        int& at = marker_at_[sighting.marker];
        if (at < 0 && PlacementMm(sighting.marker) > 0) at = std::exchange(common_, common_ + 6);
      }
    }
    bundle.link_from_marker.clear();
    for (const Mount& mount : robot_.markers) bundle.link_from_marker.push_back(mount.link_from_marker);
    for (int j = 0; j < robot_.joint_count(); ++j) {
      if (Shared(j)) joint_at_[j] = common_++;
    }
    speed_at_ = common_;
    for (int j = 0; j < robot_.joint_count(); ++j) {
      if (!Shared(j)) joint_at_[j] = speed_at_++;
    }
    for (std::size_t s = 0; BundleShot & shot : bundle.shots) {
      MakeRoom(shot, shots_[s++]);
      shot.speeds = shot.known_speeds ? shot.known_speeds->mean : JointVector::Zero(robot_.joint_count());
    }
  }

  bool Run() {
    constexpr int kMaxIterations = 40;
    bool settled = false;
    for (int iteration = 0;; ++iteration) {
      const bool last = settled || iteration == kMaxIterations;
      for (std::size_t s = 0; s < shots_.size(); ++s) Linearise(bundle_.shots[s], shots_[s]);
      Weigh();
      auto system = work_.system.Zeroed(common_ + 1, common_);
      AddCommonPriors(system);
      for (std::size_t s = 0; s < shots_.size(); ++s) Eliminate(bundle_.shots[s], shots_[s], last, system);
      FactorPositive(system.topRows(common_));
      if (last) return Report(system.topRows(common_));
      auto step = work_.column.Zeroed(common_, 1);
      step = system.row(common_).transpose();
      SolveFactored(system.topRows(common_), step);
      const double gain = Move(step.col(0)) + step.col(0).dot(system.row(common_));
      if (!std::isfinite(gain)) return false;
      settled = gain < 0.2;  // A step of under half a sigma in all unknowns together.
    }
  }

 private:
  using System = Eigen::Map<Eigen::MatrixXd>;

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
      add(joint_at_[joint], camera_from_world, turn, shift);
      if (delay_s != 0.0) add(speed_at_ + joint, camera_from_world, delay_s * turn, delay_s * shift);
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

  void AddCommonPriors(System& system) const {
    for (std::size_t c = 0; c < work_.cameras.size(); ++c) {
      const auto& [at, start, information] = work_.cameras[c];
      if (at < 0) continue;
      system.block<6, 6>(at, at) += information;
      const Twist moved = TwistOf(*bundle_.views[c].camera_from_world * start.inverse());
      system.block<1, 6>(common_, at) -= information.lazyProduct(moved).transpose();
    }
    for (std::size_t m = 0; m < marker_at_.size(); ++m) {
      if (marker_at_[m] < 0) continue;
      const Twist moved = TwistOf(robot_.markers[m].link_from_marker.inverse() * bundle_.link_from_marker[m]);
      for (int k = 0; k < 6; ++k) {
        const double weight = Square(kCoverageFactor * (k < 3 ? kLeverMm : 1.0) / PlacementMm(m));
        system(marker_at_[m] + k, marker_at_[m] + k) += weight;
        system(common_, marker_at_[m] + k) -= weight * moved[k];
      }
    }
  }

  // Adds one shot to the common system, less what its own unknowns can explain: the Schur complement.
  void Eliminate(BundleShot& shot, ShotWork& work, bool last, System& system) const {
    const int own = speed_at_ - common_ + (shot.known_speeds ? robot_.joint_count() : 0);
    System own_system = work.own_factor.Zeroed(own, own);
    System coupling = work_.coupling.Zeroed(own, common_ + 1);
    const auto add = [&](int one, int other, double value) {
      const int row = std::max(one, other);
      const int column = std::min(one, other);
      (row < common_      ? system(row, column)
       : column < common_ ? coupling(row - common_, column)
                          : own_system(row - common_, column - common_)) += value;
    };
    const auto pull = [&](int row, double value) {
      (row < common_ ? system(common_, row) : coupling(row - common_, common_)) += value;
    };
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
        pull(work.unknowns[a], weighted.dot(sighting.residual));
        for (int b = sighting.first; b <= a; ++b) {
          // A joint and its mimic on one chain give two columns of one unknown.
          const double times = b != a && work.unknowns[b] == work.unknowns[a] ? 2 : 1;
          add(work.unknowns[a], work.unknowns[b], times * weighted.dot(work.columns[b]));
        }
      }
    }
    const auto believe = [&](int unknown, const JointBelief& belief, int j, double value) {
      add(unknown, unknown, 1.0 / Square(belief.sigma[j]));
      pull(unknown, (belief.mean[j] - value) / Square(belief.sigma[j]));
    };
    for (int j = 0; j < robot_.joint_count(); ++j) {
      // Until the end, this damps the joints that the images say little about.
      add(joint_at_[j], joint_at_[j], 1.0 / Square((last ? kVague : 0.1) * robot_.joints[j].unit()));
      if (shot.known_positions) believe(joint_at_[j], *shot.known_positions, j, shot.positions[j]);
      if (shot.known_speeds) believe(speed_at_ + j, *shot.known_speeds, j, shot.speeds[j]);
    }
    System own_by_common = work.own_by_common.Zeroed(own, common_ + 1);
    own_by_common = coupling;
    FactorPositive(own_system);
    SolveFactored(own_system, own_by_common);
    work.own_gain = own_by_common.col(common_).dot(coupling.col(common_));
    for (int k = 0; k < common_; ++k) {
      if (coupling.col(k).isZero(0.0)) continue;  // Each shot sees only some of the markers.
      const int rest = common_ + 1 - k;
      system.col(k).tail(rest) -= own_by_common.rightCols(rest).transpose().lazyProduct(coupling.col(k));
    }
  }

  // Returns the gain of the shots' own unknowns.
  double Move(const Eigen::Ref<const Eigen::VectorXd>& common_step) {
    const auto motion = [&](int at) { return MakePose(common_step.segment<3>(at), common_step.segment<3>(at + 3)); };
    for (std::size_t c = 0; c < work_.cameras.size(); ++c) {
      std::optional<Pose>& pose = bundle_.views[c].camera_from_world;
      if (work_.cameras[c].at >= 0) pose = motion(work_.cameras[c].at) * *pose;
    }
    for (std::size_t m = 0; m < marker_at_.size(); ++m) {
      Pose& pose = bundle_.link_from_marker[m];
      if (marker_at_[m] >= 0) pose = pose * motion(marker_at_[m]);
    }
    double gain = 0.0;
    for (std::size_t s = 0; s < shots_.size(); ++s) {
      BundleShot& shot = bundle_.shots[s];
      const System own = shots_[s].own_by_common.view();
      const auto step = [&](int at) {
        if (at < common_) return common_step[at];
        return own(at - common_, common_) - own.row(at - common_).head(common_).dot(common_step);
      };
      for (int j = 0; j < robot_.joint_count(); ++j) {
        shot.positions[j] += step(joint_at_[j]);
        if (shot.known_speeds) shot.speeds[j] += step(speed_at_ + j);
      }
      gain += shots_[s].own_gain;
    }
    return gain;
  }

  // That of one unknown of a factored system.
  [[nodiscard]] double Variance(const ConstMatrixRef& factor, int at) const {
    System unit = work_.column.Zeroed(factor.rows() - at, 1);
    unit(0, 0) = 1.0;
    HalfSolve(factor.bottomRightCorner(unit.rows(), unit.rows()), unit);
    return unit.squaredNorm();
  }

  [[nodiscard]] double JointVariance(const ConstMatrixRef& factor, ShotWork& work, int joint) const {
    const int at = joint_at_[joint];
    if (Shared(joint)) return Variance(factor, at);
    const double own = Variance(work.own_factor.view(), at - common_);
    System by_common = work_.column.Zeroed(common_, 1);
    by_common = work.own_by_common.view().row(at - common_).head(common_).transpose();
    HalfSolve(factor, by_common);
    return own + by_common.squaredNorm();
  }

  void ReportCovariances(const ConstMatrixRef& factor) {
    for (std::size_t c = 0; c < work_.cameras.size(); ++c) {
      const int at = work_.cameras[c].at;
      if (at < 0) continue;
      System half = work_.column.Zeroed(common_, 6);
      half.middleRows<6>(at).setIdentity();
      HalfSolve(factor, half);
      bundle_.views[c].covariance = half.transpose().lazyProduct(half);
    }
    bundle_.marker_sigmas_mm.clear();
    for (const int at : marker_at_) {
      double variance = 0.0;
      for (int k = 3; k < 6 && at >= 0; ++k) variance = std::max(variance, Variance(factor, at + k));
      bundle_.marker_sigmas_mm.push_back(std::sqrt(variance));
    }
  }

  bool Report(const ConstMatrixRef& factor) {
    bundle_.noise = noise_[0];
    if (bundle_.with_covariances) ReportCovariances(factor);
    bool finite = factor.diagonal().allFinite();
    for (std::size_t s = 0; s < shots_.size(); ++s) {
      JointVector& sigmas = bundle_.shots[s].sigmas;
      sigmas.resize(robot_.joint_count());
      for (int j = 0; j < robot_.joint_count(); ++j) sigmas[j] = std::sqrt(JointVariance(factor, shots_[s], j));
      finite = finite && sigmas.allFinite();
    }
    return finite;
  }

  RobotBundle& bundle_;
  const Robot& robot_;
  RobotBundleSolver::Workspace& work_;
  std::vector<ShotWork>& shots_;
  std::vector<int>& marker_at_;
  std::array<int, kMaxJoints> joint_at_{};
  int common_ = 0;
  int speed_at_ = 0;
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
