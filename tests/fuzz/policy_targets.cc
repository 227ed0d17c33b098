// What callers and operators write: hosts, URLs, chords, schemas, states and requests; and what masks secrets in it.
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include "browserd/v1/command.pb.h"
#include "policy/egress_rules.h"
#include "policy/json_schema.h"
#include "policy/keys.h"
#include "policy/proto_json.h"
#include "policy/redaction.h"
#include "policy/request_rules.h"
#include "policy/secrets.h"
#include "policy/storage_state.h"
#include "policy/text.h"
#include "tests/fuzz/targets.h"

namespace browserd::fuzz {
namespace {

std::vector<std::string> LabelsOf(std::string_view host) { return absl::StrSplit(host, '.'); }

// A pattern, then a host.
bool CheckDomains(std::string_view input) {
  const auto [pattern, written_host] = TwoParts(input);
  Taken(PrivateHosts::Parse({pattern}), input);
  const absl::StatusOr<DomainList> list = DomainList::Parse({pattern});
  const absl::StatusOr<std::string> host = CanonicalHost(written_host);
  if (!Taken(list, input) || !Taken(host, input)) return false;
  CHECK_EQ(CanonicalHost(*host).value(), *host);
  const std::string shown = list->ToString();
  CHECK_EQ(DomainList::Parse({shown}).value().ToString(), shown);

  const std::vector<std::string> listed = LabelsOf(absl::StripPrefix(shown, "*."));
  std::vector<std::string> asked = LabelsOf(*host);
  CHECK(!std::ranges::contains(asked, "")) << *host;
  while (shown.starts_with("*.") && asked.size() > listed.size()) asked.erase(asked.begin());
  CHECK_EQ(list->Contains(*host), asked == listed);
  return true;
}

bool CheckUrl(std::string_view input) {
  const absl::StatusOr<Url> url = ParsePageUrl(input);
  if (!Taken(url, input)) return false;
  const std::string& host = url->server.host;
  CHECK(url->scheme == "http" || url->scheme == "https") << url->scheme;
  CHECK(ParseHostPort(url->server.ToString()).value() == url->server);
  CHECK(ParsePageUrl(url->Origin()).value().server == url->server);
  CHECK(ParsePageUrl(url->text).value().server == url->server);
  const std::string origin = OriginOf(url->text);
  CHECK(origin == url->Origin() || origin == "null") << origin;
  CHECK(DomainList::SiteOf(input).Contains(host));
  const std::optional<Address> address = Address::Parse(host);
  CHECK_EQ(EgressRules().CheckCallerUrl(input).ok(), address ? address->IsPublic() : host.contains('.'));
  return true;
}

std::string Spelled(const std::vector<Key>& keys) {
  return absl::StrJoin(keys, "+", [](std::string* out, const Key& key) { *out += key.name; });
}

bool CheckChord(std::string_view input) {
  const absl::StatusOr<std::vector<Key>> keys = ParseChord(input);
  if (!Taken(keys, input) || !IsUtf8(input)) return false;
  for (const Key& key : *keys) {
    CHECK(&key == &keys->back() || key.modifier != 0) << key.name;
    CHECK(!key.name.empty() && IsUtf8(key.name) && CountChars(key.text) <= 1) << key.name;
    CHECK_EQ(Shifted(key).code, key.code);
  }
  CHECK_EQ(Spelled(ParseChord(Spelled(*keys)).value()), Spelled(*keys));
  return true;
}

bool CheckJson(std::string_view input) {
  const absl::StatusOr<Json> json = ParseShallowJson(std::string(input));
  if (!Taken(json, input)) return false;
  // Mending half a surrogate pair must leave all other text as it is.
  if (Json::accept(input)) CHECK(*json == Json::parse(input));
  CHECK(ParseJson(DumpJson(*json)).value() == *json);
  return true;
}

// A schema, then a value.
bool CheckSchema(std::string_view input) {
  const auto [schema_text, value_text] = TwoParts(input);
  const absl::StatusOr<Json> given = ParseShallowJson(schema_text);
  const absl::StatusOr<Json> value = ParseShallowJson(value_text);
  if (!given.ok() || !value.ok() || IsDeeperThan(*given, 20) || IsDeeperThan(*value, 10)) return false;
  const absl::StatusOr<JsonSchema> schema = JsonSchema::Compile(*given);
  if (!Taken(schema, input)) return false;
  const std::string violations = absl::StrJoin(schema->Violations(*value), "\n");
  CHECK(IsUtf8(violations)) << violations;
  if (violations.contains("too large or deep")) return true;
  // Put inside another schema it means the same, so under "not" it means the opposite.
  const Json opposite = EmbedSchema(Json::object(), Json::json_pointer("/not"), *given);
  const absl::StatusOr<JsonSchema> negated = JsonSchema::Compile(opposite);
  CHECK_OK(negated) << opposite;
  CHECK_NE(negated->Violations(*value).empty(), violations.empty()) << opposite;
  return true;
}

bool CheckStorageState(std::string_view input) {
  const absl::StatusOr<LoginState> state = ParseStorageState(std::string(input));
  if (!Taken(state, input)) return false;
  CHECK(LoginState::FromJson(state->ToJson()) == *state);
  const std::string written = WriteStorageState(*state);
  CHECK_EQ(WriteStorageState(ParseStorageState(written).value()), written);
  return true;
}

bool CheckRequest(std::string_view input) {
  const absl::StatusOr<Json> json = ParseShallowJson(std::string(input));
  v1::CommandRequest request;
  if (!json.ok() || !Taken(FromJson(*json, request), input)) return false;
  CHECK(LoggableFields(request).is_object());
  v1::CommandRequest again;
  CHECK_OK(FromJson(ToJson(request), again));
  CHECK_EQ(ToJson(again), ToJson(request));
  return Taken(CheckFields(request), input);
}

// A variable's value, then a page's text.
bool CheckSecrets(std::string_view input) {
  if (!IsUtf8(input)) return false;
  const auto [value, text] = TwoParts(input);
  CHECK(IsUtf8(RedactText(text)));
  Secrets secrets;
  if (!Taken(secrets.Add("V", value), input) || secrets.empty()) return false;
  CHECK(secrets.Redact(absl::StrCat("« ", value, " »")).contains("%V%"));
  const std::string masked = secrets.Redact(absl::StrCat(text, value, text));
  CHECK(IsUtf8(masked)) << masked;
  // A short value is masked only as a word, and one with a percent sign may turn up in the placeholders.
  CHECK(!masked.contains(value) || CountChars(value) < 5 || value.contains('%')) << masked;
  return true;
}

}  // namespace

std::vector<Target> PolicyTargets() {
  return {
      {"domains",
       CheckDomains,
       {"*.shop.example\nimg.shop.example", "shop.example\nmyshop.example.", " *.BÜCHER.example\nxn--bcher-kva.example",
        "0x7f.1\n127.0.0.1", "[::ffff:10.0.0.1]\n2001:db8::1", "ｓhop。example\nshop.example"}},
      {"urls",
       CheckUrl,
       {"https://shop.example/a/b?c=d#e", "HTTP://Bücher.example.:8080?x", "http://[64:ff9b::7f00:1]:81/",
        "http://0300.0250.1/", " https://a.co.uk\t/%40@", "http://%6Cocalhost/"}},
      {"chords", CheckChord, {"Control+Shift+k", "ctrl + A", "Shift++", "Alt+ ", "F12", "Meta+KeyV", "é", "Digit7"}},
      {"json", CheckJson, {R"({"a":["\ud83d\ude00",1.5e3,null],"\\ud83d":true})", R"(["\ud83d","\ude00\ud83d\\"])"}},
      {"schemas",
       CheckSchema,
       {R"({"type":"object","properties":{"n":{"type":["integer","null"],"minimum":1,"multipleOf":0.5},)"
        R"("s":{"enum":["a",2]}},"required":["n"],"additionalProperties":false,"propertyNames":{"maxLength":3}})"
        "\n"
        R"({"n":2,"s":"a"})",
        R"({"$defs":{"a/b":{"anyOf":[{"const":1},{"type":"array","items":{"$ref":"#"}}]}},"$ref":"#/$defs/a~1b"})"
        "\n[1,[[1]]]",
        R"({"definitions":{"d":{"format":"date"}},"prefixItems":[{"$ref":"#/definitions/d"}],"uniqueItems":true,)"
        R"("contains":{"$ref":"#/prefixItems/0"},"maxItems":3,"oneOf":[{"minItems":1},{"not":{}}]})"
        "\n"
        R"(["2024-02-29",{}])",
        R"({"if":{"required":["a"]},"then":{"minProperties":2},"else":false,"dependentRequired":{"a":["b"]},)"
        R"("allOf":[{"patternProperties":{"^b":{"exclusiveMaximum":3}}}],"dependencies":{"b":{"maxProperties":2}}})"
        "\n"
        R"({"a":"é","b":2})",
        R"({"pattern":"^(?!\\.)(?=.*é)[\\w\\s\\u00e9[]+\\S\\u{1F600}?$","minLength":2})"
        "\n\"aé b\""}},
      {"states",
       CheckStorageState,
       {R"({"cookies":[{"name":"a","value":"b","domain":".shop.example","path":"/","expires":-1,"httpOnly":true,)"
        R"("secure":true,"sameSite":"None","partitionKey":"https://a.example","_crHasCrossSiteAncestor":false},)"
        R"({"name":"c","value":"","url":"http://[::1]/d/e?f","expires":99999999999.5}]})",
        R"({"origins":[{"origin":"https://shop.example:8443","localStorage":[{"name":"k","value":"v"}],)"
        R"("sessionStorage":[],"indexedDB":[{"name":"d","version":1,"stores":[{"name":"s","records":[],)"
        R"("indexes":[]}]}]}]})"}},
      {"requests",
       CheckRequest,
       {R"({"id":"1","sessionKey":"s","timeoutMs":500,"get":{"what":"text","selector":"#out"}})",
        R"({"navigate":{"url":"https://a.example/?token=1","headers":{"a":"b"}},"include":{"snapshot":true}})",
        R"({"fill":{"selector":"@e7","text":"é"},"user":"ann"})", R"({"scroll":{"direction":"down"}})"}},
      {"secrets",
       CheckSecrets,
       {"pä\"ss w&rd\np%C3%A4%22ss+w%26rd and pä\"ss…", "4111 1111\n4111-1111 41111", "a\v\fb c\n",
        "12\n2012 https://a:b@c/?key=1"}},
  };
}

}  // namespace browserd::fuzz
