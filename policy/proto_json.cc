#include "policy/proto_json.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <google/protobuf/util/json_util.h>

#include "browserd/v1/options.pb.h"
#include "policy/error.h"
#include "policy/limits.h"
#include "policy/text.h"

namespace browserd {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

bool IsOurs(const Descriptor* type) { return type != nullptr && type->file()->package() != "google.protobuf"; }

const FieldDescriptor* FindField(const Descriptor& type, std::string_view key) {
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    if (field->json_name() == key || field->name() == key || field->camelcase_name() == key) return field;
  }
  return nullptr;
}

absl::Status Expected(std::string_view place, std::string_view what) {
  return Invalid(absl::StrCat(place.empty() ? "the JSON" : place, " must be ", what));
}

absl::Status CheckLevels(const Json& value, std::string_view place) {
  if (!IsDeeperThan(value, kMaxJsonLevels)) return absl::OkStatus();
  return Expected(place, absl::StrCat("nested at most ", kMaxJsonLevels, " deep"));
}

absl::Status Lengthen(Json& object, const Descriptor& type, const std::string& place);

absl::Status LengthenEnum(Json& value, const google::protobuf::EnumDescriptor& type, const std::string& place) {
  for (int i = 1; i < type.value_count(); ++i) {
    if (absl::EqualsIgnoreCase(AsString(value), Spelling(*type.value(i))) || AsString(value) == type.value(i)->name()) {
      value = type.value(i)->number();
      return absl::OkStatus();
    }
  }
  return Expected(
      place, absl::StrCat("one of ", absl::StrJoin(Spellings(type), ", "), ", not ", Shorten(DumpJson(value), 60)));
}

// Also checks the common types, because protobuf's own messages point into JSON that the caller never wrote.
absl::Status LengthenValue(Json& value, const FieldDescriptor& field, const std::string& place) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_ENUM:
      return LengthenEnum(value, *field.enum_type(), place);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      if (field.name() == "browser" && value == true) value = Json::object();
      return IsOurs(field.message_type()) ? Lengthen(value, *field.message_type(), place) : CheckLevels(value, place);
    case FieldDescriptor::CPPTYPE_STRING:
      return value.is_string() ? absl::OkStatus() : Expected(place, "a string");
    case FieldDescriptor::CPPTYPE_BOOL:
      return value.is_boolean() ? absl::OkStatus() : Expected(place, "true or false");
    case FieldDescriptor::CPPTYPE_INT32:
      return value.is_number() && AsNumber(value) == AsInt(value) ? absl::OkStatus()
                                                                  : Expected(place, "a whole number of 32 bits");
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return value.is_number() ? absl::OkStatus() : Expected(place, "a number");
    default:
      return absl::OkStatus();
  }
}

absl::Status LengthenField(Json& value, const FieldDescriptor& field, const std::string& place) {
  if (value.is_null()) return absl::OkStatus();
  if (!field.is_repeated()) return LengthenValue(value, field, place);
  if (field.is_map() ? !value.is_object() : !value.is_array()) {
    return Expected(place, field.is_map() ? "an object" : "a list");
  }
  const FieldDescriptor& item_field = field.is_map() ? *field.message_type()->map_value() : field;
  for (const auto& item : value.items()) {
    RETURN_IF_ERROR(LengthenValue(item.value(), item_field, absl::StrCat(place, "[", Shorten(item.key(), 60), "]")));
  }
  return absl::OkStatus();
}

absl::Status Lengthen(Json& object, const Descriptor& type, const std::string& place) {
  if (!object.is_object()) return Expected(place, "an object");
  Json renamed = Json::object();
  for (const auto& item : object.items()) {
    const std::string inner = absl::StrCat(place, place.empty() ? "" : ".", Shorten(item.key(), 60));
    const FieldDescriptor* field = FindField(type, item.key());
    if (field == nullptr) {
      std::vector<std::string_view> known(type.field_count());
      for (int i = 0; i < type.field_count(); ++i) known[i] = type.field(i)->json_name();
      return Invalid(absl::StrCat("unknown key ", Quote(inner), "; known here: ", absl::StrJoin(known, ", ")));
    }
    RETURN_IF_ERROR(LengthenField(item.value(), *field, inner));
    renamed[field->name()] = std::move(item.value());
  }
  object = std::move(renamed);
  return absl::OkStatus();
}

void ShortenEnums(Json& object, const Descriptor& type);

void ShortenValue(Json& value, const FieldDescriptor& field) {
  if (IsOurs(field.message_type())) ShortenEnums(value, *field.message_type());
  if (field.enum_type() == nullptr) return;
  if (const auto* named = field.enum_type()->FindValueByNumber(AsInt(value))) value = Spelling(*named);
}

void ShortenEnums(Json& object, const Descriptor& type) {
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    const auto found = object.find(field.json_name());
    if (found == object.end()) continue;
    if (field.is_repeated()) {
      for (Json& item : *found) ShortenValue(item, field.is_map() ? *field.message_type()->map_value() : field);
    } else if (field.enum_type() != nullptr && AsInt(*found) == 0) {
      object.erase(found);
    } else {
      ShortenValue(*found, field);
    }
  }
}

}  // namespace

absl::Status FromJson(Json json, google::protobuf::Message& message) {
  const Descriptor& type = *message.GetDescriptor();
  RETURN_IF_ERROR(IsOurs(&type) ? Lengthen(json, type, "") : CheckLevels(json, ""));
  const absl::Status parsed = google::protobuf::util::JsonStringToMessage(DumpJson(json), &message);
  return parsed.ok() ? parsed : Invalid(Shorten(parsed.message(), 300));
}

Json ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_fields_with_no_presence = true;
  options.always_print_enums_as_ints = true;
  options.unquote_int64_if_possible = true;
  std::string text;
  google::protobuf::util::MessageToJsonString(message, &text, options).IgnoreError();
  Json json = ParseJson(std::move(text)).value_or(Json::object());
  if (IsOurs(message.GetDescriptor())) ShortenEnums(json, *message.GetDescriptor());
  return json;
}

std::string Spelling(const google::protobuf::EnumValueDescriptor& value) {
  if (value.options().HasExtension(v1::spelling)) return value.options().GetExtension(v1::spelling);
  const size_t prefix = value.type()->value(0)->name().size() - std::string_view("UNSPECIFIED").size();
  return absl::AsciiStrToLower(value.name().substr(prefix));
}

std::vector<std::string> Spellings(const google::protobuf::EnumDescriptor& type) {
  std::vector<std::string> spellings;
  for (int i = 1; i < type.value_count(); ++i) spellings.push_back(Spelling(*type.value(i)));
  return spellings;
}

}  // namespace browserd
