#include "policy/schema_review.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>

#include "policy/error.h"
#include "policy/limits.h"
#include "policy/schema_walk.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr size_t kMaxParts = 5000;
constexpr size_t kMaxPatterns = 100;
// Of schemas inside schemas, following references.
constexpr int kMaxReferenceDepth = 256;
// The same for those that apply to one value, such as a reference to a union of references.
constexpr int kMaxSameValueDepth = 16;
constexpr int64_t kMaxChecksOfOneValue = 10'000;

using Words = std::initializer_list<std::string_view>;

constexpr Words kAnnotations = {"$anchor",       "$comment", "$schema",    "contentEncoding", "contentMediaType",
                                "contentSchema", "default",  "deprecated", "description",     "discriminator",
                                "example",       "examples", "id",         "readOnly",        "title",
                                "writeOnly"};
constexpr Words kTypes = {"array", "boolean", "integer", "null", "number", "object", "string"};
constexpr Words kNumberFormats = {"double", "float", "int32", "int64"};

bool IsAnything(const Json& /*value*/) { return true; }
bool IsFlag(const Json& value) { return value.is_boolean(); }
bool IsText(const Json& value) { return value.is_string(); }
bool IsNumber(const Json& value) { return value.is_number(); }
bool IsPositive(const Json& value) { return AsNumber(value) > 0; }
bool IsCount(const Json& value) {
  return value.is_number() && AsNumber(value) >= 0 && std::fmod(AsNumber(value), 1) == 0;
}
bool IsMap(const Json& value) { return value.is_object(); }
bool IsList(const Json& value) { return value.is_array(); }
bool IsFilledList(const Json& value) { return value.is_array() && !value.empty(); }
bool IsSchema(const Json& value) { return value.is_object() || value.is_boolean(); }
bool IsItems(const Json& value) { return IsSchema(value) || value.is_array(); }
// valijson reads a property's name only up to a NUL.
bool IsName(const Json& value) { return value.is_string() && !AsString(value).contains('\0'); }
bool IsNames(const Json& value) { return value.is_array() && std::ranges::all_of(value, IsName); }
bool IsMapByName(const Json& value) {
  return value.is_object() && std::ranges::all_of(value.items(), [](const auto& item) { return IsName(item.key()); });
}
bool IsMapOfNames(const Json& value) { return IsMapByName(value) && std::ranges::all_of(value, IsNames); }
bool IsDependencies(const Json& value) {
  return IsMapByName(value) &&
         std::ranges::all_of(value, [](const Json& one) { return IsSchema(one) || IsNames(one); });
}
bool IsTypes(const Json& value) {
  return !value.is_object() && !value.empty() &&
         std::ranges::all_of(value, [](const Json& type) { return std::ranges::contains(kTypes, AsString(type)); });
}

struct Keywords {
  Words names;
  bool (*takes)(const Json&);
  std::string_view expected;
};

const Keywords kKeywords[] = {
    {{"const"}, IsAnything, ""},
    {{"uniqueItems"}, IsFlag, "true or false"},
    {{"$ref", "format", "pattern"}, IsText, "a string"},
    {{"exclusiveMaximum", "exclusiveMinimum", "maximum", "minimum"}, IsNumber, "a number"},
    {{"multipleOf"}, IsPositive, "a number above 0"},
    {{"maxItems", "maxLength", "maxProperties", "minItems", "minLength", "minProperties"}, IsCount, "a count"},
    {{"$defs", "definitions", "patternProperties"}, IsMap, "an object of schemas"},
    {{"dependentSchemas", "properties"}, IsMapByName, "an object of schemas"},
    {{"enum", "prefixItems"}, IsList, "a list"},
    {{"allOf", "anyOf", "oneOf"}, IsFilledList, "a list of at least one schema"},
    {{"additionalItems", "additionalProperties", "contains", "else", "if", "not", "propertyNames", "then"},
     IsSchema,
     "a schema"},
    {{"items"}, IsItems, "a schema"},
    {{"required"}, IsNames, "a list of names"},
    {{"dependentRequired"}, IsMapOfNames, "an object of lists of names"},
    {{"dependencies"}, IsDependencies, "an object of schemas or lists of names"},
    {{"type"}, IsTypes, "one or more of array, boolean, integer, null, number, object and string"},
};

absl::Status CheckKeyword(const std::string& name, const Json& value) {
  if (name.starts_with("x-") || std::ranges::contains(kAnnotations, name)) return absl::OkStatus();
  for (const Keywords& keywords : kKeywords) {
    if (!std::ranges::contains(keywords.names, name)) continue;
    return keywords.takes(value) ? absl::OkStatus()
                                 : Invalid(absl::StrCat(Quote(name), " must be ", keywords.expected));
  }
  return Invalid(absl::StrCat("the keyword ", Quote(name), " cannot be checked"));
}

class Review {
 public:
  explicit Review(const Json& root) : root_(root) {}

  absl::StatusOr<ReviewedSchema> Run() && {
    RETURN_IF_ERROR(Visit(root_, "#", 0));
    for (const Json* part : result_.parts) RETURN_IF_ERROR(MeasureSameValueDepth(*part, 0));
    return std::move(result_);
  }

