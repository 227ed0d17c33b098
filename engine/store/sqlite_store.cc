#include "engine/store/sqlite_store.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/time/clock.h>

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>

#include "engine/base/log.h"
#include "engine/store/data_folder.h"
#include "engine/store/sqlite_database.h"

namespace browserd {
namespace {

// How long to wait for another process that is writing.
constexpr auto kPatience = 3000ms;
// What has queued for longer is refused, so that a stuck disk cannot pile up work.
constexpr auto kLongestQueue = 5s;
constexpr auto kSweepEvery = 1min;

using Clock = std::chrono::steady_clock;

int64_t NowMillis() { return absl::ToUnixMillis(absl::Now()); }

std::optional<std::string> Find(SqliteDatabase& db, std::string_view table, std::string_view key) {
  auto rows = db.Run("SELECT value FROM entries WHERE tbl = ? AND key = ? AND expires > ?", {table, key, NowMillis()});
  if (rows.empty()) return std::nullopt;
  return std::move(rows[0][0]);
}

void Set(SqliteDatabase& db, std::string_view table, std::string_view key, std::string_view value, Duration life) {
  db.Run("REPLACE INTO entries VALUES (?, ?, ?, ?)", {table, key, NowMillis() + Millis(life), value});
}

double AddTo(SqliteDatabase& db, std::string_view table, std::string_view key, double amount, Duration life) {
  double sum = 0;
  if (!absl::SimpleAtod(Find(db, table, key).value_or("0"), &sum)) sum = 0;
  sum += amount;
  Set(db, table, key, absl::StrFormat("%.17g", sum), life);
  return sum;
}

// Gives the account's new sum.
int64_t Charge(SqliteDatabase& db, std::string_view account, int64_t bytes) {
  return static_cast<int64_t>(AddTo(db, "accounts", account, static_cast<double>(bytes), Call::kForever));
}

Store::Outcome PutOnTerms(SqliteDatabase& db, std::string_view table, std::string_view key, std::string_view value,
                          const Store::Terms& terms) {
  using enum Store::Outcome::Kind;
  const std::optional<std::string> present = Find(db, table, key);
  if (present ? terms.replaces && terms.replaces != present : terms.must_exist) return {kTaken, present.value_or("")};
  if (!present && terms.capacity < INT_MAX) {
    db.Run("DELETE FROM entries WHERE tbl = ? AND expires <= ?", {table, NowMillis()});
    const int64_t excess = db.Number("SELECT count(*) FROM entries WHERE tbl = ?", {table}) + 1 - terms.capacity;
    if (excess > 0) {
      if (!terms.makes_room) return {kFull};
      db.Run(
          "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries WHERE tbl = ? ORDER BY expires, key LIMIT ?)",
          {table, excess});
    }
  }
  if (!terms.account.empty()) {
    const int64_t growth = std::ssize(value) - (present ? std::ssize(*present) : -Store::kEntryBytes);
    if (Charge(db, terms.account, growth) > terms.account_bytes && growth > 0) {
      Charge(db, terms.account, -growth);
      return {kOverdrawn};
    }
  }
  Set(db, table, key, value, terms.life);
  return {present ? kReplaced : kAdded};
}

// Deleted bytes are zeroed in the file, but stay in the write-ahead log until it is emptied.
void Scrub(SqliteDatabase& db) { db.Run("PRAGMA wal_checkpoint(TRUNCATE)"); }

void UseWriteAheadLog(SqliteDatabase& db) {
  // SQLite does not wait for another process that is making the same change.
  for (const auto limit = Clock::now() + kPatience;; std::this_thread::sleep_for(5ms)) {
    try {
      db.Run("PRAGMA journal_mode = WAL");
      return;
    } catch (const SqliteDatabase::Failure& failure) {
      if (!failure.busy || Clock::now() > limit) throw;
    }
  }
}

void MakeTables(SqliteDatabase& db) {
  UseWriteAheadLog(db);
  db.Transact([&] {
    if (db.Number("PRAGMA user_version") != 0) return;
    db.Run("CREATE TABLE entries (tbl BLOB, key BLOB, expires INTEGER, value BLOB, PRIMARY KEY (tbl, key))");
    db.Run("CREATE INDEX by_expiry ON entries (expires)");
    db.Run("CREATE TABLE sequence AS SELECT 0 AS last");
    static_assert(Store::kFormat == 1);
    db.Run("PRAGMA user_version = 1");
  });
}

class SqliteStore final : public Store {
 public:
  explicit SqliteStore(std::filesystem::path file) : file_(std::move(file)) {}

