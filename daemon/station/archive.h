#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "daemon/runtime/faults.h"
#include "daemon/runtime/workers.h"
#include "daemon/store/store.h"

namespace stria {

// The store, on a thread of its own. A StoreError raises `disk_full` or `store_damaged`, which stops the station until
// the store can be written again.
class Archive {
 public:
  Archive(EventLoop& loop, Faults& faults, std::filesystem::path folder);

  // Jobs run in the order given.
  void Run(std::function<void(Store&)> work, Done done = {});
  // The same, but blocks the station's thread: for start-up, and for rare changes by an engineer. False if it failed.
  bool Wait(const std::function<void(Store&)>& work);

  [[nodiscard]] std::size_t waiting() { return thread_.waiting(); }

  void Remember(const std::string& key, const Json& value);
  // Blocks. Null if nothing was remembered, or the store is out of use.
  [[nodiscard]] Json Recall(const std::string& key);

  // Finishes the jobs given so far, and runs no more.
  void Close();

  // The store can be used again.
  Signal<> recovered;

 private:
  void Attempt(const std::function<void(Store&)>& work);
  void Lose(const StoreError& error);
  void Retry();

  EventLoop& loop_;
  Faults& faults_;
  std::filesystem::path folder_;
  std::unique_ptr<Store> store_;  // The store's thread only. Null while it is out of use.
  std::string problem_;           // The store's thread only.
  bool closed_ = false;
  Subscription retry_;
  Workers thread_;
};

}  // namespace stria
