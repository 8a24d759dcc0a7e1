#include "daemon/capture/frame_ring.h"

#include "daemon/runtime/recycled.h"

namespace stria {

void FrameRing::Prepare(const CameraFormat& format) {
  spare_.image.Reshape(format.width, format.height, format.channels);
  for (Slot& slot : slots_) {
    // Acquire pairs with the release in Pop's deleter: the last reader has done with the pixels.
    if (!slot.taken.load(std::memory_order_acquire)) {
      slot.frame.image.Reshape(format.width, format.height, format.channels);
    }
  }
}

Frame& FrameRing::Writable() noexcept {
  // The first idle slot, so that the few in steady use stay in the cache. Acquire is as in Prepare.
  for (auto slot = slots_.begin(); writing_ == nullptr && slot != slots_.end(); ++slot) {
    if (!slot->taken.load(std::memory_order_acquire)) writing_ = &*slot;
  }
  return writing_ == nullptr ? spare_ : writing_->frame;
}

bool FrameRing::Push() noexcept {
  if (writing_ == nullptr) {
    dropped_.fetch_add(1, std::memory_order_relaxed);  // Only a count.
    return false;
  }
  // Relaxed: the queue's own release publishes this with the pixels. It has room for every slot.
  writing_->taken.store(true, std::memory_order_relaxed);
  filled_.push(writing_);
  writing_ = nullptr;
  return true;
}

FramePtr FrameRing::Pop() {
  Slot* slot = nullptr;
  if (!filled_.pop(slot)) return nullptr;
  return {&slot->frame,
          [ring = shared_from_this(), slot](const Frame*) { slot->taken.store(false, std::memory_order_release); },
          RecyclingAllocator(Recycled())};
}

}  // namespace stria