 private:
  struct Facts {
    std::vector<const Json*> on_same_value;
    // How many schemas this one can apply to any one value. Recursion is counted once.
    int64_t checks = 1;
    int same_value_depth = 0;
  };

  absl::Status Visit(const Json& schema, const std::string& place, int depth) {
    const auto [entry, is_new] = facts_.try_emplace(&schema);
    if (!is_new) return absl::OkStatus();
    if (facts_.size() > kMaxParts) return Invalid(absl::StrCat("the schema has more than ", kMaxParts, " parts"));
    if (depth > kMaxReferenceDepth)
      return Invalid(absl::StrCat("the schema's references lead more than ", kMaxReferenceDepth, " deep"));
    result_.parts.push_back(&schema);
    if (const absl::Status checked = CheckOwnKeywords(schema); !checked.ok()) {
      return WithContext(checked, "the schema at " + Shorten(place, 200));
    }
    std::vector<Subschema> inner = SubschemasOf(schema);
    const std::string& ref = StringAt(schema, "$ref");
    if (!ref.empty()) inner.push_back({"$ref", "", ResolveRef(root_, ref), Reach::kSameValue});
    int64_t checks = 1;
    int64_t most_inside = 0;
    for (const auto& [keyword, key, part, reach] : inner) {
      if (reach == Reach::kNothing) continue;
      RETURN_IF_ERROR(Visit(
          *part, keyword == "$ref" ? ref : absl::StrCat(place, "/", keyword, key.empty() ? "" : "/", key), depth + 1));
      if (reach == Reach::kSameValue) {
        entry->second.on_same_value.push_back(part);
        checks += facts_[part].checks;
      } else {
        most_inside = std::max(most_inside, facts_[part].checks);
      }
    }
    entry->second.checks = checks + most_inside;
    if (entry->second.checks <= kMaxChecksOfOneValue) return absl::OkStatus();
    return Invalid(
        absl::StrCat("the schema's references multiply to more than ", kMaxChecksOfOneValue, " checks of one value"));
  }

  absl::Status CheckOwnKeywords(const Json& schema) {
    if (!IsSchema(schema)) return Invalid("a schema must be an object, true or false");
    if (schema.is_boolean()) return absl::OkStatus();
    for (const auto& item : schema.items()) {
      // Anywhere else, it would change what references mean.
      if (item.key() != "$id" || &schema != &root_) RETURN_IF_ERROR(CheckKeyword(item.key(), item.value()));
    }
    if (schema.contains("$ref") && ResolveRef(root_, StringAt(schema, "$ref")) == nullptr) {
      return Invalid(absl::StrCat("\"$ref\" must point into this schema, as \"#/$defs/Name\" does, but is ",
                                  Quote(StringAt(schema, "$ref"))));
    }
    if (schema.contains("prefixItems") && At(schema, "items").is_array()) {
      return Invalid("\"items\" must be one schema beside \"prefixItems\"");
    }
    if (schema.contains("pattern")) RETURN_IF_ERROR(AddPattern(StringAt(schema, "pattern")));
    for (const auto& item : At(schema, "patternProperties").items()) RETURN_IF_ERROR(AddPattern(item.key()));
    // Zod names many formats of its own, and spells each out in a pattern.
    const std::string& format = StringAt(schema, "format");
    if (!format.empty() && !FormatTest(format) && !schema.contains("pattern") &&
        !std::ranges::contains(kNumberFormats, format)) {
      return Invalid(absl::StrCat("the format ", Quote(format), " cannot be checked"));
    }
    return absl::OkStatus();
  }

  absl::Status AddPattern(const std::string& pattern) {
    if (result_.patterns.contains(pattern)) return absl::OkStatus();
    if (result_.patterns.size() == kMaxPatterns)
      return Invalid(absl::StrCat("there are more than ", kMaxPatterns, " patterns"));
    ASSIGN_OR_RETURN(result_.patterns[pattern], CompilePattern(pattern));
    return absl::OkStatus();
  }

  // A cycle that never moves into the value shows as endless depth.
  absl::Status MeasureSameValueDepth(const Json& schema, int above) {
    Facts& facts = facts_[&schema];
    if (facts.same_value_depth == 0 && above < kMaxSameValueDepth) {
      int below = 0;
      for (const Json* part : facts.on_same_value) {
        RETURN_IF_ERROR(MeasureSameValueDepth(*part, above + 1));
        below = std::max(below, facts_[part].same_value_depth);
      }
      facts.same_value_depth = below + 1;
    }
    if (above + std::max(facts.same_value_depth, 1) <= kMaxSameValueDepth) return absl::OkStatus();
    return Invalid(absl::StrCat("the schema has a \"$ref\" cycle, or references and unions more than ",
                                kMaxSameValueDepth, " deep, with no property or item in between"));
  }

  const Json& root_;
  std::map<const Json*, Facts> facts_;
  ReviewedSchema result_;
};

}  // namespace

absl::StatusOr<ReviewedSchema> ReviewSchema(const Json& root) {
  if (IsDeeperThan(root, kMaxJsonLevels))
    return Invalid(absl::StrCat("the schema is nested more than ", kMaxJsonLevels, " deep; use \"$ref\""));
  return Review(root).Run();
}

}  // namespace browserd
