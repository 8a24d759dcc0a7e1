#include "daemon/web/site.h"

#include <algorithm>

#include "daemon/web/bundle.h"
#include "proto/base/json_text.h"

namespace stria {
namespace {

WebResponse PageAt(std::string_view path) {
  const auto files = BundledFiles();
  const auto file = std::ranges::find(files, path == "/" ? "/index.html" : path, &BundledFile::path);
  if (file == files.end()) return PlainResponse(404, "there is no such page");
  return {200, file->type, file->bytes, nullptr};
}

}  // namespace

WebResponse PlainResponse(unsigned status, const std::string& text) {
  const auto owner = std::make_shared<const std::string>(text);
  return {status, "text/plain; charset=utf-8", *owner, owner};
}

void Site::Answer(const WebRequest& request, const std::function<void(WebResponse)>& respond) const {
  constexpr std::string_view kData = "/data/";
  if (!request.path.starts_with(kData)) {
    return respond(request.method == "GET" ? PageAt(request.path) : PlainResponse(405, "use GET"));
  }
  if (request.method != "POST") return respond(PlainResponse(405, "use POST"));
  const std::optional<Role> role = access.RoleOf(request.token);
  if (!role) return respond(PlainResponse(401, "the token is wrong or missing"));
  const auto resource = resources.find(request.path.substr(kData.size()));
  if (resource == resources.end()) return respond(PlainResponse(404, "there is no such data"));
  if (*role < resource->second.needs) {
    return respond(PlainResponse(403, fmt::format("that is for an {}", RoleName(resource->second.needs))));
  }
  try {
    const Json params = ParseJson(request.body.empty() ? "{}" : request.body);
    if (!params.is_object()) throw BadParams("give the parameters by name");
    resource->second.serve(Params(params), [respond](const auto& bytes, const std::string& error) {
      respond(bytes ? WebResponse{200, "application/octet-stream", *bytes, bytes} : PlainResponse(422, error));
    });
  } catch (const std::exception& error) {
    respond(PlainResponse(400, std::string(error.what()).substr(0, 500)));
  }
}

}  // namespace stria
