#include "engine/agent/argument_schema.h"

#include "policy/api_docs.h"
#include "policy/proto_json.h"
#include "policy/request_rules.h"

namespace browserd {
namespace {

using google::protobuf::FieldDescriptor;

// Read and Execute check their first field themselves, so only its comment tells.
bool IsRequired(const FieldDescriptor& field) {
  return RuleOf(field).required() || CommentOn(field).starts_with("Required.");
}

Json SchemaOfOneValue(const FieldDescriptor& field, const SchemaStyle& style) {
  switch (field.type()) {
    case FieldDescriptor::TYPE_MESSAGE:
      if (field.message_type()->file()->package() == "google.protobuf") return {{"type", "object"}};
      return SchemaOf(*field.message_type(), style);
    case FieldDescriptor::TYPE_ENUM:
      return {{"type", "string"}, {"enum", Spellings(*field.enum_type())}};
    case FieldDescriptor::TYPE_BYTES:
      return {{"type", "string"}, {"contentEncoding", "base64"}};
    case FieldDescriptor::TYPE_STRING:
      return {{"type", "string"}};
    case FieldDescriptor::TYPE_BOOL:
      return {{"type", "boolean"}};
    case FieldDescriptor::TYPE_DOUBLE:
      return {{"type", "number"}};
    default:
      return {{"type", "integer"}};
  }
}

}  // namespace

Json SchemaOf(const FieldDescriptor& field, const SchemaStyle& style) {
  Json schema = SchemaOfOneValue(field.is_map() ? *field.message_type()->map_value() : field, style);
  if (field.is_map()) {
    schema = {{"type", "object"}, {"additionalProperties", schema}};
  } else if (field.is_repeated()) {
    schema = {{"type", "array"}, {"items", schema}};
  }
  if (!style.describe) return schema;
  if (const std::string words = style.describe(field); !words.empty()) schema["description"] = words;
  if (RuleOf(field).has_min() && field.type() == FieldDescriptor::TYPE_INT32) {
    schema["minimum"] = static_cast<int>(RuleOf(field).min());
    schema["maximum"] = static_cast<int>(RuleOf(field).max());
  }
  return schema;
}

Json SchemaOf(const google::protobuf::Descriptor& type, const SchemaStyle& style) {
  std::vector<std::pair<std::string, Json>> properties;
  Json required = Json::array();
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    if (!style.offers(field)) continue;
    properties.emplace_back(field.json_name(), SchemaOf(field, style));
    if (!style.describe || IsRequired(field)) required.push_back(field.json_name());
  }
  Json schema = ObjectSchema(properties);
  schema["required"] = std::move(required);
  return schema;
}

Json ObjectSchema(const std::vector<std::pair<std::string, Json>>& properties) {
  Json schema = {
      {"type", "object"}, {"properties", Json::object()}, {"required", Json::array()}, {"additionalProperties", false}};
  for (const auto& [name, property] : properties) {
    schema["properties"][name] = property;
    schema["required"].push_back(name);
  }
  return schema;
}

}  // namespace browserd
