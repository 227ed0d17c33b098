#pragma once

#include <map>
#include <optional>
#include <string>

#include "browserd/v1/config.pb.h"
#include "engine/net/http_server.h"

namespace browserd {

// The configuration together with what its files and variables hold, at one moment.
struct Setup {
  // Fails with `invalid_argument`, naming the place but never a key.
  static absl::StatusOr<Setup> Load(v1::Config config);

  bool needs_keys() const { return !config.agents().empty(); }
  bool operator==(const Setup& other) const;

  v1::Config config;
  // Each key's agent; empty for the operator's.
  std::map<std::string, std::string> keys;
  std::optional<TlsIdentity> tls;
  // What other replicas' certificates are checked against, as PEM.
  std::string replica_authorities;
};

}  // namespace browserd
