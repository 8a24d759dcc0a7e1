#pragma once

#include <functional>
#include <memory>
#include <vector>

namespace stria {

// Keeps a callback, a timer or a tap alive. Dropping it, on the station's thread, ends the calls at once.
using Subscription = std::shared_ptr<void>;

// Calls its listeners in the order that they came. Station thread only. A listener may connect and disconnect.
template <typename... Args>
class Signal {
 public:
  using Listener = std::function<void(Args...)>;

  [[nodiscard]] Subscription Connect(Listener listener) {
    if (emitting_ == 0) std::erase_if(listeners_, [](const auto& old) { return old.expired(); });
    auto kept = std::make_shared<Kept>(std::make_shared<Listener>(std::move(listener)));
    listeners_.push_back(kept);
    return kept;
  }

  void Emit(Args... args) const {
    ++emitting_;
    const std::unique_ptr<int, void (*)(int*)> ended(&emitting_, [](int* depth) { --*depth; });
    for (std::size_t index = 0, count = listeners_.size(); index < count; ++index) {
      if (listeners_[index].expired()) continue;
      const Kept listener = *listeners_[index].lock();
      (*listener)(args...);
    }
  }

  [[nodiscard]] bool heard() const {
    for (const auto& entry : listeners_) {
      if (!entry.expired()) return true;
    }
    return false;
  }

 private:
  // A call holds the listener and not its subscription, so that one which ends itself is not called again meanwhile.
  using Kept = std::shared_ptr<Listener>;
  std::vector<std::weak_ptr<Kept>> listeners_;
  mutable int emitting_ = 0;  // Meanwhile the listeners keep their places.
};

}  // namespace stria
