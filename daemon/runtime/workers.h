#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "daemon/runtime/event_loop.h"

namespace stria {

// Runs on the station's thread when work has ended. It gets the text of what it threw, or empty.
using Done = Callback<const std::string&>;

// A pool of threads. Callers bound its queue: each keeps a fixed number of jobs in flight, or holds a frame of a
// capture ring with each. Work that has not begun when the pool is destroyed is dropped.
class Workers {
 public:
  // `name` is what top shows.
  Workers(EventLoop& loop, int threads, const char* name);
  ~Workers() { Join(); }

  // Any thread. With one thread in the pool, jobs run in the order given.
  void Run(Callback<> work, Done done);
  // How many jobs have not begun. Any thread.
  [[nodiscard]] std::size_t waiting();
  // Waits for the jobs that have begun, and runs no more.
  void Join();

 private:
  struct Job {
    Callback<> work;
    Done done;
  };
  void Serve();

  EventLoop& loop_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::pmr::deque<Job> jobs_{Recycled()};  // Guarded by mutex_.
  bool closing_ = false;                   // Guarded by mutex_.
  std::vector<std::thread> threads_;
};

// Runs jobs side by side on a pool, and reports them in the order given. Once it is destroyed, nothing is reported.
class InOrder {
 public:
  explicit InOrder(Workers& workers) : workers_(workers) {}

  void Run(Callback<> work, Done done);
  [[nodiscard]] std::size_t pending() const { return queue_->size(); }

 private:
  struct Entry {
    Done done;
    bool ended = false;
    std::string error;
  };
  Workers& workers_;
  std::shared_ptr<std::pmr::deque<Entry>> queue_ = std::make_shared<std::pmr::deque<Entry>>(Recycled());
};

}  // namespace stria
