#pragma once

#include <optional>
#include <string>

#include "engine/agent/run_spec.h"
#include "engine/store/leases.h"

namespace browserd {

// What the store knows of one `requestId`: that its run began, and then its result. It keeps a repeat from acting
// twice, on any replica and after a restart. For a request without an id it does nothing.
class RequestRecord {
 public:
  RequestRecord(Vault& vault, Leases& leases, const RunSpec& spec);

  // Gives the result of an earlier run, waiting for one that is going on another replica. Nothing means that this is
  // the first, and others wait for as long as this object lasts.
  Task<std::optional<v1::ExecuteResponse>> Earlier(Call call);

  // Before the first run acts. It cannot be cancelled, which could leave the record of a run that never began.
  Task<> Begin(Loop& loop);

  // A failure is only logged, since the run's own caller still gets the result.
  Job End(Loop& loop, const v1::ExecuteResponse& result);

 private:
  Vault& vault_;
  Leases& leases_;
  Owner owner_;
  // Empty without an id.
  std::string name_;
  std::string fingerprint_;
  // Held while the run goes, so that others can tell it from one whose server died.
  Leases::Ticket running_;
};

// What two requests must share to be one.
std::string FingerprintOf(const v1::ExecuteRequest& request);

// The refusal of a request whose fingerprint is not that of its id.
absl::Status RequestIdReused();

}  // namespace browserd
