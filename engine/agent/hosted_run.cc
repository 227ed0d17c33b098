#include "engine/agent/hosted_run.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <cmath>

#include "engine/agent/run_result.h"
#include "engine/model/json_in.h"
#include "policy/proto_json.h"
#include "policy/text.h"

namespace browserd {
namespace {

using enum v1::StopReason;

constexpr ErrorCode kConfirmUnsupported{"BROWSER_USE_CONFIRM_UNSUPPORTED", absl::StatusCode::kUnimplemented};
constexpr ErrorCode kTaskFailed{"BROWSER_USE_FAILED", absl::StatusCode::kUnknown};
constexpr ErrorCode kTaskCancelled{"BROWSER_USE_CANCELLED", absl::StatusCode::kCancelled};
constexpr ErrorCode kTaskTimeout{"BROWSER_USE_TIMEOUT", absl::StatusCode::kDeadlineExceeded};
constexpr ErrorCode kRateLimited{"BROWSER_USE_RATE_LIMITED", absl::StatusCode::kResourceExhausted};
constexpr ErrorCode kNoAnswer{"BROWSER_USE_UNREACHABLE", absl::StatusCode::kUnavailable};
constexpr ErrorCode kRefused{"BROWSER_USE_REFUSED", absl::StatusCode::kFailedPrecondition};

constexpr Duration kFirstPause = 250ms;
constexpr Duration kLongestPause = 2s;
// For stopping a task and learning its cost, after the run's own time.
constexpr Duration kWindUpLimit = 3s;
constexpr size_t kMaxAnswerBytes = 1'000'000;

absl::Status CheckCanBeHosted(const RunSpec& spec, const SessionSpec& place) {
  const v1::ExecuteRequest& request = spec.request;
  const BrowserProfile& browser = *place.profile;
  const auto refuse = [](std::string_view what) {
    return Error(code::kUnsupported, absl::StrCat("a Browser-Use task ", what));
  };
  if (!browser.settings.confirm_actions().empty()) {
    return Error(kConfirmUnsupported, "a Browser-Use task cannot pause for approval, so confirmActions must be empty");
  }
  if (!spec.allowed_domains.empty() || !browser.egress.domain_lists.empty())
    return refuse("cannot be held to allowedDomains");
  if (browser.settings.persist()) return refuse("cannot start from the logins that persist keeps");
  if (!request.variables().empty()) return refuse("cannot keep variables from the service's model");
  if (!request.session_key().empty() || request.keep_open())
    return refuse("has no session, so it takes neither sessionKey nor keepOpen");
  if (browser.settings.has_proxy()) return refuse("cannot be made to use the setting proxy");
  if (!request.model().empty())
    return Error(code::kModelNotAvailable,
                 "a Browser-Use task runs on the service's model, which only the operator can choose");
  if (request.start_url().empty()) return absl::OkStatus();
  RETURN_IF_ERROR(CheckUrlFor(place, browser.egress, request.start_url()));
  return request.allow_any_domain()
             ? absl::OkStatus()
             : refuse("cannot be kept on the domain of startUrl; set allowAnyDomain to accept that");
}

// The service's tasks take no start page and no schema, so both are put in words.
std::string TaskText(const RunSpec& spec) {
  std::string text = spec.request.task();
  if (!spec.request.start_url().empty())
    absl::StrAppend(&text, "\n\nStart at this page: ", TrimPasted(spec.request.start_url()));
  if (spec.schema)
    absl::StrAppend(&text,
                    "\n\nAnswer with nothing but JSON that fits this JSON Schema: ", DumpJson(spec.schema->json));
  return text;
}

bool IsFinal(const std::string& status) { return status == "completed" || status == "failed" || status == "cancelled"; }

absl::Status WithServiceCode(const absl::Status& failure) {
  if (Is(failure, code::kSessionCap)) return Error(kRateLimited, failure.message());
  if (Is(failure, code::kUnreachable)) return Error(kNoAnswer, failure.message());
  return Is(failure, code::kEngineUnavailable) ? Error(kRefused, failure.message()) : failure;
}

class HostedRun {
 public:
  HostedRun(Call call, const RunSpec& spec, const SessionSpec& place, const HostedService& service, std::string model,
            std::function<void(const std::string&)> on_live_url)
      : call_(std::move(call)),
        spec_(spec),
        place_(place),
        service_(service),
        model_(std::move(model)),
        on_live_url_(std::move(on_live_url)) {
    response_.set_engine(v1::ENGINE_NONE);
  }

