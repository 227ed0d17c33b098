// Requests at and one past their limits, and replies that a default gRPC client must be able to take.
#include "policy/limits.h"

#include "browserd/v1/logins.pb.h"
#include "policy/request_rules.h"
#include "server/rpc/blocking.h"
#include "server/rpc/new_message.h"
#include "server/rpc/status.h"
#include "tests/support/run_fixture.h"
#include "tools/docs/request_fields.h"

namespace browserd::testing {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::shared_ptr<grpc::Channel> ChannelTo(const TestClient& server) {
  return grpc::CreateChannel(server.address(), grpc::InsecureChannelCredentials());
}

// The whole reply, or the failure, as text.
std::string Send(const TestClient& client, const std::string& method, const Message& request, Message& response) {
  grpc::ClientContext context;
  client.Introduce(context);
  return DumpJson(
      ReplyJson(ToRpcStatus(CallAndWait(*ChannelTo(client), context, method, request, response)), response));
}

Message& Enter(Message& message, const FieldDescriptor& field) {
  const auto& reflection = *message.GetReflection();
  if (!field.is_repeated()) return *reflection.MutableMessage(&message, &field);
  Message& item = *reflection.AddMessage(&message, &field);
  if (!field.is_map()) return item;
  item.GetReflection()->SetString(&item, field.message_type()->map_key(), "key");
  return Enter(item, *field.message_type()->map_value());
}

// Sets a field, or adds an item to it, with `bytes` as the size of its text.
void Put(Message& message, const FieldDescriptor& field, size_t bytes, const std::string& key = "key") {
  const auto& reflection = *message.GetReflection();
  if (field.is_map()) {
    Message& entry = *reflection.AddMessage(&message, &field);
    entry.GetReflection()->SetString(&entry, field.message_type()->map_key(), key);
    Put(entry, *field.message_type()->map_value(), bytes);
  } else if (field.enum_type() != nullptr) {
    field.is_repeated() ? reflection.AddEnumValue(&message, &field, 1) : reflection.SetEnumValue(&message, &field, 1);
  } else if (field.message_type() == nullptr) {
    field.is_repeated() ? reflection.AddString(&message, &field, std::string(bytes, 'x'))
                        : reflection.SetString(&message, &field, std::string(bytes, 'x'));
  } else if (Message& inner = Enter(message, field); IsJson(field)) {
    EXPECT_TRUE(FromJson({{"x", std::string(bytes - std::string_view(R"({"x":""})").size(), 'x')}}, inner).ok());
  } else if (auto* file = google::protobuf::DynamicCastMessage<v1::File>(&inner)) {
    // Without a name it would continue the one before.
    file->set_name("a");
  }
}

void PutRequired(Message& message) {
  const auto& reflection = *message.GetReflection();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor& field = *message.GetDescriptor()->field(i);
    const v1::FieldRule& rule = RuleOf(field);
    if (field.is_repeated()) continue;
    if ((rule.required() || field.name() == "task") && !reflection.HasField(message, &field)) Put(message, field, 1);
    if (field.message_type() != nullptr && reflection.HasField(message, &field)) PutRequired(Enter(message, field));
  }
}

std::unique_ptr<Message> RequestWith(const RequestField& place, const FieldLimit& limit, int size) {
  std::unique_ptr<Message> request = NewMessage(place.method->input_type());
  if (auto* command = google::protobuf::DynamicCastMessage<v1::CommandRequest>(request.get())) {
    command->mutable_back();
    // So that a request that passes opens nothing.
    command->set_browser("unknown");
  }
  Message* owner = request.get();
  for (const FieldDescriptor* step : place.way) owner = &Enter(*owner, *step);
  if (limit.kind == FieldLimit::kBytes) Put(*owner, *place.field, size);
  if (limit.kind == FieldLimit::kKeyBytes) Put(*owner, *place.field, 1, std::string(size, 'x'));
  for (int i = 0; limit.kind == FieldLimit::kItems && i < size; ++i) Put(*owner, *place.field, 1, absl::StrCat(i));
  PutRequired(*request);
  return request;
}

