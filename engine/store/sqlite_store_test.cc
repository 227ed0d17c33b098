#include <absl/strings/str_cat.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "engine/store/data_folder.h"
#include "engine/store/sqlite_database.h"
#include "engine/store/store_fixture.h"

namespace browserd::testing {
namespace {

namespace fs = std::filesystem;

// A fixture with a loop of its own, for a forked process.
class Process : public StoreFixture {
 public:
  explicit Process(const std::string& data) {
    SetVariable("BROWSERD_SECRET_KEY", "");
    folder = data;
    vault_ = Open();
  }

  absl::Status Save(const std::string& name, const std::string& value) {
    return Finish(vault_->Put(call, Drawer::kStates, ann, name, value));
  }
  std::string Saved(const std::string& name) {
    return Must(vault_->Get(call, Drawer::kStates, ann, name)).value_or("");
  }

 private:
  void TestBody() override {}

  std::unique_ptr<Vault> vault_;
};

class Sqlite : public StoreFixture {
 protected:
  Sqlite() { SetVariable("BROWSERD_SECRET_KEY", ""); }

  static pid_t Fork(const std::function<void()>& work) {
    std::ignore = fflush(stdout);
    const pid_t child = fork();
    if (child != 0) return child;
    try {
      work();
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
    std::ignore = fflush(stdout);
    _exit(HasFailure() ? 1 : 0);
  }

  static bool Passed(pid_t child) {
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
  }

  absl::Status Opening() { return Finish(Open()->Opened(call)).status(); }

  const std::string file = folder + "/store.sqlite";
  const std::string key_file = folder + "/secret.key";
};

TEST_F(Sqlite, MakesItsFilesWhenFirstUsedAndOnlyForTheirOwner) {
  const auto vault = Open();
  EXPECT_FALSE(fs::exists(file));
  Must(vault->Put(call, Drawer::kStates, ann, "s", "cookie"));
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
  for (const std::string& path : {key_file, file, file + "-wal", file + "-shm"}) {
    EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write) << path;
  }
}

TEST_F(Sqlite, ReadsAKeyAsPeopleSaveIt) {
  Must(Open()->Put(call, Drawer::kStates, ann, "s", "cookie"));
  const std::string key = Contents(key_file);
  std::ofstream(key_file) << "\xEF\xBB\xBF" << key.substr(0, key.size() - 1) << "\r\n";
  EXPECT_EQ(Must(Open()->Get(call, Drawer::kStates, ann, "s")), "cookie");

  fs::remove(key_file);
  SetVariable("BROWSERD_SECRET_KEY", key);
  EXPECT_EQ(Must(Open()->Get(call, Drawer::kStates, ann, "s")), "cookie");
  EXPECT_FALSE(fs::exists(key_file));
}

TEST_F(Sqlite, NeitherQuotesNorReplacesABadKey) {
  fs::create_directory(folder);
  std::ofstream(key_file) << "c2hvcnQ=";
  EXPECT_THAT(Opening().message(), AllOf(HasSubstr(key_file), Not(HasSubstr("c2hvcnQ"))));
  EXPECT_EQ(Contents(key_file), "c2hvcnQ=");
  EXPECT_FALSE(fs::exists(file));

  SetVariable("BROWSERD_SECRET_KEY", "c2hvcnQ=");
  const absl::Status refusal = Vault::Make(loop, {.data_dir = folder}).status();
  EXPECT_THAT(refusal, HasCode("invalid_argument"));
  EXPECT_THAT(refusal.message(), AllOf(HasSubstr("BROWSERD_SECRET_KEY"), Not(HasSubstr("c2hvcnQ"))));
}

TEST_F(Sqlite, StillSealsWithoutADataFolder) {
  folder = WriteScratch("a-file", "") + "/data";
  const auto vault = Open();
  EXPECT_EQ(vault->sealer().Open("token", vault->sealer().Seal("token", "text")), "text");
  EXPECT_THAT(Opening(), HasCode("store_unavailable"));
  EXPECT_THAT(Opening().message(), AllOf(HasSubstr(folder), HasSubstr("--data-dir")));
}

TEST_F(Sqlite, LeavesANewerSchemaOrAnotherFileByteForByte) {
  ASSERT_EQ(MakePrivateFile(file), absl::OkStatus());
  SqliteDatabase(file, 1s).Run("PRAGMA user_version = 2");
  const std::string newer = Contents(file);
  EXPECT_EQ(ReasonOf(Opening()), "newer_format");
  EXPECT_EQ(Contents(file), newer);

  const std::string text(5000, 'x');
  std::ofstream(file) << text;
  EXPECT_THAT(Opening().message(), HasSubstr("not a database"));
  EXPECT_EQ(Contents(file), text);
}

TEST_F(Sqlite, SweepsExpiredBytesAway) {
  auto vault = Open();
  Store* const store = Must(vault->Opened(call));
  Must(store->Put(call, "t", "k", "short-lived", {.life = 1ms}));
  ASSERT_TRUE(Until([&] { return !Must(store->Get(call, "t", "k")); }));
  ASSERT_TRUE(StoredBytes().contains("short-lived"));
  vault = Open();
  Must(vault->Put(call, Drawer::kStates, ann, "s", ""));
  EXPECT_FALSE(StoredBytes().contains("short-lived"));
}

TEST_F(Sqlite, ProcessesThatStartTogetherShareOneKeyAndStore) {
  std::vector<pid_t> children;
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) {
    children.push_back(Fork([&] { EXPECT_EQ(Process(folder).Save(name, name), absl::OkStatus()); }));
  }
  for (const pid_t child : children) EXPECT_TRUE(Passed(child));
  Process reader(folder);
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) EXPECT_EQ(reader.Saved(name), name);
}

