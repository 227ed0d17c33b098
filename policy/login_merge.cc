#include "policy/login_merge.h"

#include <algorithm>
#include <ranges>

namespace browserd {
namespace {

using Entries = std::map<std::string, Json>;

constexpr const char* kLastingAreas[] = {"localStorage", "indexedDB"};

void MergeCookies(const Entries& before, const Entries& after, double now, Entries& stored) {
  // A session that held an old login, and was told to drop it, must not take a newer one with it.
  const auto is_stored = [&](const std::string& key, const Json& cookie) {
    return stored.contains(key) && At(stored.at(key), "value") == At(cookie, "value");
  };
  for (const auto& [key, cookie] : before) {
    if (!after.contains(key) && is_stored(key, cookie)) stored.erase(key);
  }
  for (const auto& [key, cookie] : after) {
    const auto earlier = before.find(key);
    const bool is_new = earlier == before.end() || At(earlier->second, "value") != At(cookie, "value");
    // A later expiry alone does not bring back what another session has logged out of.
    if (!is_new && (earlier->second == cookie || !is_stored(key, cookie))) continue;
    stored[key] = cookie;
    stored[key]["changed"] = now;
  }
}

// Gives whether anything was put in.
bool MergeItems(const Json& before, const Json& after, Json& stored) {
  if (!stored.is_object()) stored = Json::object();
  for (const auto& item : before.items()) {
    if (!after.contains(item.key()) && At(stored, item.key()) == item.value()) stored.erase(item.key());
  }
  bool added = false;
  for (const auto& item : after.items()) {
    if (item.value().is_null() || At(before, item.key()) == item.value()) continue;
    stored[item.key()] = item.value();
    added = true;
  }
  return added;
}

void KeepNewest(Entries& entries, size_t most, size_t& room) {
  std::vector<std::pair<double, std::string>> by_age;
  for (const auto& [key, entry] : entries) by_age.emplace_back(NumberAt(entry, "changed"), key);
  std::ranges::sort(by_age, std::greater());
  for (const std::string& key : by_age | std::views::values) {
    const size_t bytes = DumpJson({key, entries.at(key)}).size();
    if (most == 0 || bytes > room) {
      entries.erase(key);
    } else {
      --most;
      room -= bytes;
    }
  }
}

}  // namespace

void MergeChanges(const LoginState& before, const LoginState& after, double now, LoginState& stored) {
  MergeCookies(before.cookies, after.cookies, now, stored.cookies);
  const Json nothing;
  for (const auto& [origin, present] : after.origins) {
    const Json& earlier = before.origins.contains(origin) ? before.origins.at(origin) : nothing;
    Json& kept = stored.origins[origin];
    for (const char* area : kLastingAreas) {
      if (MergeItems(At(earlier, area), At(present, area), kept[area])) kept["changed"] = now;
    }
  }
  stored.DropExpired(now);
  size_t room = kMaxStateBytes - 100;
  KeepNewest(stored.cookies, kMaxStateCookies, room);
  KeepNewest(stored.origins, kMaxStateOrigins, room);
}

bool HasChanges(const LoginState& before, const LoginState& after) {
  const Json nothing;
  return before.cookies != after.cookies || std::ranges::any_of(after.origins, [&](const auto& entry) {
           const Json& earlier = before.origins.contains(entry.first) ? before.origins.at(entry.first) : nothing;
           return std::ranges::any_of(kLastingAreas, [&](const char* area) {
             const Json& items = At(entry.second, area);
             return items != At(earlier, area) && !(items.empty() && At(earlier, area).empty());
           });
         });
}

}  // namespace browserd
