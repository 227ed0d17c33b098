#include "policy/request_rules.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <cmath>

#include "browserd/v1/options.pb.h"
#include "policy/limits.h"
#include "policy/proto_json.h"
#include "policy/redaction.h"
#include "policy/text.h"

namespace browserd {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr size_t kMaxStringBytes = 1'000'000;
constexpr int kMaxItems = 1000;

// One value of a field, repeated or not.
class Value {
 public:
  Value(const Message& message, const FieldDescriptor& field, int index)
      : message_(message), field_(field), reflection_(*message.GetReflection()), index_(index) {}

  const Message& AsMessage() const {
    return field_.is_repeated() ? reflection_.GetRepeatedMessage(message_, &field_, index_)
                                : reflection_.GetMessage(message_, &field_);
  }
  std::string AsString() const {
    return field_.is_repeated() ? reflection_.GetRepeatedString(message_, &field_, index_)
                                : reflection_.GetString(message_, &field_);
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
};

int CountOf(const Message& message, const FieldDescriptor& field) {
  const auto& reflection = *message.GetReflection();
  return field.is_repeated() ? reflection.FieldSize(message, &field)
                             : static_cast<int>(reflection.HasField(message, &field));
}

absl::Status CheckValue(const Value& value, const FieldDescriptor& field, const v1::FieldRule& rule) {
  const std::string_view name = field.json_name();
  switch (field.type()) {
    case FieldDescriptor::TYPE_MESSAGE:
      if (field.message_type()->file()->package() != "google.protobuf") return CheckFields(value.AsMessage());
      if (value.AsMessage().ByteSizeLong() <= kMaxStringBytes) return absl::OkStatus();
      return Invalid(absl::StrCat(name, " is larger than ", kMaxStringBytes, " bytes"));
    case FieldDescriptor::TYPE_STRING:
      if (rule.selector()) return CheckSelector(value.AsString(), name);
      return CheckSize(value.AsString(), rule.has_max_bytes() ? rule.max_bytes() : kMaxStringBytes, name);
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
  const bool unlogged = field.options().GetExtension(v1::rule).unlogged();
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

absl::Status CheckFields(const Message& message) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    const v1::FieldRule& rule = field.options().GetExtension(v1::rule);
    const int count = CountOf(message, field);
    if (count == 0 && rule.required()) return Invalid(absl::StrCat(field.json_name(), " is required"));
    if (count > kMaxItems) return Invalid(absl::StrCat(field.json_name(), " has more than ", kMaxItems, " items"));
    for (int index = 0; index < count; ++index) RETURN_IF_ERROR(CheckValue({message, field, index}, field, rule));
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
