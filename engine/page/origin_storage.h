#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/page/context.h"

namespace browserd {

// Copies origins' web storage and IndexedDB out of and into a context, in the form of LoginState::origins. Where it
// needs a page on an origin, it uses a hidden blank one, so no site is contacted and none of its scripts run.
class OriginStorage {
 public:
  explicit OriginStorage(Context& context) : context_(context) {}

  // sessionStorage comes from a tab that is on the origin, `preferred` before the others. Adds to `skipped` what it
  // cannot copy.
  Task<Json> Read(const Call& call, const std::string& origin, const Page* preferred,
                  std::vector<std::string>& skipped);

  // Fails with `invalid_argument` if Write() would, and changes nothing.
  Task<> Try(const Call& call, const std::string& origin, const Json& stored);

  // Replaces the origin's localStorage and IndexedDB.
  Task<> Write(const Call& call, const std::string& origin, const Json& stored);

  // Takes the hidden page to the origin.
  Task<> Visit(const Call& call, const std::string& origin);

 private:
  Context& context_;
  std::shared_ptr<Page> hidden_;
  Subscription answering_;
};

// Replaces a tab's sessionStorage for an origin: now if the tab is on it, and otherwise when it first arrives there,
// as long as the result is kept.
Task<Subscription> WriteSessionStorage(const Call& call, std::shared_ptr<Page> page, const std::string& origin,
                                       const Json& items);

}  // namespace browserd
