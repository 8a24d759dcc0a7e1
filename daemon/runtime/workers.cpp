#include "daemon/runtime/workers.h"

#include <pthread.h>

namespace stria {

Workers::Workers(EventLoop& loop, int threads, const char* name) : loop_(loop) {
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this, name] {
      ::pthread_setname_np(::pthread_self(), name);
      // A batch thread never preempts the station's thread or a camera's when it wakes.
      const sched_param priority{};
      ::pthread_setschedparam(::pthread_self(), SCHED_BATCH, &priority);
      Serve();
    });
  }
}

void Workers::Run(Callback<> work, Done done) {
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back({std::move(work), std::move(done)});
  }
  wake_.notify_one();
}

std::size_t Workers::waiting() {
  const std::lock_guard lock(mutex_);
  return jobs_.size();
}

void Workers::Join() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void Workers::Serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [this] { return closing_ || !jobs_.empty(); });
    if (closing_) return;
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    std::string error;
    try {
      job.work();
    } catch (const std::exception& thrown) {
      error = thrown.what();
    }
    // The whole job goes back, so that what it captured is destroyed on the station's thread.
    loop_.Post([job = std::move(job), error = std::move(error)] {
      if (job.done) job.done(error);
    });
    lock.lock();
  }
}

void InOrder::Run(Callback<> work, Done done) {
  // A deque keeps its elements in place as its ends change.
  Entry* entry = &queue_->emplace_back(Entry{std::move(done), false, {}});
  workers_.Run(std::move(work), [weak = std::weak_ptr(queue_), entry](const std::string& error) {
    auto queue = weak.lock();
    if (!queue) return;
    entry->ended = true;
    entry->error = error;
    while (queue && !queue->empty() && queue->front().ended) {
      const Entry first = std::move(queue->front());
      queue->pop_front();
      queue.reset();
      first.done(first.error);
      queue = weak.lock();
    }
  });
}

}  // namespace stria