  // Writes that were accepted are finished first.
  ~SqliteStore() override {
    asio::post(thread_, [this] {
      closing_ = true;
      sweep_timer_.cancel();
    });
    thread_.join();
  }

  Task<std::optional<std::string>> Get(Call call, std::string table, std::string key) override {
    return Read<std::optional<std::string>>(call, [=](SqliteDatabase& db) { return Find(db, table, key); });
  }

  Task<Outcome> Put(Call call, std::string table, std::string key, std::string value, Terms terms) override {
    return Write<Outcome>(
        call, [=, value = std::move(value)](SqliteDatabase& db) { return PutOnTerms(db, table, key, value, terms); });
  }

  Task<> Append(Call call, std::string table, std::vector<std::string> values, Terms terms) override {
    auto append = [=, values = std::move(values)](SqliteDatabase& db) {
      const int64_t count = std::ssize(values);
      int64_t number = db.Number("UPDATE sequence SET last = max(last, ?) + ? RETURNING last",
                                 {absl::ToUnixMicros(absl::Now()), count}) -
                       count;
      for (const std::string& value : values) Set(db, table, absl::StrFormat("%017d", ++number), value, terms.life);
      return db.Change(
          "DELETE FROM entries WHERE tbl = ?1 AND "
          "key <= (SELECT key FROM entries WHERE tbl = ?1 ORDER BY key DESC LIMIT 1 OFFSET ?2)",
          {table, terms.capacity});
    };
    co_return (co_await Write<int>(call, std::move(append))).status();
  }

  Task<double> Add(Call call, std::string table, std::string key, double amount, Duration life) override {
    return Write<double>(call, [=](SqliteDatabase& db) { return AddTo(db, table, key, amount, life); });
  }

  Task<std::vector<Entry>> Scan(Call call, std::string table, Range range) override {
    return Read<std::vector<Entry>>(call, [=](SqliteDatabase& db) {
#define BROWSERD_SCAN(bound, order) \
  "SELECT key, value FROM entries WHERE tbl = ?1 AND expires > ?3 " bound " ORDER BY key " order " LIMIT ?4"
      const char* forwards = range.past.empty() ? BROWSERD_SCAN("", "ASC") : BROWSERD_SCAN("AND key > ?2", "ASC");
      const char* backwards = range.past.empty() ? BROWSERD_SCAN("", "DESC") : BROWSERD_SCAN("AND key < ?2", "DESC");
#undef BROWSERD_SCAN
      std::vector<Entry> entries;
      for (auto& row : db.Run(range.backwards ? backwards : forwards, {table, range.past, NowMillis(), range.limit})) {
        entries.push_back({std::move(row[0]), std::move(row[1])});
      }
      return entries;
    });
  }

  Task<std::vector<std::string>> Keys(Call call, std::string table) override {
    return Read<std::vector<std::string>>(call, [=](SqliteDatabase& db) {
      std::vector<std::string> keys;
      for (auto& row :
           db.Run("SELECT key FROM entries WHERE tbl = ? AND expires > ? ORDER BY key", {table, NowMillis()})) {
        keys.push_back(std::move(row[0]));
      }
      return keys;
    });
  }

  Task<int> DeleteOnAccount(Call call, std::string table, std::vector<std::string> keys,
                            std::optional<std::string> holding, std::string account) override {
    return Erase(call, [=](SqliteDatabase& db) {
      int gone = 0;
      for (const std::string& key : keys) {
        const std::optional<std::string> present = Find(db, table, key);
        if (!present || (holding && holding != present)) continue;
        gone += db.Change("DELETE FROM entries WHERE tbl = ? AND key = ?", {table, key});
        if (!account.empty()) Charge(db, account, -std::ssize(*present) - kEntryBytes);
      }
      return gone;
    });
  }

  Task<> Drop(Call call, std::string table) override {
    auto drop = [=](SqliteDatabase& db) { return db.Change("DELETE FROM entries WHERE tbl = ?", {table}); };
    co_return (co_await Erase(call, std::move(drop))).status();
  }

