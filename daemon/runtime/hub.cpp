#include "daemon/runtime/hub.h"

#include <utility>
#include <vector>

#include "proto/base/text.h"

namespace stria {

Reply::Reply(std::function<void(Json)> sink) : sink_(std::make_shared<std::function<void(Json)>>(std::move(sink))) {}

void Reply::operator()(Json result) const {
  Json outcome;
  outcome["result"] = std::move(result);
  Send(std::move(outcome));
}

void Reply::Fail(const std::string& message, int code) const {
  Send({{"error", {{"code", code}, {"message", message}}}});
}

void Reply::Send(Json outcome) const {
  if (const auto sink = std::exchange(*sink_, nullptr)) sink(std::move(outcome));
}

std::string Notification(const Json& event) {
  return R"({"jsonrpc":"2.0","method":"event","params":)" + JsonLine(event) + '}';
}

void Hub::AddMethod(const std::string& name, Role needs, Method method) {
  methods_.insert_or_assign(name, Entry{needs, std::move(method)});
}

void Hub::Call(const std::string& name, const Json& params, const Caller& caller, const Reply& reply) const {
  const auto found = methods_.find(name);
  if (found == methods_.end()) {
    std::vector<std::string_view> names;
    for (const auto& [known, entry] : methods_) names.push_back(known);
    const std::string shown = name.substr(0, 64);
    reply.Fail(fmt::format("this station has no method '{}'; {}", shown, Suggestion(shown, names)), kRpcUnknownMethod);
    return;
  }
  try {
    if (caller.role < found->second.needs) {
      throw Refused(
          Refusal::kNotAllowed,
          fmt::format("'{}' is for an {}", name, found->second.needs == Role::kEngineer ? "engineer" : "operator"));
    }
    found->second.method(Params(params), caller, reply);
  } catch (const Refused& refused) {
    reply.Fail(refused.what(), static_cast<int>(refused.why()));
  } catch (const BadParams& error) {
    reply.Fail(error.what(), kRpcInvalidParams);
  } catch (const Json::exception& error) {
    reply.Fail(error.what(), kRpcInvalidParams);
  } catch (const std::exception& error) {
    reply.Fail(error.what());
  }
}

void Hub::AddEvent(const std::string& type, bool frequent) { event_types_[type] = frequent; }

void Hub::Publish(const Json& event) const {
  const auto found = events_.find(event.at("type"));
  if (found == events_.end()) return;
  const Audience& audience = found->second;
  audience.json.Emit(event);
  if (audience.text.heard()) audience.text.Emit(std::make_shared<const std::string>(Notification(event)));
}

bool Hub::Wants(const std::string& type) const {
  const auto found = events_.find(type);
  return found != events_.end() && (found->second.json.heard() || found->second.text.heard());
}

Subscription Hub::Subscribe(const std::string& type, std::function<void(const Json&)> listener) {
  return events_[type].json.Connect(std::move(listener));
}

Subscription Hub::SubscribeText(const std::string& type, std::function<void(const SharedText&)> listener) {
  return events_[type].text.Connect(std::move(listener));
}

}  // namespace stria