TEST(LimitsTest, EveryTextListAndMapOfEveryRequestHasALimit) {
  ASSERT_GT(RequestFields().size(), 300);
  for (const RequestField& place : RequestFields()) {
    const FieldDescriptor& field = *place.field;
    const FieldDescriptor& item = field.is_map() ? *field.message_type()->map_value() : field;
    const auto has = [&](FieldLimit::Kind kind) {
      return std::ranges::contains(LimitsOf(field), kind, &FieldLimit::kind);
    };
    EXPECT_EQ(has(FieldLimit::kBytes), item.cpp_type() == FieldDescriptor::CPPTYPE_STRING || IsJson(item))
        << field.full_name();
    EXPECT_EQ(has(FieldLimit::kItems), field.is_repeated()) << field.full_name();
    EXPECT_EQ(has(FieldLimit::kKeyBytes), field.is_map()) << field.full_name();
  }
}

TEST(LimitsTest, EveryMethodTakesAFieldAtItsLimitAndRefusesOneMore) {
  const TestServer server;
  TestStream watched(server);
  const std::string session = StringAt(watched.Do("session_open"), "sessionId");
  const std::map<std::string, TestClient> special = {
      {"Live/Watch", server.As(StringAt(server.Ask("Live/CreateLiveUrl", {{"session", session}}), "token"))},
      {"Desktop/Connect",
       server.As(StringAt(server.Ask("Management/CreateToken", {{"user", "ann"}, {"desktop", true}}), "token"))}};
  for (const RequestField& place : RequestFields()) {
    const std::string method = absl::StrCat(place.method->service()->name(), "/", place.method->name());
    const TestClient& client = special.contains(method) ? special.at(method) : server;
    for (const FieldLimit& limit : LimitsOf(*place.field)) {
      SCOPED_TRACE(absl::StrCat(method, " ", place.field->full_name(), " ", limit.most));
      const auto at = RequestWith(place, limit, limit.most);
      const auto past = RequestWith(place, limit, limit.most + 1);
      const std::string refusal = absl::StrCat("; the limit is ", limit.most);
      EXPECT_EQ(CheckFields(*at), absl::OkStatus());
      EXPECT_THAT(CheckFields(*past).message(), AllOf(HasSubstr(place.field->json_name()), HasSubstr(refusal)));
      // FilesTest sends what is as large as an upload may be.
      if (limit.most > 10'000'000) continue;
      EXPECT_THAT(Send(client, method, *at, *NewMessage(place.method->output_type())), Not(HasSubstr("the limit is")));
      EXPECT_THAT(Send(client, method, *past, *NewMessage(place.method->output_type())),
                  AllOf(HasSubstr("invalid_argument"), HasSubstr(refusal)));
    }
  }
}