  bool shared() const override { return false; }
  void Stop() override { stopped_ = true; }

 private:
  template <typename T>
  using Work = std::function<T(SqliteDatabase&)>;

  // Runs `work` on the store's thread.
  template <typename T>
  Task<T> Read(Call call, Work<T> work) {
    CO_RETURN_IF_ERROR(call.Check());
    if (stopped_) co_return Unavailable("the server is stopping");
    struct Reply {
      std::optional<absl::StatusOr<T>> result;
      Signal<> arrived;
    };
    const auto reply = std::make_shared<Reply>();
    asio::post(thread_,
               [this, reply, &loop = call.loop(), work = std::move(work), limit = Clock::now() + kLongestQueue] {
                 absl::StatusOr<T> result = Clock::now() < limit ? Attempt(work) : Unavailable("it is not keeping up");
                 loop.Post([reply, result = std::move(result)] mutable {
                   reply->result = std::move(result);
                   reply->arrived.Emit();
                 });
               });
    CO_RETURN_IF_ERROR(co_await call.Until(reply->arrived, [&] { return reply->result.has_value(); }));
    co_return *std::move(reply->result);  // NOLINT(bugprone-unchecked-optional-access): awaited above.
  }

  template <typename T>
  Task<T> Write(Call call, Work<T> work) {
    return Read<T>(call, [this, work = std::move(work)](SqliteDatabase& db) {
      // Not before the first write, so that a store that is refused stays untouched.
      if (!std::exchange(sweeping_, true)) Sweep();
      T result{};
      db.Transact([&] { result = work(db); });
      return result;
    });
  }

  // `work` gives how many entries went.
  Task<int> Erase(Call call, Work<int> work) {
    CO_ASSIGN_OR_RETURN(const int gone, co_await Write<int>(call, std::move(work)));
    if (gone == 0) co_return 0;
    co_return co_await Read<int>(call, [gone](SqliteDatabase& db) {
      Scrub(db);
      return gone;
    });
  }

  template <typename T>
  absl::StatusOr<T> Attempt(const Work<T>& work) {
    try {
      RETURN_IF_ERROR(Open());
      return work(*database_);
    } catch (const std::exception& failure) {
      return Unavailable(failure.what());
    }
  }

  absl::Status Open() {
    if (database_) return absl::OkStatus();
    RETURN_IF_ERROR(MakePrivateFile(file_));
    auto db = std::make_unique<SqliteDatabase>(file_, kPatience);
    const int64_t format = db->Number("PRAGMA user_version");
    if (format > kFormat) return NewerFormat(absl::StrCat(format));
    db->Run("PRAGMA secure_delete = ON");
    db->Run("PRAGMA synchronous = FULL");
    db->Run("PRAGMA temp_store = MEMORY");
    if (format == 0) MakeTables(*db);
    database_ = std::move(db);
    return absl::OkStatus();
  }

  void Sweep() {
    const absl::StatusOr<int> swept = Attempt<int>([](SqliteDatabase& db) {
      const int gone = db.Change("DELETE FROM entries WHERE expires <= ?", {NowMillis()});
      if (gone > 0) Scrub(db);
      return gone;
    });
    if (!swept.ok()) Log(spdlog::level::warn, "store.sweep_failed", {{"error", swept.status().message()}});
    sweep_timer_.expires_after(kSweepEvery);
    sweep_timer_.async_wait([this](auto) {
      if (!closing_) Sweep();
    });
  }

  absl::Status Unavailable(std::string_view why) const {
    return Error(code::kStoreUnavailable, absl::StrCat("the store in ", file_.string(), " failed: ", why));
  }

  const std::filesystem::path file_;
  bool stopped_ = false;
  asio::thread_pool thread_{1};
  // These belong to that thread.
  std::unique_ptr<SqliteDatabase> database_;
  asio::steady_timer sweep_timer_{thread_};
  bool sweeping_ = false;
  bool closing_ = false;
};

}  // namespace

std::unique_ptr<Store> MakeSqliteStore(std::filesystem::path file) {
  return std::make_unique<SqliteStore>(std::move(file));
}

}  // namespace browserd
