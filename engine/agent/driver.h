#pragma once

#include <string>
#include <vector>

#include "browserd/v1/model_reply.pb.h"
#include "engine/agent/run_spec.h"

namespace browserd {

// The page as the model is to see it, with secrets masked.
struct View {
  std::string url;
  std::string title;
  // Only with more than one.
  std::string tabs;
  std::string snapshot;
  // All of the page, of which `snapshot` may be a part.
  std::vector<Row> rows;
  v1::Blocker wall = v1::BLOCKER_UNSPECIFIED;

  // Null if the selector is not a ref on the page.
  const Row* Find(std::string_view selector) const;
};

// What came of an action.
struct Outcome {
  // A few words for the history.
  std::string remark;
  // Shown to the model for one turn.
  std::string text;
  std::string image;
  // Further actions that were chosen along with it no longer apply.
  bool ends_turn = false;
};

// Turns a run's looks and actions into commands for the dispatcher. It is the run's only way to the browser.
class Driver {
 public:
  Driver(Dispatcher& dispatcher, const Lane::Turn& turn, const RunSpec& spec, std::string session_key)
      : dispatcher_(dispatcher), turn_(turn), spec_(spec), session_key_(std::move(session_key)) {}

  void UseVariables(Variables variables) { variables_ = std::move(variables); }

  // Finds the credentials that the run can use within its bounds.
  Task<> FindLogins();
  // Those as a line for the model; empty if there are none.
  const std::string& logins() const { return logins_; }

  // A held command fails with `confirmation_required`, and is then in pending_action().
  Task<v1::CommandResponse> Send(v1::CommandRequest request);

  Task<View> Observe();
  Task<Outcome> Perform(const v1::ModelAction& action, const View& view);
  Task<std::string> Screenshot();

  const v1::PendingAction& pending_action() const { return pending_action_; }
  std::vector<v1::DownloadResult>& files() { return files_; }

 private:
  Task<Outcome> RunCommand(const v1::ModelAction& action);
  Task<Outcome> FillForm(const v1::FillForm& form);
  Task<Outcome> Read(int offset);
  Task<Outcome> LogIn(const std::string& name);
  absl::Status PutInVariables(v1::CommandRequest& request) const;
  Task<> Report(v1::CommandResponse reply, Outcome& outcome);
  absl::Status Keep(v1::DownloadResult file, Outcome& outcome);

  Dispatcher& dispatcher_;
  const Lane::Turn& turn_;
  const RunSpec& spec_;
  std::string session_key_;
  Variables variables_;
  std::string logins_;
  v1::PendingAction pending_action_;
  std::vector<v1::DownloadResult> files_;
  int64_t file_bytes_ = 0;
  // Downloads that pages have begun and that have not been collected.
  int downloads_due_ = 0;
};

}  // namespace browserd