TEST(LimitsTest, RefusesAMessageOfTooManyValuesUnparsed) {
  v1::CommandRequest request;
  v1::CommandResponse reply;
  // The command is a value too.
  for (int i = 1; i < 200'000; ++i) request.mutable_cookies()->add_cookies();
  EXPECT_THAT(Send(SharedServer(), "Browser/Command", request, reply), HasSubstr("cookies has 199999 items"));
  request.mutable_cookies()->add_cookies();
  EXPECT_THAT(Send(SharedServer(), "Browser/Command", request, reply), HasSubstr("too many values"));
  request.mutable_session_open()->mutable_confirm_actions()->resize(200'000, v1::CATEGORY_CLICK);
  EXPECT_THAT(Send(SharedServer(), "Browser/Command", request, reply), HasSubstr("too many values"));
}

Json Nested(int levels) {
  Json json = true;
  for (int i = 0; i < levels; ++i) json = {{"in", std::move(json)}};
  return json;
}

TEST(LimitsTest, RefusesASchemaThatIsTooDeepHoweverDeep) {
  v1::ExecuteRequest request;
  request.set_task("count");
  const auto send = [&](int levels) {
    google::protobuf::Value* inner = request.mutable_schema();
    inner->Clear();
    for (int i = 0; i < levels; ++i) inner = &(*inner->mutable_struct_value()->mutable_fields())["items"];
    inner->set_bool_value(true);
    v1::ExecuteResponse response;
    return Send(SharedServer(), "Browser/Execute", request, response);
  };
  EXPECT_THAT(send(kMaxJsonLevels), HasSubstr("MODEL_NOT_AVAILABLE"));
  for (const int levels : {kMaxJsonLevels + 1, 300}) EXPECT_THAT(send(levels), HasSubstr("30 deep")) << levels;
  EXPECT_THAT(FromJson({{"schema", Nested(kMaxJsonLevels + 1)}}, request).message(),
              HasSubstr("schema must be nested"));
}

TEST_F(RunTest, AnOutputThatNoReplyCanHoldGoesBackToTheModel) {
  const auto finish = [](const Json& output) { return Json{{"finish", {{"answer", "done"}, {"output", output}}}}; };
  Script({finish(Nested(kMaxJsonLevels + 1)), finish(Nested(kMaxJsonLevels))});
  const Json run = RunOn("<p>Hello", R"({"schema": {"additionalProperties": {"$ref": "#"}}})"_json);
  EXPECT_EQ(At(run, "output"), Nested(kMaxJsonLevels));
  EXPECT_THAT(LastPrompt(), HasSubstr("nested at most 30 deep"));
}

TEST_F(SessionTest, AScriptsValueIsNeverTooDeepForAMessage) {
  Open("<p>Hello");
  const auto script = [](int levels) { return absl::StrCat("(", DumpJson(Nested(levels)), ")"); };
  EXPECT_EQ(stream.Eval(script(25)), Nested(25));
  EXPECT_THAT(Try("evaluate", {{"script", script(26)}}), FailsWith("engine_error", "script_error"));
}

TEST_F(SessionTest, PatternsThatWouldBacktrackAreMatchedInOnePass) {
  Open("<p>Hello");
  Do("pushstate", {{"url", "?" + std::string(60'000, 'a')}});
  std::string pattern;
  while (pattern.size() < 8000) pattern += "*a";
  Do("network", {{"action", "route"}, {"url", pattern + "*b"}, {"abort", true}});
  EXPECT_EQ(stream.Eval("fetch(location.href.slice(0, 3000)).then(() => 'passed')"), "passed");
  EXPECT_THAT(Do("wait", {{"url", pattern}}), Has(R"({"waited": "url"})"));
  EXPECT_THAT(stream.Try("wait", {{"url", pattern + "*b"}}, {{"timeoutMs", 50}}), FailsWith("timeout"));
}

TEST(LimitsTest, ACommandSucceedsThoughWhatItWasToIncludeIsTooLarge) {
  const TestServer server(R"({"browser": {"maxResultChars": 1000000}})"_json);
  Site site;
  TestStream stream(server);
  stream.Do("navigate", {{"url", site.Page("<p hidden id=p></p><i hidden id=i></i><script>p.append('😀'.repeat(1e5)); "
                                           "i.append('😀'.repeat(9e5))</script>")}});
  const Json reply = stream.Try("get", {{"what", "html"}, {"selector", "p"}}, {{"include", {{"content", "html"}}}});
  EXPECT_THAT(reply, Succeeds());
  EXPECT_THAT(At(reply, "included"), Text("error", HasSubstr("4 MB")));
}

TEST(LimitsTest, ADefaultClientCanExportALargeState) {
  const std::string value(5'000'000, 'x');
  v1::ImportStateRequest given;
  given.set_name("large");
  given.set_data(absl::StrCat(R"({"cookies": [], "origins": [{"origin": "https://shop.example", "localStorage": [)",
                              R"({"name": "draft", "value": ")", value, R"("}]}]})"));
  v1::ImportStateResponse imported;
  Send(SharedServer(), "Logins/ImportState", given, imported);
  v1::ExportStateRequest request;
  request.set_name("large");
  v1::ExportStateResponse part;
  std::string file;
  grpc::ClientContext context;
  EXPECT_EQ(CallAndWait(*ChannelTo(SharedServer()), context, "Logins/ExportState", request, part,
                        [&] { file += part.data(); }),
            absl::OkStatus());
  EXPECT_TRUE(file.contains('"' + value + '"'));
}

}  // namespace
}  // namespace browserd::testing
