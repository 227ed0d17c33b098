#include "policy/json_schema.h"

#include <absl/strings/str_cat.h>

#include <cfloat>
#include <cmath>

#include "policy/error.h"
#include "policy/schema_checks.h"
#include "policy/schema_review.h"
#include "policy/schema_walk.h"
#include "policy/text.h"

namespace browserd {
namespace {

namespace checks = schema_checks;
namespace constraints = valijson::constraints;
using checks::Node;
using checks::Rule;
using checks::Value;
using valijson::adapters::NlohmannJsonAdapter;

constexpr int kMaxValueDepth = 64;

uint64_t Count(const Json& number) { return static_cast<uint64_t>(std::min(AsNumber(number), 1e18)); }

bool IsWhole(const Value& value) { return value.isNumber() && std::fmod(value.getNumber(), 1) == 0; }

// Allows for rounding, so that 19.99 is a multiple of 0.01.
bool IsMultiple(double number, double divisor) {
  const double times = number / divisor;
  return std::abs(times - std::round(times)) <= std::abs(times) * 2 * DBL_EPSILON;
}

// Builds valijson's constraints from a reviewed schema. Its own parser stops at draft 7, and skips what it does not
// know.
class Translation {
 public:
  Translation(const Json& root, const ReviewedSchema& reviewed, valijson::Schema& out)
      : root_(root), reviewed_(reviewed), out_(out) {}

  Rule Run() {
    for (const Json* part : reviewed_.parts) nodes_[part] = {out_.createSubschema(), out_.createSubschema()};
    for (const Json* part : reviewed_.parts) {
      const Node node = nodes_.at(part);
      // The shape goes first, so that a union leaves a wrong branch before descending into it.
      AddShape(*part, node.shape);
      AddAllOf(node.whole, node.shape);
      AddConstants(*part, node.whole);
      AddNumberRules(*part, node.whole);
      AddStringRules(*part, node.whole);
      AddArrayRules(*part, node.whole);
      AddObjectRules(*part, node.whole);
      AddDependencies(*part, node.whole);
      AddCombinations(*part, node.whole);
    }
    return RuleOf(root_);
  }

 private:
  Rule RuleOf(const Json& schema) const { return nodes_.at(&schema).whole; }
  Rule RuleAt(const Json& schema, std::string_view keyword) const {
    return schema.contains(keyword) ? RuleOf(At(schema, keyword)) : out_.emptySubschema();
  }
  const Json* Target(const Json& schema) const { return ResolveRef(root_, StringAt(schema, "$ref")); }

  void Add(Rule rule, const constraints::Constraint& constraint) { out_.addConstraintToSubschema(constraint, rule); }
  void Add(Rule rule, checks::Check check) { checks::AddCheck(out_, rule, std::move(check)); }

  Rule Alone(const constraints::Constraint& constraint) {
    const Rule rule = out_.createSubschema();
    Add(rule, constraint);
    return rule;
  }

  void AddAllOf(Rule rule, Rule other) {
    constraints::AllOfConstraint all;
    all.addSubschema(other);
    Add(rule, all);
  }

  template <typename Constraint, typename Argument, typename Given>
  void AddWith(Rule rule, void (Constraint::*set)(Argument), Given argument) {
    Constraint constraint;
    (constraint.*set)(argument);
    Add(rule, constraint);
  }

  void AddShape(const Json& schema, Rule rule) {
    const size_t listed = At(schema, "enum").size() + At(schema, "properties").size() + At(schema, "required").size();
    Add(rule, checks::Metered(1 + static_cast<int64_t>(listed / 16)));
    if (schema == false) Add(rule, checks::Holds([](const Value&) { return false; }, "is not allowed"));
    if (schema.contains("type")) AddType(schema["type"], rule);
    if (const Json* target = Target(schema)) AddAllOf(rule, nodes_.at(target).shape);
    constraints::PropertiesConstraint tags;
    tags.setAdditionalPropertiesSubschema(out_.emptySubschema());
    bool tagged = false;
    for (const auto& item : At(schema, "properties").items()) {
      if (!item.value().contains("const") && At(item.value(), "enum").size() != 1) continue;
      tagged = tags.addPropertySubschema(item.key(), RuleOf(item.value()));
    }
    if (tagged) Add(rule, tags);
  }

