#include <gmock/gmock.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "daemon/runtime/rpc_session.h"
#include "tests/daemon/station/running_station.h"

namespace stria {
namespace {

using testing::HasSubstr;

int ConnectAndSend(const std::string& path, const std::string& bytes, int flags = MSG_DONTWAIT) {
  const int client = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_un address = SocketAddress(path);
  EXPECT_EQ(::connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  ::send(client, bytes.data(), bytes.size(), MSG_NOSIGNAL | flags);
  return client;
}

std::string WholeAnswer(const std::string& path, const std::string& bytes) {
  const int client = ConnectAndSend(path, bytes, 0);
  ::shutdown(client, SHUT_WR);
  std::string answer;
  char block[4096];
  for (ssize_t count = 0; (count = ::recv(client, block, sizeof block, 0)) > 0;) answer.append(block, count);
  ::close(client);
  return answer;
}

TEST(Socket, RubbishGetsAnErrorAndAClientThatNeverReadsHarmsNobody) {
  const RunningStation station;
  const auto code = [&](const std::string& line) {
    return Json::parse(WholeAnswer(station.socket(), line))["error"]["code"];
  };
  EXPECT_EQ(code("\xff{nonsense\n"), kRpcParseError);
  EXPECT_EQ(code(std::string(5000, '[') + std::string(5000, ']')), kRpcParseError);
  EXPECT_EQ(code("17\r\n"), kRpcInvalidRequest);
  EXPECT_EQ(code(R"({"jsonrpc":"2.0","id":1,"method":"swep"})"), kRpcUnknownMethod);
  EXPECT_EQ(code(R"({"jsonrpc":"2.0","id":1,"method":"sweep","params":{"step_us":"x"}})"), kRpcInvalidParams);
  const std::string status = R"({"jsonrpc":"2.0","id":1,"method":"status"})";
  EXPECT_THAT(WholeAnswer(station.socket(), std::string(3 * kMaxRequestBytes, ' ') + "x\n" + status),
              testing::MatchesRegex("[^\n]*at most 1048576 bytes[^\n]*\n[^\n]*ready[^\n]*\n"));
  EXPECT_THAT(WholeAnswer(station.socket(), Json(std::vector(65, Json::parse(status))).dump()),
              HasSubstr("at most 64"));
  const std::string batch = R"([{"jsonrpc":"2.0","id":"a","method":"results"},{"jsonrpc":"2.0","method":"status"}])";
  EXPECT_EQ(WholeAnswer(station.socket(), batch), R"([{"jsonrpc":"2.0","id":"a","result":[]}])"
                                                  "\n");

  EXPECT_THAT(ErrorOf([&] { station.Call("results", {{"since", "8h"}}); }), HasSubstr("UTC time stamp"));
  EXPECT_EQ(station.Call("results", {{"since", "2027-01-04T14"}}), Json::array());

  std::string flood = R"({"jsonrpc":"2.0","id":1,"method":"subscribe","params":{"events":["points"]}})"
                      "\n";
  for (int i = 0; i < 2000; ++i)
    flood += R"({"jsonrpc":"2.0","id":2,"method":"status"})"
             "\n";
  const int deaf = ConnectAndSend(station.socket(), flood);
  ::close(ConnectAndSend(station.socket(), R"({"jsonrpc":"2.0","id":1,"method":"snapshot"})"
                                           "\n{\"half"));
  EXPECT_EQ(station.Call("sweep", {{"step_us", 15}})["verdict"], "pass");
  ::close(deaf);
}

TEST(Socket, ASecondDaemonIsRefusedAndAStaleSocketIsReplaced) {
  RunningStation station;
  const std::string striad = BuildPath("bin/striad");
  const Finished same_socket =
      RunProgram({striad, "--demo", "--socket", station.socket(), "--state", station / "other"});
  EXPECT_EQ(same_socket.status, 2);
  EXPECT_THAT(same_socket.err, HasSubstr("another striad"));
  EXPECT_THAT(RunProgram({striad, "--config", station / "station.yaml", "--socket", station / "second"}).err,
              HasSubstr("another striad"));
  EXPECT_EQ(station.Call("status")["state"], "ready");
  EXPECT_EQ(std::filesystem::status(station.socket()).permissions(), std::filesystem::perms(0660));

  station.Signal(SIGKILL);
  ASSERT_TRUE(std::filesystem::is_socket(station.socket()));
  EXPECT_THAT(station.Stria({"status"}).err, HasSubstr("cannot reach the station"));
  station.Start();
  EXPECT_THAT(station.Stria({"status"}).out, HasSubstr("ready"));
}

TEST(RpcSession, ASlowClientLosesOldProfilesIsToldSoAndKeepsEveryInspection) {
  Hub hub;
  hub.AddEvent("profile", true);
  hub.AddEvent("inspection");
  RpcSession session(hub, "tester", Role::kViewer, [] {});
  session.Receive(R"({"jsonrpc":"2.0","method":"subscribe"})");
  hub.Publish({{"type", "inspection"}});
  for (int frame = 0; frame < 100; ++frame) hub.Publish({{"type", "profile"}, {"frame", frame}});
  const auto next = [&] { return Json::parse(session.Next().value())["params"]; };
  EXPECT_EQ(next(), (Json{{"type", "dropped"}, {"events", 36}}));
  EXPECT_EQ(next()["type"], "inspection");
  for (int frame = 36; frame < 100; ++frame) EXPECT_EQ(next()["frame"], frame);
  EXPECT_FALSE(session.Next());
}

TEST(RpcSession, AMethodNeedsItsRole) {
  Hub hub;
  hub.AddMethod("servo", Role::kEngineer, [](const Params&, const Caller&, const Reply& reply) { reply(true); });
  for (const Role role : {Role::kOperator, Role::kEngineer}) {
    RpcSession session(hub, "tester", role, [] {});
    session.Receive(R"({"jsonrpc":"2.0","id":1,"method":"servo"})");
    EXPECT_EQ(Json::parse(session.Next().value()).contains("result"), role == Role::kEngineer);
  }
}

}  // namespace
}  // namespace stria
