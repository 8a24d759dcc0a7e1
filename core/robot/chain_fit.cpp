#include "core/robot/chain_fit.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "core/base/units.h"
#include "core/robot/positive_matrix.h"

namespace stria {

PerJoint<JointBlock> BlocksOf(const Robot& robot, std::span<ChainGroup> groups) {
  std::array<bool, kMaxLinks> shown{};
  for (const ChainGroup& group : groups) shown[group.link] = true;
  PerJoint<JointBlock> blocks;
  std::array<std::size_t, kMaxLinks> block_of{};
  std::uint64_t placed = 0;
  for (int link = 0; link < std::ssize(robot.links); ++link) {
    if (!shown[link]) continue;
    const std::uint64_t moving = robot.JointsMoving(link);
    if ((moving & ~placed) != 0) blocks.push_back({moving & ~placed, {}});
    placed |= moving;
    for (std::size_t b = 0; b < blocks.size(); ++b) {
      if ((blocks[b].joints & moving) != 0) block_of[link] = b;
    }
  }
  const auto block = [&](const ChainGroup& group) { return block_of[group.link]; };
  std::ranges::sort(groups, {}, [&](const ChainGroup& group) { return std::pair(block(group), group.link); });
  for (std::size_t b = 0; b < blocks.size(); ++b) blocks[b].groups = std::ranges::equal_range(groups, b, {}, block);
  return blocks;
}

double ChainFit::Linearise(const JointVector& positions, double robust_mm) {
  information_.setZero(robot_.joint_count(), robot_.joint_count());
  gradient_.setZero(robot_.joint_count());
  posture_.Set(robot_, positions);
  double cost = 0.0;
  for (std::size_t next = 0; next < groups_.size();) {
    // The groups of one link are summed for a turn and a shift of that link, and only then spread over its joints.
    const int link = groups_[next].link;
    const Pose& world_from_link = posture_.world_from_link(link);
    Eigen::Matrix<double, 6, 7> by_twist = Eigen::Matrix<double, 6, 7>::Zero();
    for (; next < groups_.size() && groups_[next].link == link; ++next) {
      Eigen::Matrix<double, 6, 7> of_group = Eigen::Matrix<double, 6, 7>::Zero();
      double squares = 0.0;
      for (const ChainTerm& term : groups_[next].terms) {
        const Vec3 in_world =
            term.is_direction ? Vec3(world_from_link.linear() * term.in_link) : world_from_link * term.in_link;
        const Vec3 residual = term.weight * (term.target - in_world);
        squares += residual.squaredNorm();
        for (int row = 0; row < 3; ++row) {
          const Vec3 along = term.weight.row(row);
          if (along.isZero(0.0)) continue;
          Eigen::Matrix<double, 7, 1> line;
          line << in_world.cross(along), term.is_direction ? Vec3::Zero() : along, residual[row];
          of_group.noalias() += line.head<6>() * line.transpose();
        }
      }
      const double relative = squares / static_cast<double>(groups_[next].terms.size()) / Square(robust_mm);
      cost += relative > 0 ? squares * std::log1p(relative) / relative : squares;
      by_twist += of_group / (1.0 + relative);
    }
    posture_.ForEachMotion(link, [&](int joint, const Vec3& turn, const Vec3& shift) {
      const Eigen::Matrix<double, 1, 7> row =
          turn.transpose() * by_twist.topRows<3>() + shift.transpose() * by_twist.bottomRows<3>();
      gradient_[joint] += row[6];
      posture_.ForEachMotion(link, [&](int other, const Vec3& other_turn, const Vec3& other_shift) {
        information_(joint, other) += row.head<3>().dot(other_turn) + row.segment<3>(3).dot(other_shift);
      });
    });
  }
  return cost;
}

ChainSolution ChainFit::Descend(JointVector start, std::uint64_t free) {
  constexpr int kMaxSteps = 50;
  constexpr double kPastLimit = 0.05;  // In Joint::unit.
  // A wide loss first, lest the groups that happen to lie near the start decide.
  double robust_mm = std::max(robust_mm_, 256.0);
  for (int step = 0; step < kMaxSteps; ++step) {
    Linearise(start, robust_mm);
    for (int j = 0; j < robot_.joint_count(); ++j) {
      if ((free & JointBit(j)) == 0) {
        information_.row(j).setZero();
        information_.col(j).setZero();
        gradient_[j] = 0.0;
      }
      information_(j, j) += 1.0 / Square(robot_.joints[j].unit());
    }
    JointVector move = gradient_;
    FactorPositive(information_);
    SolveFactored(information_, move);
    if (!move.allFinite()) break;
    double largest = 0.0;
    for (int j = 0; j < robot_.joint_count(); ++j) {
      if (!robot_.joints[j].linear) largest = std::max(largest, std::abs(move[j]));
    }
    double moved = 0.0;
    for (int j = 0; j < robot_.joint_count(); ++j) {
      const Joint& joint = robot_.joints[j];
      if ((free & JointBit(j)) == 0) continue;
      const double slack = kPastLimit * joint.unit();
      const double position = joint.Unwrapped(start[j] + move[j] / std::max(1.0, largest / 0.7), start[j]);
      const double next = std::clamp(position, joint.lower - slack, joint.upper + slack);
      moved = std::max(moved, std::abs(joint.Difference(next, start[j])) / joint.unit());
      start[j] = next;
    }
    if (moved < 1e-4 && robust_mm == robust_mm_) break;
    if (moved < 0.05 || step > kMaxSteps / 2) robust_mm = std::max(robust_mm_, robust_mm / 4);
  }
  const double cost = Linearise(start, robust_mm_);
  return {start, std::isfinite(cost) ? cost : INFINITY};
}

ChainSolutions ChainFit::Search(const JointVector& others, std::uint64_t free) {
  int turning = 0;
  for (int j = 0; j < robot_.joint_count(); ++j) turning += (free & JointBit(j)) != 0 && !robot_.joints[j].linear;
  const int starts = std::min(kMaxChainStarts, 1 + 3 * turning * turning);
  // A Latin hypercube: each joint starts once from each part of its range.
  std::minstd_rand random;
  PerJoint<std::array<int, kMaxChainStarts>> strata(robot_.joints.size());
  for (auto& all : strata) {
    const std::span order = std::span(all).first(starts);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
  }
  ChainSolutions solutions;
  for (int k = 0; k < starts; ++k) {
    JointVector start = others;
    for (int j = 0; j < robot_.joint_count(); ++j) {
      if ((free & JointBit(j)) == 0) continue;
      const Joint& joint = robot_.joints[j];
      const double range = joint.linear ? joint.upper - joint.lower : std::min(joint.upper - joint.lower, 2 * kPi);
      const double share = (strata[j][k] + 0.5) / starts;
      start[j] = 0.5 * (joint.lower + joint.upper) + range * (share - 0.5);
    }
    solutions.push_back(Descend(start, free));
  }
  KeepDistinct(robot_, free, solutions.size(), solutions);
  return solutions;
}

void KeepDistinct(const Robot& robot, std::uint64_t compared, std::size_t most, ChainSolutions& solutions) {
  std::ranges::sort(solutions, {}, &ChainSolution::cost);
  std::size_t kept = 0;
  for (const ChainSolution& solution : solutions) {
    const auto alike = [&](const ChainSolution& other) {
      for (int j = 0; j < robot.joint_count(); ++j) {
        const Joint& joint = robot.joints[j];
        const double apart = std::abs(joint.Difference(solution.positions[j], other.positions[j]));
        if ((compared & JointBit(j)) != 0 && apart > 0.03 * joint.unit()) return false;
      }
      return true;
    };
    if (kept < most && std::none_of(solutions.data(), solutions.data() + kept, alike)) solutions[kept++] = solution;
  }
  solutions.resize(kept);
}

}  // namespace stria
