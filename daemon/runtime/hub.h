#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "daemon/runtime/signal.h"
#include "proto/base/json.h"
#include "proto/rpc/codes.h"
#include "proto/rpc/params.h"

namespace stria {

// Each may do all that the one before may.
enum class Role : std::uint8_t { kViewer, kOperator, kEngineer };

struct Caller {
  std::string name;  // For the change log.
  Role role = Role::kViewer;
  std::uint64_t connection = 0;  // From Hub::NewConnection, or 0.
};

// Answers one call, now or later, on the station's thread. Copies share the call, and only the first answer counts.
class Reply {
 public:
  // `sink` gets {"result": ...} or {"error": {"code", "message"}}.
  explicit Reply(std::function<void(Json)> sink);
  void operator()(Json result) const;
  void Fail(const std::string& message, int code = kRpcFailed) const;

 private:
  void Send(Json outcome) const;
  std::shared_ptr<std::function<void(Json)>> sink_;
};

// What a method throws becomes the call's error.
using Method = std::function<void(const Params& params, const Caller& caller, const Reply& reply)>;

using SharedText = std::shared_ptr<const std::string>;

// The JSON-RPC message that carries `event`.
std::string Notification(const Json& event);

// The commands and events that every adapter shares.
class Hub {
 public:
  void AddMethod(const std::string& name, Role needs, Method method);
  void Call(const std::string& name, const Json& params, const Caller& caller, const Reply& reply) const;

  // Makes an event type known, so that clients may subscribe to it. One that is `frequent` may be dropped for a slow
  // client, which is told so.
  void AddEvent(const std::string& type, bool frequent = false);
  // `event` has a "type".
  void Publish(const Json& event) const;
  // Whether anybody listens, so that a costly event need not be built.
  [[nodiscard]] bool Wants(const std::string& type) const;
  [[nodiscard]] Subscription Subscribe(const std::string& type, std::function<void(const Json&)> listener);
  // The same, as the JSON-RPC notification's text, which is made once for all listeners.
  [[nodiscard]] Subscription SubscribeText(const std::string& type, std::function<void(const SharedText&)> listener);
  // Each known type, and whether it is frequent.
  [[nodiscard]] const std::map<std::string, bool>& event_types() const { return event_types_; }

  [[nodiscard]] std::uint64_t NewConnection() { return ++connections_; }
  // An adapter emits this when a client goes, which puts out a laser that it lit.
  Signal<std::uint64_t> disconnected;

 private:
  struct Entry {
    Role needs;
    Method method;
  };
  struct Audience {
    Signal<const Json&> json;
    Signal<const SharedText&> text;
  };
  std::map<std::string, Entry> methods_;
  std::map<std::string, bool> event_types_;
  std::map<std::string, Audience> events_;
  std::uint64_t connections_ = 0;
};

}  // namespace stria
