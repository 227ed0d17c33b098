#pragma once

#include <climits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/call.h"

namespace browserd {

// Tables of values by key, which is all that SQLite and Redis must each provide. Every operation is atomic, and fails
// with `store_unavailable` and the cause, promptly, if the store cannot do it. Use only on the loop's thread.
class Store {
 public:
  // The layout of everything stored. A store of a newer one is refused untouched.
  static constexpr int kFormat = 1;

  // What an entry counts for on an account besides its value, so that many small ones are bounded too.
  static constexpr int64_t kEntryBytes = 1024;

  struct Entry {
    std::string key;
    std::string value;
  };

  struct Terms {
    // After this long the entry is as if it had been deleted.
    Duration life = Call::kForever;
    // The most entries of the table.
    int capacity = INT_MAX;
    // If set, an entry that exists is replaced only if this is its value.
    std::optional<std::string> replaces;
    // Whether a missing entry counts as taken, by an empty value.
    bool must_exist = false;
    // Whether a full table drops the entries nearest their end instead of refusing.
    bool makes_room = false;
    // If not empty, the entry counts towards a sum of bytes that several tables share, and may not raise it past
    // `account_bytes`. Such an entry must last for ever, and be replaced and deleted only on the same account.
    std::string account;
    int64_t account_bytes = 0;
  };

  struct Outcome {
    enum Kind : uint8_t { kAdded, kReplaced, kTaken, kFull, kOverdrawn };

    bool stored() const { return kind == kAdded || kind == kReplaced; }

    Kind kind = kAdded;
    // With kTaken: the value that stays.
    std::string holder;
  };

  struct Range {
    // Starts past this key; empty for the table's first, or backwards its last.
    std::string past;
    int limit = INT_MAX;
    bool backwards = false;
  };

  virtual ~Store() = default;

  virtual Task<std::optional<std::string>> Get(Call call, std::string table, std::string key) = 0;
  virtual Task<Outcome> Put(Call call, std::string table, std::string key, std::string value, Terms terms) = 0;
  // Adds values under new keys that sort after every key that the table has ever had. Past its capacity, the oldest go.
  virtual Task<> Append(Call call, std::string table, std::vector<std::string> values, Terms terms) = 0;
  // Adds to a number that starts at 0, and gives the sum.
  virtual Task<double> Add(Call call, std::string table, std::string key, double amount, Duration life) = 0;
  // In the order of their keys.
  virtual Task<std::vector<Entry>> Scan(Call call, std::string table, Range range) = 0;
  virtual Task<std::vector<std::string>> Keys(Call call, std::string table) = 0;
  // With `holding`, only those that have this value. Gives how many went.
  Task<int> Delete(Call call, std::string table, std::vector<std::string> keys, std::optional<std::string> holding) {
    return DeleteOnAccount(std::move(call), std::move(table), std::move(keys), std::move(holding), "");
  }
  virtual Task<int> DeleteOnAccount(Call call, std::string table, std::vector<std::string> keys,
                                    std::optional<std::string> holding, std::string account) = 0;
  virtual Task<> Drop(Call call, std::string table) = 0;

  // Whether other replicas use it too.
  virtual bool shared() const = 0;
  // Lets go of whatever keeps the loop running. Later operations fail.
  virtual void Stop() = 0;
};

// The refusal of a store whose format is `found`.
absl::Status NewerFormat(std::string_view found);

}  // namespace browserd
