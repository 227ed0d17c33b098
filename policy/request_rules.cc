#include "policy/request_rules.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <cmath>

#include "policy/limits.h"
#include "policy/proto_json.h"
#include "policy/redaction.h"
#include "policy/text.h"

namespace browserd {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// One value of a field, repeated or not.
class Value {
 public:
  Value(const Message& message, const FieldDescriptor& field, int index)
      : message_(message), field_(field), reflection_(*message.GetReflection()), index_(index) {}

  const Message& AsMessage() const {
    return field_.is_repeated() ? reflection_.GetRepeatedMessage(message_, &field_, index_)
                                : reflection_.GetMessage(message_, &field_);
  }
  std::string_view AsString() const {
    return field_.is_repeated() ? reflection_.GetRepeatedStringReference(message_, &field_, index_, &scratch_)
                                : reflection_.GetStringReference(message_, &field_, &scratch_);
  }
  const google::protobuf::EnumValueDescriptor* AsEnum() const {
    return field_.enum_type()->FindValueByNumber(field_.is_repeated()
                                                     ? reflection_.GetRepeatedEnumValue(message_, &field_, index_)
                                                     : reflection_.GetEnumValue(message_, &field_));
  }
  // No request has a list of numbers.
  double AsNumber() const {
    return field_.type() == FieldDescriptor::TYPE_DOUBLE ? reflection_.GetDouble(message_, &field_)
                                                         : reflection_.GetInt32(message_, &field_);
  }

 private:
  const Message& message_;
  const FieldDescriptor& field_;
  const google::protobuf::Reflection& reflection_;
  int index_;
  mutable std::string scratch_;
};

int CountOf(const Message& message, const FieldDescriptor& field) {
  const auto& reflection = *message.GetReflection();
  return field.is_repeated() ? reflection.FieldSize(message, &field)
                             : static_cast<int>(reflection.HasField(message, &field));
}

absl::Status CheckJsonSize(const Message& json, size_t most, std::string_view name) {
  // No value is eight times as long on the wire as in JSON, so what is far too large need not be written out.
  if (json.ByteSizeLong() / 8 <= most && DumpJson(ToJson(json)).size() <= most) return absl::OkStatus();
  return Invalid(absl::StrCat(name, " is too large as JSON; the limit is ", most, " bytes"));
}

// `field` is a map's value if `rule` and `name` are the map's.
absl::Status CheckValue(const Value& value, const FieldDescriptor& field, const v1::FieldRule& rule,
                        std::string_view name) {
  switch (field.type()) {
    case FieldDescriptor::TYPE_MESSAGE:
      if (field.is_map()) {
        const Message& entry = value.AsMessage();
        const FieldDescriptor& mapped = *field.message_type()->map_value();
        const Value key(entry, *field.message_type()->map_key(), 0);
        RETURN_IF_ERROR(CheckSize(key.AsString(), rule.max_key_bytes(), absl::StrCat("a name in ", name)));
        return CheckValue({entry, mapped, 0}, mapped, rule, absl::StrCat(Quote(key.AsString()), " in ", name));
      }
      if (field.message_type()->file()->package() != "google.protobuf") return CheckFields(value.AsMessage());
      return CheckJsonSize(value.AsMessage(), rule.max_bytes(), name);
    case FieldDescriptor::TYPE_STRING:
    case FieldDescriptor::TYPE_BYTES:
      if (rule.selector()) RETURN_IF_ERROR(CheckSelector(value.AsString(), name));
      return rule.has_max_bytes() ? CheckSize(value.AsString(), rule.max_bytes(), name) : absl::OkStatus();
    case FieldDescriptor::TYPE_ENUM:
      if (value.AsEnum() != nullptr && value.AsEnum()->number() != 0) return absl::OkStatus();
      return Invalid(absl::StrCat(name, " must be one of ", absl::StrJoin(Spellings(*field.enum_type()), ", ")));
    case FieldDescriptor::TYPE_INT32:
      if (!rule.has_min()) return absl::OkStatus();
      return CheckRange(static_cast<int>(value.AsNumber()), static_cast<int>(rule.min()), static_cast<int>(rule.max()),
                        name);
    case FieldDescriptor::TYPE_DOUBLE:
      if (std::isnan(value.AsNumber())) return Invalid(absl::StrCat(name, " must be a number"));
      return rule.has_min() ? CheckRange(value.AsNumber(), rule.min(), rule.max(), name) : absl::OkStatus();
    default:
      return absl::OkStatus();
  }
}

Json Loggable(const Message& message, const FieldDescriptor& field) {
  const Value value(message, field, 0);
  const bool unlogged = RuleOf(field).unlogged();
  if (field.is_repeated()) return absl::StrCat("[", CountOf(message, field), " items]");
  switch (field.type()) {
    case FieldDescriptor::TYPE_MESSAGE:
      return unlogged ? Json(kRedacted) : LoggableFields(value.AsMessage());
    case FieldDescriptor::TYPE_STRING:
      if (unlogged) return kRedacted;
      return Shorten(RedactText(Shorten(value.AsString(), 2000)), 300);
    case FieldDescriptor::TYPE_ENUM:
      return value.AsEnum() == nullptr ? "" : Spelling(*value.AsEnum());
    case FieldDescriptor::TYPE_INT32:
      return static_cast<int>(value.AsNumber());
    case FieldDescriptor::TYPE_DOUBLE:
      return value.AsNumber();
    case FieldDescriptor::TYPE_BOOL:
      return message.GetReflection()->GetBool(message, &field);
    default:
      return kRedacted;
  }
}

}  // namespace

const v1::FieldRule& RuleOf(const google::protobuf::FieldDescriptor& field) {
  return field.options().GetExtension(v1::rule);
}

absl::Status CheckFields(const Message& message) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    const v1::FieldRule& rule = RuleOf(field);
    const int count = CountOf(message, field);
    if (count == 0 && rule.required()) return Invalid(absl::StrCat(field.json_name(), " is required"));
    if (rule.has_max_items() && count > rule.max_items())
      return Invalid(absl::StrCat(field.json_name(), " has ", count, " items; the limit is ", rule.max_items()));
    for (int index = 0; index < count; ++index)
      RETURN_IF_ERROR(CheckValue({message, field, index}, field, rule, field.json_name()));
  }
  return absl::OkStatus();
}

Json LoggableFields(const Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  Json json = Json::object();
  for (const FieldDescriptor* field : fields) json[field->json_name()] = Loggable(message, *field);
  return json;
}

}  // namespace browserd
