#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "browserd/v1/command.pb.h"
#include "policy/json.h"

namespace browserd::cli {

// One line of `browserd command`, from its request to its reply. Paths are this side's business: a file is read or
// written here, and only bytes travel.
class CommandLine {
 public:
  // The messages to send. A line that is wrong gives a request without a command, so that its error keeps its place
  // among the session's replies.
  std::vector<v1::CommandRequest> Parse(absl::StatusOr<std::string> text);

  // What to print for one message of the reply; nothing for a chunk of a file.
  std::optional<Json> Absorb(v1::CommandResponse reply);

 private:
  absl::StatusOr<v1::CommandRequest> ToRequest(Json json);
  absl::Status Save(Json& result) const;

  Json id_;
  absl::Status mistake_;
  std::string path_;
  bool is_private_ = false;
  std::string file_;
};

}  // namespace browserd::cli