  void AddType(const Json& types, Rule rule) {
    constraints::TypeConstraint constraint;
    std::string names;
    for (const Json& type : types) {
      constraint.addNamedType(constraints::TypeConstraint::jsonTypeFromString(AsString(type)));
      absl::StrAppend(&names, names.empty() ? "" : " or ", AsString(type));
    }
    // To JSON Schema 2.0 is an integer, but not to valijson.
    Add(rule, [takes_integers = names.contains("integer"),
               check = checks::Explained(Alone(constraint), "must be of type " + names)](const Value& value,
                                                                                         checks::Report report) {
      return (takes_integers && IsWhole(value)) || check(value, report);
    });
  }

  void AddConstants(const Json& schema, Rule rule) {
    if (schema.contains("const")) {
      constraints::ConstConstraint constant;
      constant.setValue(NlohmannJsonAdapter(schema["const"]));
      Add(rule, checks::Explained(Alone(constant), "must be " + Shorten(DumpJson(schema["const"]), 200)));
    }
    if (schema.contains("enum")) {
      constraints::EnumConstraint choices;
      for (const Json& choice : schema["enum"]) choices.addValue(NlohmannJsonAdapter(choice));
      Add(rule, checks::Explained(Alone(choices), "must be one of " + Shorten(DumpJson(schema["enum"]), 200)));
    }
  }

  void AddNumberRules(const Json& schema, Rule rule) {
    const auto add = [&](std::string_view keyword, std::string_view words, auto holds) {
      if (!schema.contains(keyword)) return;
      const auto test = [holds, limit = NumberAt(schema, keyword)](const Value& value) {
        return !value.isNumber() || holds(value.getNumber(), limit);
      };
      Add(rule, checks::Holds(test, absl::StrCat("must be ", words, " ", DumpJson(At(schema, keyword)))));
    };
    add("minimum", "at least", std::greater_equal());
    add("maximum", "at most", std::less_equal());
    add("exclusiveMinimum", "more than", std::greater());
    add("exclusiveMaximum", "less than", std::less());
    add("multipleOf", "a multiple of", &IsMultiple);
  }

  void AddStringRules(const Json& schema, Rule rule) {
    if (schema.contains("minLength")) {
      const uint64_t least = Count(schema["minLength"]);
      Add(rule, checks::HoldsForText([least](std::string_view text) { return CountChars(text) >= least; },
                                     absl::StrCat("must have at least ", least, " characters")));
    }
    if (schema.contains("maxLength")) {
      const uint64_t most = Count(schema["maxLength"]);
      Add(rule, checks::HoldsForText([most](std::string_view text) { return CountChars(text) <= most; },
                                     absl::StrCat("must have at most ", most, " characters")));
    }
    if (TextTest test = FormatTest(StringAt(schema, "format"))) {
      Add(rule, checks::HoldsForText(std::move(test), "must have the format " + StringAt(schema, "format")));
    }
    if (schema.contains("pattern")) {
      const std::string& pattern = StringAt(schema, "pattern");
      Add(rule, checks::HoldsForText(reviewed_.patterns.at(pattern), "must match " + Shorten(pattern, 200)));
    }
  }

  void AddArrayRules(const Json& schema, Rule rule) {
    using namespace constraints;
    if (schema.contains("minItems")) AddWith(rule, &MinItemsConstraint::setMinItems, Count(schema["minItems"]));
    if (schema.contains("maxItems")) AddWith(rule, &MaxItemsConstraint::setMaxItems, Count(schema["maxItems"]));
    if (schema.contains("contains")) AddWith(rule, &ContainsConstraint::setSubschema, RuleAt(schema, "contains"));
    if (FlagAt(schema, "uniqueItems")) Add(rule, checks::UniqueItems(Alone(UniqueItemsConstraint())));
    const bool old_tuple = At(schema, "items").is_array();
    if (old_tuple || schema.contains("prefixItems")) {
      LinearItemsConstraint tuple;
      for (const Json& item : schema[old_tuple ? "items" : "prefixItems"]) tuple.addItemSubschema(RuleOf(item));
      tuple.setAdditionalItemsSubschema(RuleAt(schema, old_tuple ? "additionalItems" : "items"));
      Add(rule, tuple);
    } else if (schema.contains("items")) {
      AddWith(rule, &SingularItemsConstraint::setItemsSubschema, RuleAt(schema, "items"));
    }
  }

