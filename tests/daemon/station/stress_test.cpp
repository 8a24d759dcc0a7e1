#include <gtest/gtest.h>

#include <cstring>
#include <numeric>
#include <random>
#include <thread>

#include "daemon/capture/frame_ring.h"
#include "daemon/runtime/workers.h"

namespace stria {
namespace {

constexpr CameraFormat kTiny{16, 4, 1, 30.0};

void Fill(Frame& frame, std::uint64_t sequence) {
  frame.sequence = sequence;
  std::memset(frame.image.row(0), static_cast<int>(sequence % 251), std::size_t{16} * 4);
}

bool Whole(const Frame& frame) {
  const std::uint8_t* pixels = frame.image.view().data;
  return std::count(pixels, pixels + std::size_t{16} * 4, frame.sequence % 251) == std::ptrdiff_t{16} * 4;
}

TEST(FrameRing, DropsAndCountsTheNewestWhileEveryFrameIsHeld) {
  const auto ring = std::make_shared<FrameRing>(3);
  ring->Prepare(kTiny);
  for (int sequence = 0; sequence < 5; ++sequence) {
    Fill(ring->Writable(), sequence);
    EXPECT_EQ(ring->Push(), sequence < 3);
  }
  EXPECT_EQ(ring->dropped(), 2U);
  FramePtr first = ring->Pop();
  EXPECT_EQ(first->sequence, 0U);
  Fill(ring->Writable(), 5);
  EXPECT_FALSE(ring->Push());
  EXPECT_TRUE(Whole(*first));
  first.reset();
  Fill(ring->Writable(), 6);
  EXPECT_TRUE(ring->Push());
}

// A camera thread, the station's thread and four workers that free the frames, all at odd speeds.
TEST(FrameRing, FramesCrossThePoolWholeInOrderAndAllAccountedFor) {
  constexpr std::uint64_t kWanted = 20'000;
  const auto ring = std::make_shared<FrameRing>(8);
  ring->Prepare(kTiny);
  EventLoop loop;
  Workers workers(loop, 4, "test");
  InOrder in_order(workers);
  std::uint64_t taken = 0;
  std::vector<std::uint64_t> reported;
  std::atomic<int> torn = 0;
  const auto drain = [&] {
    while (FramePtr frame = ring->Pop()) {
      const std::uint64_t sequence = frame->sequence;
      in_order.Run(
          [&torn, frame = std::move(frame)]() mutable {
            if (frame->sequence % 7 == 0) std::this_thread::yield();
            torn += Whole(*frame) ? 0 : 1;
            frame.reset();
          },
          [&, sequence](const std::string&) {
            reported.push_back(sequence);
            if (reported.size() == kWanted) loop.Stop();
          });
    }
  };
  std::thread camera([&] {
    for (std::uint64_t pushed = 0; pushed < kWanted; ++taken) {
      Fill(ring->Writable(), taken);
      if (ring->Push()) {
        ++pushed;
        loop.Post(drain);
      } else {
        std::this_thread::sleep_for(std::chrono::microseconds(20));
      }
    }
  });
  loop.Run();
  camera.join();
  workers.Join();
  EXPECT_EQ(torn, 0);
  EXPECT_EQ(std::ranges::adjacent_find(reported, std::greater_equal()), reported.end());
  EXPECT_EQ(reported.size() + ring->dropped(), taken);
}

TEST(Signal, AListenerThatEndsItselfIsNotCalledAgainByWhatItDoesNext) {
  Signal<> signal;
  int calls = 0;
  Subscription subscription;
  subscription = signal.Connect([&] {
    subscription.reset();
    if (++calls == 1) signal.Emit();
  });
  signal.Emit();
  EXPECT_EQ(calls, 1);
}

TEST(Workers, WhatAJobThrowsIsReportedInItsTurn) {
  EventLoop loop;
  Workers workers(loop, 3, "test");
  InOrder in_order(workers);
  std::vector<std::string> errors;
  for (int job = 0; job < 3; ++job) {
    in_order.Run(
        [job] {
          if (job == 1) throw std::runtime_error("broken");
        },
        [&](const std::string& error) {
          errors.push_back(error);
          if (errors.size() == 3) loop.Stop();
        });
  }
  loop.Run();
  EXPECT_EQ(errors, (std::vector<std::string>{"", "broken", ""}));
}

}  // namespace
}  // namespace stria
