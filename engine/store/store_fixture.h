#pragma once

#include <cstdlib>
#include <filesystem>

#include "engine/store/vault.h"
#include "tests/support/files.h"
#include "tests/support/loop_test.h"
#include "tests/support/valkey.h"

namespace browserd::testing {

// Opens vaults on one store: SQLite in `folder`, or `valkey` once that is started.
class StoreFixture : public LoopTest {
 protected:
  StoreFixture() {
    SetVariable("BROWSERD_SECRET_KEY", kSecretKey);
    SetVariable("BROWSERD_STORE_PASSWORD", "");
    SetVariable("BROWSERD_STORE_CA_FILE", "");
  }

  ~StoreFixture() override { Settle(); }

  static void SetVariable(const char* name, const std::string& value) {
    setenv(name, value.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): only this thread reads them.
  }

  std::unique_ptr<Vault> Open(const std::string& url) {
    return Vault::Make(loop, {.store_url = url, .data_dir = folder}).value();
  }
  std::unique_ptr<Vault> Open() { return Open(valkey ? valkey->url() : ""); }

  // The value of a task that must succeed.
  template <typename T>
  T Must(asio::awaitable<absl::StatusOr<T>> task) {
    return Finish(std::move(task)).value();
  }
  void Must(Task<> task) { EXPECT_EQ(Finish(std::move(task)), absl::OkStatus()); }

  // Runs the loop until `condition` holds. The limit only bounds a failing test.
  bool Until(const std::function<bool()>& condition) {
    for (const auto limit = std::chrono::steady_clock::now() + 30s; std::chrono::steady_clock::now() < limit;) {
      if (condition()) return true;
      Must(call.Sleep(5ms));
    }
    return false;
  }

  // Every byte that the store keeps.
  std::string StoredBytes() const {
    if (valkey) return valkey->Save();
    // By another process, because closing a file drops every lock that this one holds on it.
    return RunProgram({"sh", "-c", "cat \"$0\"/store.sqlite \"$0\"/store.sqlite-wal", folder}).out;
  }

  const Call call{loop};
  const Owner ann{"shop", "ann"};
  std::string folder = ScratchPath("data");
  std::optional<Valkey> valkey;
};

}  // namespace browserd::testing
