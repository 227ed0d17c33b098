#include "server/rpc/status.h"

#include <absl/strings/cord.h>
#include <absl/strings/numbers.h>
#include <google/protobuf/util/time_util.h>

#include "google/rpc/error_details.pb.h"
#include "google/rpc/status.pb.h"
#include "policy/error.h"
#include "policy/text.h"

namespace browserd {

grpc::Status ToRpcStatus(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  google::rpc::ErrorInfo info;
  info.set_domain("browserd");
  info.set_reason(CodeOf(status));
  status.ForEachPayload([&](std::string_view name, const absl::Cord& value) {
    if (name != "code") info.mutable_metadata()->emplace(name, std::string(value));
  });
  google::rpc::Status details;
  details.set_code(static_cast<int>(status.code()));
  // It travels twice in the trailers, which clients limit to 8 KB.
  details.set_message(Shorten(status.message(), CountChars(status.message()) == status.message().size() ? 1500 : 450));
  std::ignore = details.add_details()->PackFrom(info);
  if (const auto delay = RetryAfterMsOf(status)) {
    google::rpc::RetryInfo retry;
    *retry.mutable_retry_delay() = google::protobuf::util::TimeUtil::MillisecondsToDuration(*delay);
    std::ignore = details.add_details()->PackFrom(retry);
  }
  return {static_cast<grpc::StatusCode>(status.code()), details.message(), details.SerializeAsString()};
}

absl::Status FromRpcStatus(const grpc::Status& status) {
  if (status.ok()) return absl::OkStatus();
  google::rpc::Status details;
  google::rpc::ErrorInfo info;
  if (details.ParseFromString(status.error_details()) && !details.details().empty() &&
      details.details(0).UnpackTo(&info)) {
    absl::Status ours =
        Error({info.reason(), static_cast<absl::StatusCode>(status.error_code())}, status.error_message());
    for (const auto& [name, value] : info.metadata()) ours = WithDetail(ours, name, value);
    return ours;
  }
  switch (status.error_code()) {
    case grpc::CANCELLED:
      return Error(code::kCallCancelled, "the call was cancelled");
    case grpc::DEADLINE_EXCEEDED:
      return Error(code::kTimeout, "the server did not answer in time");
    case grpc::UNAVAILABLE:
      return Error(code::kUnreachable,
                   "the server cannot be reached; is `browserd serve` running there? " + status.error_message());
    case grpc::RESOURCE_EXHAUSTED:
      return Invalid(status.error_message());
    default:
      return Error(code::kEngineError, status.error_message());
  }
}

Json FailureJson(const absl::Status& failure) {
  Json json = {{"code", CodeOf(failure)}, {"error", failure.message()}};
  failure.ForEachPayload([&](std::string_view name, const absl::Cord& value) {
    int64_t number = 0;
    json[name] = absl::SimpleAtoi(std::string(value), &number) ? Json(number) : Json(std::string(value));
  });
  return json;
}

}  // namespace browserd
