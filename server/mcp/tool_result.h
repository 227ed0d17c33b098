#pragma once

#include <absl/status/status.h>

#include <optional>
#include <string>

#include "browserd/v1/command.pb.h"
#include "browserd/v1/execute.pb.h"
#include "browserd/v1/read.pb.h"
#include "policy/json.h"

namespace browserd::mcp {

// A file over this is not passed on: clients bound the messages that they read.
inline constexpr size_t kMaxAttachmentBytes = size_t{6} << 20U;

// What a tool call gives back, in few characters, with whatever a page could have written marked as untrusted.
class ToolResult {
 public:
  explicit ToolResult(const absl::Status& failure);
  explicit ToolResult(const v1::ReadResponse& page);
  explicit ToolResult(v1::ExecuteResponse run);
  // `file` is the `data` of the reply's messages, joined.
  ToolResult(v1::CommandResponse reply, const std::optional<std::string>& file);

  // Adds a line of our own, which nothing from a page may be part of.
  void Say(std::string_view words);

  // The same, for why the call failed.
  void Fail(std::string_view words);
  bool failed() const { return failed_; }

  // The action that waits for approval, if one does.
  const std::optional<v1::PendingAction>& held() const { return held_; }

  Json ToJson() const;

 private:
  void Show(Json facts);
  void ShowLook(const v1::Included& look);
  void Attach(std::string_view name, std::string_view type, std::string_view bytes);
  void SayFailure(const Json& failure, bool from_page);

  std::string ours_;
  std::string untrusted_;
  Json attachments_ = Json::array();
  bool failed_ = false;
  std::optional<v1::PendingAction> held_;
};

}  // namespace browserd::mcp
