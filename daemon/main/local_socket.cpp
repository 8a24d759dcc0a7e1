#include "daemon/main/local_socket.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "daemon/runtime/rpc_session.h"
#include "proto/rpc/client.h"

namespace stria {
namespace {

[[noreturn]] void FailOn(const std::filesystem::path& path) {
  throw Error("{}: {}", path.string(), std::generic_category().message(errno));
}

std::string PeerUser(int descriptor) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return "unknown";
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  ::getpwuid_r(peer.uid, &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? entry.pw_name : fmt::format("uid {}", peer.uid);
}

// One message a line. It takes a request only when the answers so far have gone, so a client that never reads stalls
// itself alone.
class LineConversation final : public Conversation {
 public:
  LineConversation(Hub& hub, int descriptor, const std::function<void()>& wake)
      : wake_(wake), session_(hub, PeerUser(descriptor), Role::kEngineer, wake) {}

  void Receive(std::string_view bytes) override {
    // The end of the input ends its last line.
    input_.append(bytes.empty() ? "\n" : bytes);
    has_line_ = has_line_ || bytes.empty() || bytes.find('\n') != std::string_view::npos;
    if (has_line_ || input_.size() <= kMaxRequestBytes) return;
    if (!std::exchange(skipping_, true)) session_.RefuseTooLong();
    input_.clear();
  }

  std::optional<std::string> Next() override {
    if (has_line_) {
      const std::size_t end = input_.find('\n');
      const std::string line = input_.substr(0, end);
      input_.erase(0, end + 1);
      has_line_ = input_.find('\n') != std::string::npos;
      if (!std::exchange(skipping_, false))
        line.size() > kMaxRequestBytes ? session_.RefuseTooLong() : session_.Receive(line);
      wake_();
    }
    auto next = session_.Next();
    if (next) next->push_back('\n');
    return next;
  }

  [[nodiscard]] bool wants_input() const override { return !has_line_; }
  [[nodiscard]] bool owes_answer() const override { return has_line_ || session_.unanswered() > 0; }
  [[nodiscard]] bool given_up() const override { return session_.overflowed(); }

 private:
  std::function<void()> wake_;
  RpcSession session_;
  std::string input_;
  bool has_line_ = false;
  bool skipping_ = false;  // The rest of a line that is too long.
};

}  // namespace

SocketConfig ReadSocketConfig(const std::optional<Yaml>& section, const StationConfig& config,
                              const DaemonOptions& options) {
  SocketConfig socket{kSystemSocket, {}, {}};
  if (section) {
    section->AllowKeys({"path", "group"});
    if (const auto path = section->Find("path")) socket.path = config.Resolve(*path);
    if (const auto name = section->Find("group")) {
      const group* entry = ::getgrnam(name->Text().c_str());
      if (entry == nullptr) name->Fail(fmt::format("this computer has no group '{}'", name->Text()));
      socket.group = entry->gr_gid;
    }
  }
  if (!options.socket.empty()) socket.path = options.socket;
  if (options.inherited.contains("socket")) socket.inherited = options.inherited.at("socket");
  return socket;
}

FileLock::FileLock(const std::filesystem::path& file, const std::filesystem::path& what)
    : descriptor_(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)) {
  if (descriptor_ < 0) FailOn(file);
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
    ::close(descriptor_);
    throw Error("another striad is already using {}", what.string());
  }
}

FileLock::~FileLock() { ::close(descriptor_); }

LocalSocket::LocalSocket(SocketConfig config)
    : config_(std::move(config)), descriptor_(config_.inherited.value_or(-1)) {
  if (config_.inherited) return;
  const std::filesystem::path& path = config_.path;
  const sockaddr_un address = SocketAddress(path);
  std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
  lock_.emplace(path.string() + ".lock", path);
  if (std::filesystem::is_socket(std::filesystem::symlink_status(path))) std::filesystem::remove(path);
  if (std::filesystem::exists(path)) throw Error("{}: exists, and is not a socket", path.string());
  descriptor_ = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  // Nobody can connect before listen, so the socket is never open to others.
  if (::bind(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::chmod(path.c_str(), 0660) != 0 ||
      (config_.group && ::chown(path.c_str(), static_cast<uid_t>(-1), *config_.group) != 0) ||
      ::listen(descriptor_, SOMAXCONN) != 0) {
    FailOn(path);
  }
}

LocalSocket::~LocalSocket() {
  if (!config_.inherited) ::unlink(config_.path.c_str());
}

std::unique_ptr<StreamServer> LocalSocket::Serve(EventLoop& loop, Hub& hub) const {
  return std::make_unique<StreamServer>(loop, descriptor_, StreamServer::Limits{.clients = 512, .idle = {}},
                                        [&hub](int descriptor, const std::function<void()>& wake) {
                                          return std::make_unique<LineConversation>(hub, descriptor, wake);
                                        });
}

}  // namespace stria
