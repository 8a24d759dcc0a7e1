#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "daemon/runtime/hub.h"

namespace stria {

constexpr std::size_t kMaxRequestBytes = std::size_t{1} << 20;

// One client's JSON-RPC conversation, whatever carries it: calls, `subscribe`, and a bounded queue of what it has yet
// to read. Destroying it tells the hub that the client has gone.
class RpcSession {
 public:
  // `wake` says that Next or overflowed has changed. It must not destroy the session.
  RpcSession(Hub& hub, std::string caller_name, Role role, std::function<void()> wake);
  ~RpcSession();

  void Receive(std::string_view message);
  // Answers a message that is over kMaxRequestBytes, in place of Receive.
  void RefuseTooLong();
  // The next message to send, with no line end. Take one only when the last has been written.
  [[nodiscard]] std::optional<std::string> Next();
  // The client reads too little even for answers and rare events. Close it.
  [[nodiscard]] bool overflowed() const { return overflowed_; }
  // Calls that are not yet answered.
  [[nodiscard]] int unanswered() const { return unanswered_; }

 private:
  struct Outgoing {
    SharedText text;
    bool droppable = false;
  };
  void Handle(const Json& request, const std::function<void(Json)>& respond);
  void Subscribe(const Params& params);
  void Answer(const Json& response);
  void Queue(SharedText text, bool droppable);

  Hub& hub_;
  Caller caller_;
  std::function<void()> wake_;
  std::map<std::string, Subscription> subscriptions_;
  std::deque<Outgoing> queue_;
  std::size_t queued_bytes_ = 0;
  std::size_t droppable_ = 0;
  std::size_t dropped_ = 0;
  int unanswered_ = 0;
  bool overflowed_ = false;
  Subscription alive_ = std::make_shared<int>();
};

}  // namespace stria
