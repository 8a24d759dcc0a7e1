#include <deque>
#include <set>

#include "daemon/capture/frame_matcher.h"
#include "daemon/capture/frame_ring.h"
#include "drivers/device/frame_clock.h"
#include "tests/support/property.h"

namespace stria {
namespace {

TEST(FrameRing, IsABoundedQueueThatNeverTouchesAFrameInUse) {
  ExpectAlways([] {
    const auto size = *rc::gen::inRange<std::size_t>(1, 9);
    const auto ring = std::make_shared<FrameRing>(size);
    std::deque<std::uint64_t> queued;
    std::vector<std::pair<FramePtr, std::uint64_t>> held;
    std::uint64_t taken = 0;
    std::uint64_t dropped = 0;
    for (const std::uint8_t choice : *rc::gen::scale(3.0, rc::gen::arbitrary<std::vector<std::uint8_t>>())) {
      if (choice % 4 < 2) {
        ring->Writable().sequence = ++taken;
        const bool room = queued.size() + held.size() < size;
        RC_ASSERT(ring->Push() == room);
        room ? queued.push_back(taken) : void(++dropped);
      } else if (choice % 4 == 2) {
        FramePtr frame = ring->Pop();
        RC_ASSERT((frame == nullptr) == queued.empty());
        if (!frame) continue;
        held.emplace_back(std::move(frame), queued.front());
        queued.pop_front();
      } else if (!held.empty()) {
        held.erase(held.begin() + choice / 4 % std::ssize(held));
      }
      for (const auto& [frame, sequence] : held) RC_ASSERT(frame->sequence == sequence);
      RC_ASSERT(ring->waiting() == queued.size());
      RC_ASSERT(ring->dropped() == dropped);
    }
  });
}

// Cameras at one rate and any phases, whose frames may be lost, and arrive in the order of their exposures.
TEST(FrameMatcher, UsesAFrameOnceInOrderWithNearPartnersAndWastesFew) {
  ExpectAlways([] {
    constexpr int kFrames = 60;
    constexpr double kPerS = 30.0;
    const auto any = [](int least, int end) { return rc::gen::resize(100, rc::gen::inRange(least, end)); };
    const int cameras = AnyInteger(1, 4);
    // Within half a period of each other, which any two cameras are.
    auto phases = *rc::gen::container<std::vector<int>>(cameras, any(0, 51));
    std::ranges::sort(phases);
    const int first_place = AnyInteger(0, cameras - 1);
    const auto lost = *rc::gen::resize(10, rc::gen::container<std::set<int>>(any(0, kFrames * cameras)));

    FrameMatcher matcher(cameras);
    std::vector<std::uint64_t> last(cameras, 0);
    std::int64_t sets = 0;
    for (int index = 0; index < kFrames * cameras; ++index) {
      if (lost.contains(index)) continue;
      const std::uint64_t sequence = 1 + index / cameras;
      const SteadyClock::time_point time(
          FromSeconds((static_cast<double>(sequence) + phases[index % cameras] / 100.0) / kPerS));
      matcher.Add((index + first_place) % cameras, std::make_shared<Frame>(Frame{{}, sequence, time, time}), kPerS);
      const auto set = matcher.Next();
      if (!set) continue;
      RC_ASSERT(set->info.frame == sets++);
      for (int place = 0; place < cameras; ++place) {
        const FramePtr& frame = set->frames.at(place);
        RC_ASSERT(frame != nullptr);
        RC_ASSERT(std::exchange(last[place], frame->sequence) < frame->sequence);
        RC_ASSERT(std::chrono::abs(frame->exposure_begin - set->frames[0]->exposure_begin) <=
                  FromSeconds(0.601 / kPerS));
      }
    }
    RC_ASSERT(sets >= kFrames - 2 * std::ssize(lost));
  });
}

}  // namespace
}  // namespace stria
