#pragma once

#include <string>
#include <vector>

#include "engine/base/task.h"
#include "policy/address.h"

struct ares_channeldata;

namespace browserd {

// Looks names up in /etc/hosts and DNS without holding a thread for each, so slow names starve nobody.
class Resolver {
 public:
  Resolver();
  Resolver(const Resolver&) = delete;
  Resolver& operator=(const Resolver&) = delete;
  // Fails the lookups that are under way.
  ~Resolver();

  // `host` must be canonical; an address resolves to itself. Fails with `engine_error`, reason `dns`.
  Task<std::vector<Address>> Resolve(const std::string& host);

 private:
  ares_channeldata* channel_ = nullptr;
};

}  // namespace browserd
