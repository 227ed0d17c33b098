#pragma once

#include "browserd/v1/read.pb.h"
#include "engine/commands/scope.h"

namespace browserd {

// Writes the one `command` row of each read, run and command, with what the browser's settings keep of the page.
class Recorder {
 public:
  struct Entry {
    std::string command;
    Instant began;
    absl::Status outcome;
    Json fields = Json::object();
    // What was read, if anything was.
    std::string_view title;
    std::string_view text;
  };

  // Takes a JPEG of a session's page, with its secrets masked.
  using Camera = std::function<Task<std::string>(const Call&, const std::shared_ptr<Session>&)>;

  Recorder(Loop& loop, Journal& journal, Camera camera) : loop_(loop), journal_(journal), camera_(std::move(camera)) {}

  // `session` is null for a call that ended before one opened.
  Job Record(const SessionSpec& spec, std::shared_ptr<Session> session, Entry entry);

 private:
  Task<std::string> KeepScreenshot(std::shared_ptr<Session> session);

  Loop& loop_;
  Journal& journal_;
  Camera camera_;
};

// An entry's `title` and `text` for a command's reply. Cookies, storage, values and script results are never kept.
void AddWhatWasRead(const v1::CommandResponse& response, Recorder::Entry& entry);

}  // namespace browserd
