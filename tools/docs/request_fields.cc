#include "tools/docs/request_fields.h"

#include <absl/log/check.h>
#include <google/protobuf/descriptor.pb.h>

#include "policy/limits.h"
#include "policy/request_rules.h"
#include "proto/api_descriptors.h"

namespace browserd {
namespace {

using google::protobuf::FieldDescriptor;

void AddFields(const google::protobuf::Descriptor& type, RequestField place, std::vector<RequestField>& fields) {
  for (int i = 0; i < type.field_count(); ++i) {
    place.field = type.field(i);
    fields.push_back(place);
    const FieldDescriptor& item = place.field->is_map() ? *place.field->message_type()->map_value() : *place.field;
    if (item.message_type() == nullptr || IsJson(item)) continue;
    RequestField inner = place;
    inner.way.push_back(place.field);
    AddFields(*item.message_type(), std::move(inner), fields);
  }
}

}  // namespace

std::vector<RequestField> RequestFields() {
  google::protobuf::FileDescriptorSet files;
  CHECK(files.ParseFromString(ApiDescriptors()));
  std::vector<RequestField> fields;
  for (const google::protobuf::FileDescriptorProto& file : files.file()) {
    if (file.package() != "browserd.v1") continue;
    for (const google::protobuf::ServiceDescriptorProto& listed : file.service()) {
      const auto* service =
          google::protobuf::DescriptorPool::generated_pool()->FindServiceByName("browserd.v1." + listed.name());
      CHECK(service != nullptr) << listed.name() << " is not linked in";
      for (int i = 0; i < service->method_count(); ++i)
        AddFields(*service->method(i)->input_type(), {.method = service->method(i)}, fields);
    }
  }
  return fields;
}

std::vector<FieldLimit> LimitsOf(const FieldDescriptor& field) {
  const v1::FieldRule& rule = RuleOf(field);
  std::vector<FieldLimit> limits;
  if (rule.has_max_bytes() || rule.selector())
    limits.push_back({FieldLimit::kBytes, rule.has_max_bytes() ? rule.max_bytes() : int{kMaxSelectorBytes}});
  if (rule.has_max_key_bytes()) limits.push_back({FieldLimit::kKeyBytes, rule.max_key_bytes()});
  if (rule.has_max_items()) limits.push_back({FieldLimit::kItems, rule.max_items()});
  return limits;
}

bool IsJson(const FieldDescriptor& field) {
  return field.message_type() != nullptr && field.message_type()->file()->package() == "google.protobuf";
}

}  // namespace browserd
