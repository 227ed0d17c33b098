#include "engine/store/redis_store.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>

#include "engine/store/redis_client.h"

namespace browserd {
namespace {

// A table is a hash of its values, a sorted set of its keys and another of when each ends. Every operation is one
// script that starts with this, and goes by the store's clock, so that the replicas' clocks need not agree.
constexpr std::string_view kPrelude = R"lua(
local values, order, ends, sequence, accounts = unpack(KEYS)
local clock = redis.call('TIME')
local micros = clock[1] * 1e6 + clock[2]
local now = math.floor(micros / 1000)
local function remove(keys)
  for _, key in ipairs(keys) do
    redis.call('HDEL', values, key)
    redis.call('ZREM', order, key)
    redis.call('ZREM', ends, key)
  end
end
local function set(key, value, life)
  redis.call('HSET', values, key, value)
  redis.call('ZADD', order, 0, key)
  redis.call('ZADD', ends, now + life, key)
end
local function end_with_last_entry()
  local last = tonumber(redis.call('ZRANGE', ends, -1, -1, 'WITHSCORES')[2])
  if not last then return end
  for _, part in ipairs({values, order, ends}) do
    if last - now > 1e12 then redis.call('PERSIST', part) else redis.call('PEXPIREAT', part, last) end
  end
end
remove(redis.call('ZRANGEBYSCORE', ends, '-inf', now))
)lua";

constexpr std::string_view kGet = "return redis.call('HGET', values, ARGV[1])";

constexpr std::string_view kPut = R"lua(
local key, value, life, capacity, must_exist, makes_room, account, account_bytes, entry_bytes, replaces = unpack(ARGV)
local present = redis.call('HGET', values, key)
if present then
  if replaces and replaces ~= present then return {'taken', present} end
else
  if must_exist == '1' then return {'taken', ''} end
  local excess = redis.call('ZCARD', ends) + 1 - capacity
  if excess > 0 then
    if makes_room ~= '1' then return 'full' end
    remove(redis.call('ZRANGE', ends, 0, excess - 1))
  end
end
if account ~= '' then
  local growth = #value - (present and #present or -entry_bytes)
  local sum = tonumber(redis.call('HGET', accounts, account) or 0) + growth
  if growth > 0 and sum > tonumber(account_bytes) then return 'overdrawn' end
  redis.call('HINCRBY', accounts, account, growth)
end
set(key, value, life)
end_with_last_entry()
return present and 'replaced' or 'added'
)lua";

// Numbers start from the clock, so they still grow after the store has lost its contents.
constexpr std::string_view kAppend = R"lua(
local life, capacity = ARGV[1], ARGV[2]
local number = math.max(tonumber(redis.call('GET', sequence) or 0), micros)
for index = 3, #ARGV do
  number = number + 1
  set(string.format('%017.0f', number), ARGV[index], life)
end
redis.call('SET', sequence, string.format('%.0f', number))
remove(redis.call('ZRANGE', order, 0, -1 - capacity))
end_with_last_entry()
)lua";

constexpr std::string_view kAdd = R"lua(
local key, amount, life = unpack(ARGV)
local sum = string.format('%.17g', (tonumber(redis.call('HGET', values, key)) or 0) + amount)
set(key, sum, life)
end_with_last_entry()
return sum
)lua";

constexpr std::string_view kScan = R"lua(
local command, from, to, limit = unpack(ARGV)
local entries = {}
for _, key in ipairs(redis.call(command, order, from, to, 'LIMIT', 0, limit)) do
  local value = redis.call('HGET', values, key)
  if value then entries[#entries + 1] = {key, value} end
end
return entries
)lua";

constexpr std::string_view kKeys = "return redis.call('ZRANGE', order, 0, -1)";

constexpr std::string_view kDelete = R"lua(
local any_value, holding, account, entry_bytes, gone = ARGV[1] == '1', ARGV[2], ARGV[3], ARGV[4], 0
for index = 5, #ARGV do
  local present = redis.call('HGET', values, ARGV[index])
  if present and (any_value or present == holding) then
    remove({ARGV[index]})
    if account ~= '' then redis.call('HINCRBY', accounts, account, -#present - entry_bytes) end
    gone = gone + 1
  end
end
end_with_last_entry()
return gone
)lua";

constexpr std::string_view kDrop = "redis.call('DEL', values, order, ends)";

using Strings = std::vector<std::string>;

std::string Flag(bool value) { return value ? "1" : "0"; }
std::string LifeOf(Duration life) { return absl::StrCat(Millis(life)); }

absl::Status Garbled() { return Error(code::kStoreUnavailable, "the store gave a reply that Redis would not"); }