TEST_F(Sqlite, KeepsEveryFinishedWriteThroughKillNine) {
  constexpr size_t kSize = 300'000;
  for (int round = 1; round <= 8; ++round) {
    std::array<int, 2> finished{};
    ASSERT_EQ(pipe(finished.data()), 0);
    const pid_t child = Fork([&] {
      Process writer(folder);
      for (char letter = 1; letter < 127 && writer.Save("s", std::string(kSize, letter)).ok(); ++letter) {
        std::ignore = write(finished[1], &letter, 1);
      }
    });
    close(finished[1]);
    char last = 0;
    while (last < round && read(finished[0], &last, 1) == 1) {
    }
    std::this_thread::sleep_for(std::chrono::microseconds(round * 400));
    kill(child, SIGKILL);
    Passed(child);
    while (read(finished[0], &last, 1) == 1) {
    }
    close(finished[0]);
    ASSERT_GE(last, round);
    const std::string saved = Process(folder).Saved("s");
    EXPECT_TRUE(saved == std::string(kSize, last) || saved == std::string(kSize, static_cast<char>(last + 1)));
  }
  EXPECT_EQ(SqliteDatabase(file, 1s).Run("PRAGMA integrity_check")[0][0], "ok");
}

TEST_F(Sqlite, AFullDiskFailsClearlyAndLosesNothing) {
  fs::create_directory(folder);
  EXPECT_TRUE(Passed(Fork([&] {
    const std::string user = absl::StrCat("0 ", getuid(), " 1");
    const std::string group = absl::StrCat("0 ", getgid(), " 1");
    ASSERT_EQ(unshare(CLONE_NEWUSER | CLONE_NEWNS), 0);
    std::ofstream("/proc/self/setgroups") << "deny";
    std::ofstream("/proc/self/uid_map") << user;
    std::ofstream("/proc/self/gid_map") << group;
    ASSERT_EQ(mount("none", folder.c_str(), "tmpfs", 0, "size=1m"), 0);

    Process process(folder);
    ASSERT_EQ(process.Save("s", "before"), absl::OkStatus());
    std::ofstream(folder + "/filler") << std::string(2'000'000, 'x');
    const std::string large(100'000, 'y');
    const absl::Status refusal = process.Save("s", large);
    EXPECT_THAT(refusal, HasCode("store_unavailable"));
    EXPECT_THAT(refusal.message(), HasSubstr("disk is full"));
    EXPECT_EQ(process.Saved("s"), "before");
    fs::remove(folder + "/filler");
    EXPECT_EQ(process.Save("s", large), absl::OkStatus());
  })));
}

}  // namespace
}  // namespace browserd::testing
