#include "tools/docs/reference.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <deque>
#include <map>
#include <set>

#include "browserd/v1/browser.pb.h"
#include "browserd/v1/config.pb.h"
#include "policy/api_docs.h"
#include "policy/proto_json.h"
#include "policy/request_rules.h"
#include "tools/docs/request_fields.h"

namespace browserd {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

std::string NameOf(const Descriptor& type) {
  return std::string(type.full_name().substr(type.file()->package().size() + 1));
}

// Writes tables of messages' fields, and at the end one for each message that those referred to.
class Page {
 public:
  Page(std::string_view title, std::string_view opening)
      : text_(absl::StrCat("<!-- Written by tools/docs/update from proto/. -->\n\n# ", title, "\n\n", opening, "\n")) {}

  void Heading(std::string_view marks, std::string_view title, std::string_view comment) {
    absl::StrAppend(&text_, "\n", marks, " ", title, "\n", comment.empty() ? "" : "\n", comment,
                    comment.empty() ? "" : "\n");
  }

  void Table(std::string_view column, const Descriptor& type) {
    shown_.insert(&type);
    std::string rows;
    for (int i = 0; i < type.field_count(); ++i) {
      const FieldDescriptor& field = *type.field(i);
      if (field.real_containing_oneof() != nullptr && field.real_containing_oneof()->field_count() > 9) continue;
      const std::string meaning = absl::StrReplaceAll(CommentOn(field), {{"|", "\\|"}, {"*", "\\*"}, {"`*`", "`*`"}});
      absl::StrAppend(&rows, "| `", field.json_name(), "` | ", TypeOf(field), DemandsOf(field), " | ", meaning, " |\n");
    }
    if (!rows.empty()) absl::StrAppend(&text_, "\n| ", column, " | Type | Meaning |\n| --- | --- | --- |\n", rows);
  }

  std::string Finish() {
    Heading("##", "Types", "");
    for (; !wanted_.empty(); wanted_.pop_front()) {
      const Descriptor& type = *wanted_.front();
      if (shown_.contains(&type)) continue;
      Heading("###", NameOf(type), CommentOn(type));
      Table("Field", type);
    }
    return text_;
  }

 private:
  static std::string DemandsOf(const FieldDescriptor& field) {
    const v1::FieldRule& rule = RuleOf(field);
    return absl::StrCat(rule.required() ? ", required" : "",
                        rule.has_min() ? absl::StrFormat(", %.12g to %.12g", rule.min(), rule.max()) : "");
  }

  std::string TypeOf(const FieldDescriptor& field) {
    if (field.is_map()) return "map of " + TypeOf(*field.message_type()->map_value());
    const std::string list = field.is_repeated() ? "list of " : "";
    if (field.enum_type() != nullptr)
      return absl::StrCat(list, "`", absl::StrJoin(Spellings(*field.enum_type()), "`, `"), "`");
    if (field.message_type() == nullptr) return absl::StrCat(list, field.type_name());
    if (IsJson(field)) return "JSON";
    wanted_.push_back(field.message_type());
    return list + NameOf(*field.message_type());
  }

  std::string text_;
  std::set<const Descriptor*> shown_;
  std::deque<const Descriptor*> wanted_;
};

}  // namespace

std::string CommandReference() {
  Page page("Command reference",
            "How sessions, actions and approval behave is in [sessions.md](sessions.md), and sizes are in "
            "[limits.md](limits.md).");
  page.Heading("##", "The envelope", CommentOn(*v1::CommandRequest::descriptor()));
  page.Table("Request", *v1::CommandRequest::descriptor());
  page.Table("Reply", *v1::CommandResponse::descriptor());
  page.Heading("##", "Commands", "A command's arguments, and its result, stand under its name.");
  const auto& commands = *v1::CommandRequest::descriptor()->FindOneofByName("command");
  for (int i = 0; i < commands.field_count(); ++i) {
    const FieldDescriptor& command = *commands.field(i);
    page.Heading("###", command.name(), CommentOn(*command.message_type()));
    page.Table("Argument", *command.message_type());
    page.Table("Result", *v1::CommandResponse::descriptor()->FindFieldByName(command.name())->message_type());
  }
  return page.Finish();
}

std::string CallReference() {
  Page page("RPC reference",
            "The package is `browserd.v1`. The Command stream has [a page of its own](commands.md), and sizes are in "
            "[limits.md](limits.md).");
  for (const char* name : {"Browser", "Management", "Logins", "Live"}) {
    const auto& service =
        *v1::ReadRequest::descriptor()->file()->pool()->FindServiceByName(absl::StrCat("browserd.v1.", name));
    for (int i = 0; i < service.method_count(); ++i) {
      const auto& method = *service.method(i);
      if (method.input_type() == v1::CommandRequest::descriptor()) continue;
      page.Heading("##", absl::StrCat(name, "/", method.name()), CommentOn(*method.input_type()));
      page.Table("Request", *method.input_type());
      page.Table("Reply", *method.output_type());
    }
  }
  return page.Finish();
}

std::string ConfigurationReference() {
  Page page("Configuration",
            "`--config FILE` names a JSON file, and flags win over it. Everything is optional. An unknown key or a bad "
            "value\n"
            "stops the server with a message that names the place.");
  page.Table("Key", *v1::Config::descriptor());
  return page.Finish();
}

std::string WithFieldLimits(const std::string& page) {
  constexpr std::string_view kMark = "<!-- The rest is written by tools/docs/update from proto/. -->\n";
  constexpr std::array kUnits = {"bytes", "bytes in a name", "items"};
  // By limit, and then by the field's name, the messages that have it.
  std::map<std::pair<FieldLimit::Kind, int>, std::map<std::string, std::set<std::string>>> rows;
  for (const RequestField& place : RequestFields()) {
    for (const FieldLimit& limit : LimitsOf(*place.field))
      rows[{limit.kind, limit.most}][std::string(place.field->json_name())].insert(
          NameOf(*place.field->containing_type()));
  }
  std::string text = absl::StrCat(page.substr(0, page.find(kMark)), kMark, "\n| Most | Fields |\n| --- | --- |\n");
  for (const auto& [limit, fields] : rows) {
    std::vector<std::string> listed;
    for (const auto& [name, types] : fields)
      listed.push_back(absl::StrCat("`", name, "` (", absl::StrJoin(types, ", "), ")"));
    absl::StrAppend(&text, "| ", limit.second, " ", kUnits.at(limit.first), " | ", absl::StrJoin(listed, ", "), " |\n");
  }
  return text;
}

}  // namespace browserd