  void AddObjectRules(const Json& schema, Rule rule) {
    using namespace constraints;
    if (schema.contains("minProperties")) {
      AddWith(rule, &MinPropertiesConstraint::setMinProperties, Count(schema["minProperties"]));
    }
    if (schema.contains("maxProperties")) {
      AddWith(rule, &MaxPropertiesConstraint::setMaxProperties, Count(schema["maxProperties"]));
    }
    if (schema.contains("required")) {
      RequiredConstraint required;
      for (const Json& name : schema["required"]) required.addRequiredProperty(AsString(name));
      Add(rule, required);
    }
    if (schema.contains("propertyNames")) Add(rule, checks::PropertyNames(RuleAt(schema, "propertyNames")));
    std::set<std::string> declared;
    if (schema.contains("properties")) {
      PropertiesConstraint properties;
      properties.setAdditionalPropertiesSubschema(out_.emptySubschema());
      for (const auto& item : schema["properties"].items()) {
        properties.addPropertySubschema(item.key(), RuleOf(item.value()));
        declared.insert(item.key());
      }
      Add(rule, properties);
    }
    std::vector<std::pair<TextTest, Rule>> patterned;
    for (const auto& item : At(schema, "patternProperties").items()) {
      patterned.emplace_back(reviewed_.patterns.at(item.key()), RuleOf(item.value()));
    }
    if (!patterned.empty() || schema.contains("additionalProperties")) {
      Add(rule,
          checks::OtherProperties(std::move(declared), std::move(patterned), RuleAt(schema, "additionalProperties")));
    }
  }

  void AddDependencies(const Json& schema, Rule rule) {
    for (const char* keyword : {"dependencies", "dependentRequired", "dependentSchemas"}) {
      if (!schema.contains(keyword)) continue;
      constraints::DependenciesConstraint dependencies;
      for (const auto& item : schema[keyword].items()) {
        if (item.value().is_array()) {
          dependencies.addPropertyDependencies(item.key(), item.value().get<std::vector<std::string>>());
        } else {
          dependencies.addSchemaDependency(item.key(), RuleOf(item.value()));
        }
      }
      Add(rule, dependencies);
    }
  }

  void AddCombinations(const Json& schema, Rule rule) {
    if (const Json* target = Target(schema)) AddAllOf(rule, RuleOf(*target));
    for (const Json& part : At(schema, "allOf")) AddAllOf(rule, RuleOf(part));
    for (const std::string_view keyword : {"anyOf", "oneOf"}) {
      std::vector<Node> branches;
      for (const Json& branch : At(schema, keyword)) branches.push_back(nodes_.at(&branch));
      if (!branches.empty()) Add(rule, checks::Union(std::move(branches), keyword == "oneOf"));
    }
    if (schema.contains("not")) AddWith(rule, &constraints::NotConstraint::setSubschema, RuleAt(schema, "not"));
    if (schema.contains("if")) {
      constraints::ConditionalConstraint conditional;
      conditional.setIfSubschema(RuleAt(schema, "if"));
      conditional.setThenSubschema(RuleAt(schema, "then"));
      conditional.setElseSubschema(RuleAt(schema, "else"));
      Add(rule, conditional);
    }
  }

  const Json& root_;
  const ReviewedSchema& reviewed_;
  valijson::Schema& out_;
  std::map<const Json*, Node> nodes_;
};

}  // namespace

struct JsonSchema::Compiled {
  valijson::Schema rules;
  Rule root = nullptr;
};

absl::StatusOr<JsonSchema> JsonSchema::Compile(const Json& schema) {
  ASSIGN_OR_RETURN(const ReviewedSchema reviewed, ReviewSchema(schema));
  auto compiled = std::make_shared<Compiled>();
  compiled->root = Translation(schema, reviewed, compiled->rules).Run();
  return JsonSchema(std::move(compiled));
}

std::vector<std::string> JsonSchema::Violations(const Json& value) const {
  if (IsDeeperThan(value, kMaxValueDepth)) return {absl::StrCat("$: is nested more than ", kMaxValueDepth, " deep")};
  valijson::ValidationResults errors;
  try {
    if (checks::Run(compiled_->root, value, nullptr)) return {};
    checks::Run(compiled_->root, value, &errors);
  } catch (const checks::TooMuchWork&) {
    return {"$: does not fit the schema, or is too large or deep to be checked against it"};
  }
  std::vector<std::string> lines = checks::Describe(errors);
  if (lines.empty()) lines.emplace_back("$: does not fit the schema");
  return lines;
}

}  // namespace browserd