  asio::awaitable<v1::ExecuteResponse> Go(Spending& spending) {
    absl::StatusOr<Spending::Reservation> reserved =
        co_await spending.Reserve(call_.loop(), place_.owner.agent, spec_.max_cost_usd);
    if (!reserved.ok()) {
      SetEnding(response_, Is(reserved.status(), code::kSpendCap) ? STOP_REASON_COST_CAP : STOP_REASON_ERROR,
                reserved.status());
      co_return response_;
    }
    limit_usd_ = std::min(spec_.max_cost_usd, reserved->allowed_usd);
    Conclude(co_await Guard(Work()));
    // A task whose cost was never learnt may have used all that it was allowed.
    co_await spending.Settle(call_.loop(), *std::move(reserved), cost_is_known_ ? response_.cost_usd() : limit_usd_);
    co_return response_;
  }

 private:
  double money_left() const { return limit_usd_ - response_.cost_usd(); }

  Task<> Work() {
    CO_RETURN_IF_ERROR(co_await Perform(TaskText(spec_)));
    absl::Status mismatch = TakeOutput();
    if (mismatch.ok() || money_left() <= 0) co_return mismatch;
    CO_RETURN_IF_ERROR(co_await Perform(absl::StrCat(
        "Your ", mismatch.message(),
        "\nDo nothing more in the browser. Give the same answer again, as nothing but JSON that fits the schema.")));
    co_return TakeOutput();
  }

  absl::Status TakeOutput() {
    Json output = response_.answer();
    std::vector<std::string> violations;
    if (spec_.schema) {
      output = JsonIn(response_.answer()).value_or(output);
      violations = spec_.schema->compiled.Violations(output);
    }
    absl::StatusOr<google::protobuf::Value> sendable = OutputOf(output);
    if (!sendable.ok()) violations.emplace_back(sendable.status().message());
    if (sendable.ok()) *response_.mutable_output() = *std::move(sendable);
    if (violations.empty()) return absl::OkStatus();
    return Error(code::kSchemaMismatch,
                 absl::StrCat("output does not fit the schema: ", absl::StrJoin(violations, "; ")));
  }

  // One of the service's runs. A second one carries on in the first one's session.
  Task<> Perform(std::string task) {
    Json order = {{"task", std::move(task)}, {"maxCostUsd", money_left()}};
    if (!model_.empty()) order["model"] = model_;
    if (!session_id_.empty()) {
      order["sessionId"] = session_id_;
    } else if (place_.profile->settings.has_proxy_country()) {
      order["browserSettings"] = BrowserUseCountry(place_.profile->settings);
    }
    CO_ASSIGN_OR_RETURN(const HostedService::Rental run,
                        co_await service_.Rent(call_, {"POST", "/runs", std::move(order)}, Cancellation));
    response_.set_engine(v1::ENGINE_BROWSER_USE);
    session_id_ = StringAt(run.about, "sessionId");
    const std::string& id = StringAt(run.about, "id");
    last_event_ = 0;
    const absl::Status ended = co_await AwaitEnd(id);

    const Call winding_up(call_.loop(), ended.ok() ? std::max(call_.remaining(), kWindUpLimit) : kWindUpLimit);
    const auto summary =
        co_await service_.Ask(winding_up, ended.ok() ? ServiceRequest{.path = "/runs/" + id} : Cancellation(id));
    if (ended.ok() || summary.ok()) run.claim->Waive();
    cost_is_known_ = summary.ok();
    if (summary.ok()) AddUsage(*summary);
    // A browser that was announced since the last look must be stopped too.
    std::ignore = co_await ReadEvents(winding_up.Within(kWindUpLimit), id);
    CO_RETURN_IF_ERROR(ended);
    CO_RETURN_IF_ERROR(summary);
    co_return TakeAnswer(*summary);
  }

  static ServiceRequest Cancellation(const std::string& id) {
    return {.method = "POST", .path = absl::StrCat("/runs/", id, "/cancel")};
  }

  Task<> AwaitEnd(const std::string& id) {
    for (Duration pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
      CO_ASSIGN_OR_RETURN(const Json state,
                          co_await service_.Ask(call_, {.path = absl::StrCat("/runs/", id, "/status")}));
      if (IsFinal(StringAt(state, "status"))) co_return absl::OkStatus();
      if (!response_.has_live_url()) std::ignore = co_await ReadEvents(call_, id);
      CO_RETURN_IF_ERROR(co_await call_.Sleep(pause));
    }
  }

  Task<> ReadEvents(const Call& call, const std::string& id) {
    for (bool more = true; more;) {
      CO_ASSIGN_OR_RETURN(const Json page, co_await service_.Ask(call, {.path = absl::StrCat("/runs/", id, "/events?limit=100", last_event_ > 0 ? absl::StrCat("&after=", last_event_) : "")}));
      const int64_t before = last_event_;
      for (const Json& event : At(page, "events")) {
        last_event_ = std::max(last_event_, static_cast<int64_t>(NumberAt(event, "id")));
        if (StringAt(event, "type") == "browser.ready") OnBrowser(At(event, "data"));
      }
      more = FlagAt(page, "hasMore") && last_event_ > before;
    }
    co_return absl::OkStatus();
  }

