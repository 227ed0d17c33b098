#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "policy/json.h"
#include "policy/schema_strings.h"
#include "policy/valijson.h"

// Checks that stand in for valijson's own where those use std::regex, which backtracks, or report too little or too
// much. Only json_schema.cc needs this.
namespace browserd::schema_checks {

using Rule = const valijson::Subschema*;
using Value = valijson::adapters::Adapter;
// Each error's context is a path from the value that was checked. Null when only the verdict is wanted.
using Report = valijson::ValidationResults*;
using Check = std::function<bool(const Value&, Report)>;

// A schema, and the part of it that tells the branches of a union apart: its type and constant properties.
struct Node {
  Rule whole = nullptr;
  Rule shape = nullptr;
};

// What no static limit can rule out, such as a recursive union on a deep value, ends with this exception.
struct TooMuchWork : std::exception {};

// Checks a whole value, with a fresh allowance of work.
bool Run(Rule rule, const Json& value, Report report);

void AddCheck(valijson::Schema& schema, Rule rule, Check check);

// Uses up some of the allowance, and passes.
Check Metered(int64_t work);
Check Holds(std::function<bool(const Value&)> test, std::string message);
Check HoldsForText(TextTest test, std::string message);
// Replaces what `rule` would report.
Check Explained(Rule rule, std::string message);
Check UniqueItems(Rule unique);
// Reports only the branch that came closest.
Check Union(std::vector<Node> branches, bool exactly_one);
Check PropertyNames(Rule rule);
// `patternProperties`, and `additionalProperties` for the names that neither those nor `declared` cover.
Check OtherProperties(std::set<std::string> declared, std::vector<std::pair<TextTest, Rule>> patterned,
                      Rule additional);

// "$.items[2].price: must be a number", for the first few errors that say something.
std::vector<std::string> Describe(const valijson::ValidationResults& results);

}  // namespace browserd::schema_checks
