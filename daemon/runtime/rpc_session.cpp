#include "daemon/runtime/rpc_session.h"

#include <algorithm>

#include "proto/base/json_text.h"
#include "proto/base/text.h"

namespace stria {
namespace {

constexpr std::size_t kMaxDroppable = 64;
constexpr std::size_t kMaxQueuedMessages = 10'000;
constexpr std::size_t kMaxQueuedBytes = std::size_t{64} << 20;
constexpr int kMaxUnanswered = 64;

Json RpcFailure(const Json& id, int code, const std::string& message) {
  return {{"jsonrpc", "2.0"}, {"id", id}, {"error", {{"code", code}, {"message", message}}}};
}

}  // namespace

RpcSession::RpcSession(Hub& hub, std::string caller_name, Role role, std::function<void()> wake)
    : hub_(hub), caller_{std::move(caller_name), role, hub.NewConnection()}, wake_(std::move(wake)) {}

RpcSession::~RpcSession() {
  subscriptions_.clear();
  alive_.reset();
  hub_.disconnected.Emit(caller_.connection);
}

void RpcSession::Receive(std::string_view message) {
  if (message.find_first_not_of(" \t\r\n") == std::string_view::npos) return;
  Json request;
  try {
    request = ParseJson(message);
  } catch (const std::exception& error) {
    Answer(RpcFailure(nullptr, kRpcParseError, error.what()));
    return;
  }
  if (request.is_array() && request.size() > kMaxUnanswered) {
    Answer(RpcFailure(nullptr, kRpcInvalidRequest, fmt::format("a batch holds at most {} requests", kMaxUnanswered)));
    return;
  }
  if (!request.is_array() || request.empty()) {
    Handle(request, [this](const Json& response) {
      if (!response.is_null()) Answer(response);
    });
    return;
  }
  const auto batch = std::make_shared<std::pair<std::size_t, Json>>(request.size(), Json::array());
  for (const Json& each : request) {
    Handle(each, [this, batch](Json response) {
      if (!response.is_null()) batch->second.push_back(std::move(response));
      if (--batch->first == 0 && !batch->second.empty()) Answer(batch->second);
    });
  }
}

void RpcSession::RefuseTooLong() {
  Answer(RpcFailure(nullptr, kRpcInvalidRequest, fmt::format("a request is at most {} bytes", kMaxRequestBytes)));
}

// `respond` is called once unless the session ends first: with null for a notification.
void RpcSession::Handle(const Json& request, const std::function<void(Json)>& respond) {
  const bool has_id = request.contains("id");
  const Json id = has_id && request["id"].is_primitive() ? request["id"] : Json();
  if (!request.contains("method") || !request["method"].is_string() || request.value("jsonrpc", Json()) != "2.0") {
    respond(RpcFailure(id, kRpcInvalidRequest, R"(a request is {"jsonrpc":"2.0","id":1,"method":"status"})"));
    return;
  }
  ++unanswered_;
  const Reply reply([this, alive = std::weak_ptr(alive_), id, has_id, respond](Json outcome) {
    if (alive.expired()) return;
    --unanswered_;
    Json response = {{"jsonrpc", "2.0"}, {"id", id}};
    response[outcome.begin().key()] = std::move(outcome.front());
    respond(has_id ? std::move(response) : Json());
    if (!has_id) wake_();
  });
  Json params = request.value("params", Json());
  if (params.empty()) params = Json::object();
  if (unanswered_ > kMaxUnanswered) {
    reply.Fail("too many calls are waiting for their answers", static_cast<int>(Refusal::kBusy));
  } else if (!params.is_object()) {
    reply.Fail("give the parameters by name", kRpcInvalidParams);
  } else if (request["method"] != "subscribe") {
    hub_.Call(request["method"], params, caller_, reply);
  } else {
    try {
      Subscribe(Params(params));
      Json types = Json::array();
      for (const auto& [type, subscription] : subscriptions_) types.push_back(type);
      reply({{"events", types}});
    } catch (const Error& error) {
      reply.Fail(error.what(), kRpcInvalidParams);
    }
  }
}

void RpcSession::Subscribe(const Params& params) {
  params.Allow({"events"});
  const auto& known = hub_.event_types();
  std::vector<std::string_view> names;
  Json wanted = Json::array();
  for (const auto& [type, frequent] : known) {
    names.push_back(type);
    if (!frequent || type == "profile") wanted.push_back(type);
  }
  wanted = params.json().value("events", wanted);
  if (!wanted.is_array()) throw BadParams("'events' must be a list of names");
  std::map<std::string, Subscription> subscriptions;
  for (const Json& entry : wanted) {
    const std::string type = entry.is_string() ? entry.get<std::string>().substr(0, 64) : entry.type_name();
    if (!known.contains(type)) throw BadParams("there is no event '{}'; {}", type, Suggestion(type, names));
    subscriptions[type] =
        hub_.SubscribeText(type, [this, frequent = known.at(type)](const SharedText& text) { Queue(text, frequent); });
  }
  subscriptions_ = std::move(subscriptions);
}

void RpcSession::Answer(const Json& response) { Queue(std::make_shared<const std::string>(JsonLine(response)), false); }

void RpcSession::Queue(SharedText text, bool droppable) {
  if (overflowed_) return;
  if (droppable && droppable_ == kMaxDroppable) {
    const auto oldest = std::ranges::find(queue_, true, &Outgoing::droppable);
    queued_bytes_ -= oldest->text->size();
    queue_.erase(oldest);
    --droppable_;
    ++dropped_;
  }
  overflowed_ = queued_bytes_ > kMaxQueuedBytes || queue_.size() >= kMaxQueuedMessages;
  queue_.push_back({std::move(text), droppable});
  queued_bytes_ += queue_.back().text->size();
  droppable_ += droppable ? 1 : 0;
  wake_();
}

std::optional<std::string> RpcSession::Next() {
  if (dropped_ > 0) return Notification({{"type", "dropped"}, {"events", std::exchange(dropped_, 0)}});
  if (queue_.empty()) return std::nullopt;
  const Outgoing next = std::move(queue_.front());
  queue_.pop_front();
  queued_bytes_ -= next.text->size();
  droppable_ -= next.droppable ? 1 : 0;
  return *next.text;
}

}  // namespace stria
