#include <absl/strings/str_cat.h>

#include "engine/store/redis_server.h"
#include "engine/store/store_fixture.h"

namespace browserd::testing {
namespace {

class Redis : public StoreFixture {
 protected:
  // Empty if it opens.
  std::string Trouble(const std::string& url) {
    const absl::Status status = Finish(Open(url)->Opened(call)).status();
    EXPECT_TRUE(status.ok() || Is(status, code::kStoreUnavailable)) << status;
    return std::string(status.message());
  }

  absl::Status Save(Vault& vault, const std::string& value) {
    return Finish(vault.Put(call, Drawer::kStates, ann, "s", value));
  }
};

TEST(RedisUrl, NamesTheServerAndNeverQuotesABadOne) {
  const RedisServer full = ParseRedisUrl("rediss://me:p%40ss@[::1]:7000/3").value();
  EXPECT_EQ(
      absl::StrCat(full.tls, " ", full.user, " ", full.password, " ", full.address.ToString(), " ", full.database),
      "1 me p@ss [::1]:7000 3");
  EXPECT_EQ(ParseRedisUrl("redis://Valkey").value().address.ToString(), "valkey:6379");
  for (const char* url :
       {"valkey:6379", "http://:hunter2@valkey", "redis://:hunter2@valkey/x", "redis://valkey/-1",
        "redis://hunter2:1#x@valkey", "redis://:hunter2/x@valkey", "redis://valkey?password=hunter2"}) {
    const absl::Status refusal = ParseRedisUrl(url).status();
    EXPECT_THAT(refusal, HasCode("invalid_argument")) << url;
    EXPECT_THAT(refusal.message(), Not(HasSubstr("hunter2")));
  }
}

TEST_F(Redis, NeedsTheSecretKey) {
  SetVariable("BROWSERD_SECRET_KEY", "");
  EXPECT_THAT(Vault::Make(loop, {.store_url = "redis://127.0.0.1"}).status().message(),
              HasSubstr("BROWSERD_SECRET_KEY"));
}

TEST_F(Redis, LogsInByUrlOrEnvironment) {
  const Valkey server({.password = "p@ss word"});
  const std::string address = absl::StrCat("127.0.0.1:", server.port());
  EXPECT_THAT(Trouble("redis://" + address), HasSubstr("NOAUTH"));
  EXPECT_THAT(Trouble("redis://:hunter2@" + address), AllOf(HasSubstr("WRONGPASS"), Not(HasSubstr("hunter2"))));
  EXPECT_EQ(Trouble("redis://:p%40ss%20word@" + address), "");
  SetVariable("BROWSERD_STORE_PASSWORD", "p@ss word");
  EXPECT_EQ(Trouble("redis://" + address), "");

  // The rights that docs/store.md names.
  server.Run({"ACL", "SETUSER", "browserd", "on", ">other", "~browserd:*", "+@connection", "+@read", "+@write", "+eval",
              "+time"});
  SetVariable("BROWSERD_STORE_PASSWORD", "other");
  EXPECT_EQ(Save(*Open("redis://browserd@" + address + "/1"), "cookie"), absl::OkStatus());
}

TEST_F(Redis, WritesOnlyToTheNamedDatabaseAsTheNamedUser) {
  const Valkey server;
  EXPECT_EQ(Trouble(server.url() + "/3"), "");
  EXPECT_THAT(Trouble(server.url() + "/99"), HasSubstr("DB index"));
  EXPECT_THAT(Trouble(absl::StrCat("redis://nobody:x@127.0.0.1:", server.port())), HasSubstr("WRONGPASS"));
  EXPECT_THAT(server.Run({"INFO", "keyspace"}), AllOf(HasSubstr("db3:"), Not(HasSubstr("db0:"))));
}

TEST_F(Redis, ChecksTheCertificateOnEveryConnection) {
  const std::string certificate = MakeCertificate();
  Valkey server({.password = "secret", .certificate = certificate});
  SetVariable("BROWSERD_STORE_PASSWORD", "secret");
  EXPECT_THAT(Trouble(server.url()), HasSubstr("its certificate was refused"));
  SetVariable("BROWSERD_STORE_CA_FILE", MakeCertificate());
  EXPECT_THAT(Trouble(server.url()), HasSubstr("its certificate was refused"));
  SetVariable("BROWSERD_STORE_CA_FILE", certificate + ".missing");
  EXPECT_THAT(Vault::Make(loop, {.store_url = server.url()}), HasCode("invalid_argument"));

  SetVariable("BROWSERD_STORE_CA_FILE", certificate);
  EXPECT_EQ(Trouble(absl::StrCat("rediss://localhost:", server.port())), "");
  const auto vault = Open(server.url());
  EXPECT_EQ(Save(*vault, "cookie"), absl::OkStatus());
  server.Restart();
  EXPECT_TRUE(Until([&] { return Save(*vault, "cookie").ok(); }));

  server.Run({"CONFIG", "SET", "bind", "127.0.0.2"});
  const auto misnamed = Open(absl::StrCat("rediss://127.0.0.2:", server.port()));
  for (int attempt = 0; attempt < 2; ++attempt) EXPECT_THAT(Save(*misnamed, "cookie").message(), HasSubstr("mismatch"));
}

TEST_F(Redis, FailsWhileDownAndComesBack) {
  Valkey server;
  const auto vault = Open(server.url());
  EXPECT_EQ(Save(*vault, "cookie"), absl::OkStatus());
  server.Save();
  server.Stop();
  EXPECT_THAT(Save(*vault, "lost"), HasCode("store_unavailable"));
  EXPECT_THAT(Save(*vault, "lost").message(), AllOf(HasSubstr("127.0.0.1"), HasSubstr("refused")));
  server.Restart();
  EXPECT_EQ(Must(vault->Get(call, Drawer::kStates, ann, "s")), "cookie");
}

TEST_F(Redis, FailsWhileFrozenAndGivesNobodyAnothersReply) {
  const Valkey server;
  const auto vault = Open(server.url());
  Store* const store = Must(vault->Opened(call));
  for (const char* key : {"a", "b"}) Must(store->Put(call, "t", key, key, {}));
  server.Freeze();
  EXPECT_THAT(Finish(store->Get(call.Within(10ms), "t", "a")), HasCode("timeout"));
  const auto waiting = Start(store->Get(call, "t", "a"));
  Skip(3s);
  EXPECT_THAT(waiting.get().status().message(), HasSubstr("does not answer"));
  EXPECT_THAT(Finish(store->Get(call, "t", "a")), HasCode("store_unavailable"));
  server.Thaw();
  absl::StatusOr<std::optional<std::string>> value;
  ASSERT_TRUE(Until([&] { return (value = Finish(store->Get(call, "t", "b"))).ok(); }));
  EXPECT_EQ(*value, "b");
}

TEST_F(Redis, LeavesAServerThatIsNoLongerThePrimary) {
  const Valkey server;
  const auto vault = Open(server.url());
  EXPECT_EQ(Save(*vault, "before"), absl::OkStatus());
  server.Run({"REPLICAOF", "127.0.0.1", "1"});
  EXPECT_THAT(Save(*vault, "after").message(), HasSubstr("READONLY"));
  server.Run({"REPLICAOF", "NO", "ONE"});
  server.Run({"CONFIG", "RESETSTAT"});
  EXPECT_EQ(Save(*vault, "after"), absl::OkStatus());
  // The other is the one that asks.
  EXPECT_THAT(server.Run({"INFO", "stats"}), HasSubstr("total_connections_received:2"));
}

TEST_F(Redis, RefusesWritesWhenOutOfMemoryAndLosesNothing) {
  const Valkey server;
  const auto vault = Open(server.url());
  EXPECT_EQ(Save(*vault, "before"), absl::OkStatus());
  server.Run({"CONFIG", "SET", "maxmemory", "1"});
  const absl::Status refusal = Save(*vault, "after");
  EXPECT_THAT(refusal, HasCode("store_unavailable"));
  EXPECT_THAT(refusal.message(), HasSubstr("maxmemory"));
  EXPECT_EQ(Must(vault->Get(call, Drawer::kStates, ann, "s")), "before");
  EXPECT_TRUE(Must(vault->Delete(call, Drawer::kStates, ann, "s")));
}

TEST_F(Redis, ATableThatNobodyTouchesEndsByItself) {
  const Valkey server;
  const auto vault = Open(server.url());
  Must(Must(vault->Opened(call))->Append(call, "brief", {"row"}, {.life = 20ms}));
  EXPECT_TRUE(Until([&] { return !server.Run({"KEYS", "*"}).contains("brief"); }));
  EXPECT_EQ(server.Run({"TTL", "browserd:values:label"}), "-1\n");
}

}  // namespace
}  // namespace browserd::testing