absl::StatusOr<double> NumberIn(const Strings& reply) {
  double number = 0;
  if (reply.size() != 1 || !absl::SimpleAtod(reply[0], &number)) return Garbled();
  return number;
}

class RedisStore final : public Store {
 public:
  explicit RedisStore(std::unique_ptr<RedisClient> client) : client_(std::move(client)) {}

  Task<std::optional<std::string>> Get(Call call, std::string table, std::string key) override {
    CO_ASSIGN_OR_RETURN(Strings reply, co_await Eval(call, kGet, table, {key}));
    co_return reply.empty() ? std::nullopt : std::optional(std::move(reply[0]));
  }

  Task<Outcome> Put(Call call, std::string table, std::string key, std::string value, Terms terms) override {
    Strings arguments = {key,
                         "",
                         LifeOf(terms.life),
                         absl::StrCat(terms.capacity),
                         Flag(terms.must_exist),
                         Flag(terms.makes_room),
                         terms.account,
                         absl::StrCat(terms.account_bytes),
                         absl::StrCat(kEntryBytes)};
    arguments[1] = std::move(value);
    if (terms.replaces) arguments.push_back(*std::move(terms.replaces));
    CO_ASSIGN_OR_RETURN(Strings reply, co_await Eval(call, kPut, table, std::move(arguments)));
    reply.resize(2);
    if (reply[0] == "added") co_return Outcome{Outcome::kAdded};
    if (reply[0] == "replaced") co_return Outcome{Outcome::kReplaced};
    if (reply[0] == "taken") co_return Outcome{Outcome::kTaken, std::move(reply[1])};
    if (reply[0] == "full") co_return Outcome{Outcome::kFull};
    if (reply[0] == "overdrawn") co_return Outcome{Outcome::kOverdrawn};
    co_return Garbled();
  }

  Task<> Append(Call call, std::string table, Strings values, Terms terms) override {
    values.insert(values.begin(), {LifeOf(terms.life), absl::StrCat(terms.capacity)});
    co_return (co_await Eval(call, kAppend, table, std::move(values))).status();
  }

  Task<double> Add(Call call, std::string table, std::string key, double amount, Duration life) override {
    CO_ASSIGN_OR_RETURN(const Strings reply,
                        co_await Eval(call, kAdd, table, {key, absl::StrFormat("%.17g", amount), LifeOf(life)}));
    co_return NumberIn(reply);
  }

  Task<std::vector<Entry>> Scan(Call call, std::string table, Range range) override {
    Strings arguments = range.backwards ? Strings{"ZREVRANGEBYLEX", "+", "-"} : Strings{"ZRANGEBYLEX", "-", "+"};
    if (!range.past.empty()) arguments[1] = "(" + range.past;
    arguments.push_back(absl::StrCat(range.limit));
    CO_ASSIGN_OR_RETURN(Strings reply, co_await Eval(call, kScan, table, std::move(arguments)));
    std::vector<Entry> entries;
    for (size_t at = 0; at + 1 < reply.size(); at += 2)
      entries.push_back({std::move(reply[at]), std::move(reply[at + 1])});
    co_return entries;
  }

  Task<Strings> Keys(Call call, std::string table) override { return Eval(call, kKeys, table, {}); }

  Task<int> DeleteOnAccount(Call call, std::string table, Strings keys, std::optional<std::string> holding,
                            std::string account) override {
    keys.insert(keys.begin(), {Flag(!holding), holding.value_or(""), account, absl::StrCat(kEntryBytes)});
    CO_ASSIGN_OR_RETURN(const Strings reply, co_await Eval(call, kDelete, table, std::move(keys)));
    CO_ASSIGN_OR_RETURN(const double gone, NumberIn(reply));
    co_return static_cast<int>(gone);
  }

  Task<> Drop(Call call, std::string table) override { co_return (co_await Eval(call, kDrop, table, {})).status(); }

  bool shared() const override { return true; }
  void Stop() override { client_->Stop(); }

 private:
  Task<Strings> Eval(const Call& call, std::string_view script, const std::string& table, Strings arguments) {
    arguments.insert(arguments.begin(),
                     {"EVAL", absl::StrCat(kPrelude, script), "5", "browserd:values:" + table,
                      "browserd:order:" + table, "browserd:ends:" + table, "browserd:sequence", "browserd:accounts"});
    return client_->Run(call, std::move(arguments));
  }

  std::unique_ptr<RedisClient> client_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> MakeRedisStore(Loop& loop, RedisServer server) {
  ASSIGN_OR_RETURN(std::unique_ptr<RedisClient> client, RedisClient::Make(loop, std::move(server)));
  return std::make_unique<RedisStore>(std::move(client));
}

}  // namespace browserd