  void OnBrowser(const Json& browser) {
    // It would stay open for a follow-up, and be charged for.
    if (const std::string& id = StringAt(browser, "browser_session_id"); IsServiceId(id)) {
      browsers_.try_emplace(id, service_, StopBrowserUse(id));
    }
    if (const std::string& url = StringAt(browser, "live_view_url"); IsWebUrl(url) && url != response_.live_url()) {
      response_.set_live_url(url);
      on_live_url_(url);
    }
  }

  void AddUsage(const Json& summary) {
    if (double cost = 0;
        absl::SimpleAtod(StringAt(summary, "totalCostUsd"), &cost) && std::isfinite(cost) && cost > 0) {
      response_.set_cost_usd(response_.cost_usd() + cost);
    }
    v1::Usage& usage = *response_.mutable_usage();
    usage.set_input_tokens(usage.input_tokens() + IntAt(summary, "totalInputTokens"));
    usage.set_output_tokens(usage.output_tokens() + IntAt(summary, "totalOutputTokens"));
  }

  absl::Status TakeAnswer(const Json& summary) {
    const std::string& status = StringAt(summary, "status");
    if (status == "cancelled") return Error(kTaskCancelled, "the task was cancelled at Browser-Use");
    if (status != "completed")
      return Error(kTaskFailed, "the Browser-Use task failed: " + service_.Scrub(StringAt(summary, "error")));
    if (!At(summary, "result").is_string()) return Error(kTaskFailed, "the Browser-Use task ended with no answer");
    if (StringAt(summary, "result").size() > kMaxAnswerBytes)
      return Error(kTaskFailed, "the Browser-Use task's answer is over 1 MB");
    response_.set_answer(StringAt(summary, "result"));
    return absl::OkStatus();
  }

  // A limit that has been reached wins over whatever failed because of it.
  void Conclude(const absl::Status& outcome) {
    const auto stop = [&](v1::StopReason reason, const absl::Status& why) {
      SetEnding(response_, reason, why);
      response_.set_code(CodeOf(why));
    };
    const absl::Status call = call_.Check();
    if (outcome.ok()) return SetEnding(response_, STOP_REASON_DONE);
    if (Is(call, code::kTimeout)) return stop(STOP_REASON_TIMEOUT, Error(kTaskTimeout, "the run's time ran out"));
    if (Is(call, code::kCallCancelled)) return stop(STOP_REASON_CANCELLED, Error(kTaskCancelled, call.message()));
    if (!call.ok()) return SetEnding(response_, STOP_REASON_ERROR, call);
    if (money_left() <= 0 && limit_usd_ < spec_.max_cost_usd)
      return SetEnding(response_, STOP_REASON_COST_CAP, Spending::Exhausted());
    if (money_left() <= 0)
      return SetEnding(response_, STOP_REASON_COST_CAP, Error(code::kCostCap, "the task used up maxCostUsd"));
    if (Is(outcome, kTaskCancelled)) return stop(STOP_REASON_CANCELLED, outcome);
    SetEnding(response_, Is(outcome, code::kSchemaMismatch) ? STOP_REASON_SCHEMA_MISMATCH : STOP_REASON_BROWSER_ERROR,
              WithServiceCode(outcome));
  }

  Call call_;
  const RunSpec& spec_;
  const SessionSpec& place_;
  const HostedService& service_;
  std::string model_;
  std::function<void(const std::string&)> on_live_url_;
  v1::ExecuteResponse response_;
  double limit_usd_ = 0;
  bool cost_is_known_ = true;
  std::string session_id_;
  int64_t last_event_ = 0;
  std::map<std::string, HostedService::Claim> browsers_;
};

}  // namespace

asio::awaitable<v1::ExecuteResponse> RunHosted(Call call, const RunSpec& spec, const SessionSpec& place,
                                               Dispatcher& dispatcher, const AgentModels& models,
                                               std::function<void(const std::string&)> on_live_url) {
  const Instant began = call.now();
  const HostedBrowsers& hosted = dispatcher.sources().hosted();
  const absl::StatusOr<const HostedService*> service = hosted.browser_use();
  absl::Status refusal = CheckCanBeHosted(spec, place);
  refusal.Update(service.status());
  v1::ExecuteResponse response;
  if (refusal.ok()) {
    HostedRun run(call.Within(spec.timeout), spec, place, **service, hosted.task_model(), std::move(on_live_url));
    response = co_await run.Go(models.spending());
    models.metrics().CountModelUse(place.owner.agent, "browser-use", response.usage().input_tokens(),
                                   response.usage().output_tokens(), response.cost_usd());
  } else {
    response = RefusedRun(refusal);
  }
  co_await dispatcher.recorder().Record(place, nullptr, EntryFor(began, response));
  co_return response;
}

}  // namespace browserd
