#include "tests/support/run_fixture.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>

namespace browserd::testing {
namespace {

void PutInRefs(Json& json, const std::string& prompt) {
  if (json.is_structured()) {
    for (Json& item : json) PutInRefs(item, prompt);
  } else if (AsString(json).starts_with('@') && AsString(json).contains(' ')) {
    const std::pair<std::string, std::string> element =
        absl::StrSplit(AsString(json).substr(1), absl::MaxSplits(' ', 1));
    std::string ref = "missing";
    RE2::PartialMatch(
        prompt, absl::StrCat("(?m)^ *", element.first, " \"", RE2::QuoteMeta(element.second), "\" (@e\\d+)"), &ref);
    json = ref;
  }
}

}  // namespace

void RunTest::Serve(std::string_view api, const Json& config) {
  Json whole = model.Config(api);
  whole.merge_patch(config);
  server = std::make_unique<TestServer>(whole);
}

void RunTest::Script(const Json& replies) {
  model.Respond([replies, next = std::make_shared<size_t>(0)](const std::string& prompt) {
    Json reply = replies.at(std::min((*next)++, replies.size() - 1));
    PutInRefs(reply, prompt);
    if (reply.contains("candidates") || reply.contains("steps") || reply.contains("output"))
      return ModelReply::Answer(reply);
    return ModelReply::Answer(
        {{"intent", "go on"}, {"notes", nullptr}, {"actions", reply.is_array() ? reply : Json::array({reply})}});
  });
}

Json RunTest::Execute(Json request, grpc::ClientContext* context) {
  if (!server) Serve();
  request.emplace("task", "Do the job");
  grpc::ClientContext own_context;
  v1::ExecuteResponse response;
  const grpc::Status status = server->stub().Execute(context != nullptr ? context : &own_context,
                                                     Parse<v1::ExecuteRequest>(request), &response);
  return ReplyJson(status, response);
}

Json RunTest::RunOn(const std::string& html, Json request) {
  request["startUrl"] = site.Page(html);
  return Execute(std::move(request));
}

}  // namespace browserd::testing
