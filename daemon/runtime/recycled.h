#pragma once

#include <memory>
#include <memory_resource>
#include <type_traits>
#include <utility>

// The small things that each frame needs: handles, jobs, timers and their callbacks. They come from a pool that keeps
// what it is given back, so that the frame path leaves the heap alone once it is warm. Any thread but a camera's.
namespace stria {

inline std::pmr::memory_resource* Recycled() {
#ifdef __SANITIZE_ADDRESS__
  return std::pmr::new_delete_resource();  // A pool would hide a use after free.
#else
  static auto* const pool = new std::pmr::synchronized_pool_resource;  // It must outlive every static.
  return pool;
#endif
}

using RecyclingAllocator = std::pmr::polymorphic_allocator<>;

template <typename T, typename... Args>
std::shared_ptr<T> MakeRecycled(Args&&... args) {
  return std::allocate_shared<T>(RecyclingAllocator(Recycled()), std::forward<Args>(args)...);
}

// As std::function<void(Args...)>, but recycled. Copies share what it has captured.
template <typename... Args>
class Callback {
 public:
  Callback() = default;
  Callback(std::nullptr_t) {}  // NOLINT(google-explicit-constructor)
  template <typename Function>
  requires(!std::is_same_v<Function, Callback> && std::is_invocable_v<Function&, Args...>)
      Callback(Function function)  // NOLINT(google-explicit-constructor)
      : function_(MakeRecycled<Function>(std::move(function))),
        call_([](void* kept, Args... args) { (*static_cast<Function*>(kept))(std::forward<Args>(args)...); }) {}

  explicit operator bool() const { return function_ != nullptr; }
  void operator()(Args... args) const { call_(function_.get(), std::forward<Args>(args)...); }

 private:
  std::shared_ptr<void> function_;
  void (*call_)(void*, Args...) = nullptr;
};

}  // namespace stria
