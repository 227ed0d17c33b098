#include "policy/schema_checks.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include "policy/text.h"

namespace browserd::schema_checks {
namespace {

using valijson::ValidationResults;
using valijson::adapters::NlohmannJsonAdapter;
using Path = std::vector<std::string>;

constexpr int64_t kAllowance = 1'000'000;
constexpr size_t kMaxViolations = 10;
// Bytes of text, or pairs of items, that are about as much work as applying one schema.
constexpr int64_t kSmallStepsPerWork = 64;

// valijson passes nothing of ours to a constraint.
thread_local int64_t allowance = 0;

void Spend(int64_t work) {
  allowance -= work;
  if (allowance < 0) throw TooMuchWork();
}

// valijson adds one of these at every level above a real error.
bool IsEcho(const ValidationResults::Error& error) { return error.description.starts_with("Failed to validate"); }

// Adds the first real errors of `from` to `to`, below `path`.
void CopyErrors(const ValidationResults& from, const Path& path, ValidationResults& to) {
  size_t copied = 0;
  for (const ValidationResults::Error& error : from) {
    if (IsEcho(error)) continue;
    if (++copied > 2 * kMaxViolations) return;
    Path whole = path;
    std::ranges::copy_if(error.context, std::back_inserter(whole), [](const auto& step) { return step != "<root>"; });
    to.pushError(whole, error.description);
  }
}

bool Apply(Rule rule, const Value& value, Report report, const Path& path = {}) {
  ValidationResults errors;
  const bool fits = valijson::Validator().validate(*rule, dynamic_cast<const NlohmannJsonAdapter&>(value),
                                                   report == nullptr ? nullptr : &errors);
  if (!fits && report != nullptr) CopyErrors(errors, path, *report);
  return fits;
}

bool Fail(Report report, const std::string& message) {
  if (report != nullptr) report->pushError({}, message);
  return false;
}

class CheckConstraint : public valijson::constraints::PolyConstraint {
 public:
  explicit CheckConstraint(Check check) : check_(std::move(check)) {}

  bool validate(const Value& value, const Path& path, Report report) const override {
    if (report == nullptr) return check_(value, nullptr);
    ValidationResults errors;
    const bool fits = check_(value, &errors);
    CopyErrors(errors, path, *report);
    return fits;
  }

 private:
  Constraint* cloneInto(void* place) const override { return new (place) CheckConstraint(*this); }
  size_t sizeOf() const override { return sizeof(CheckConstraint); }

  Check check_;
};

// As in ".items[2].price".
std::string PathText(const Path& path) {
  std::string text;
  for (const std::string_view step : path) {
    if (step == "<root>") continue;
    const std::string_view key = absl::StripSuffix(absl::StripPrefix(step, "["), "]");
    const bool is_index = !key.empty() && std::ranges::all_of(key, absl::ascii_isdigit);
    absl::StrAppend(&text, is_index ? "[" : ".", Shorten(key, 40), is_index ? "]" : "");
  }
  return text;
}

// Why no branch has even the right type and constant properties.
std::string Alternatives(const std::vector<Node>& branches, const Value& value) {
  std::vector<std::string> wanted;
  for (const Node& branch : branches) {
    ValidationResults errors;
    Apply(branch.shape, value, &errors);
    if (errors.numErrors() == 0) continue;
    const std::string path = PathText(errors.begin()->context);
    std::string one = absl::StrCat(path, path.empty() ? "" : " ", errors.begin()->description);
    if (!std::ranges::contains(wanted, one)) wanted.push_back(std::move(one));
  }
  return "fits no alternative: " + absl::StrJoin(wanted, ", or ");
}

}  // namespace

bool Run(Rule rule, const Json& value, Report report) {
  allowance = kAllowance;
  return Apply(rule, NlohmannJsonAdapter(value), report);
}

void AddCheck(valijson::Schema& schema, Rule rule, Check check) {
  schema.addConstraintToSubschema(CheckConstraint(std::move(check)), rule);
}

Check Metered(int64_t work) {
  return [work](const Value& /*value*/, Report report) {
    // Collecting errors is slower, and they take memory.
    Spend(report == nullptr ? work : work * 10);
    return true;
  };
}

Check Holds(std::function<bool(const Value&)> test, std::string message) {
  return [test = std::move(test), message = std::move(message)](const Value& value, Report report) {
    return test(value) || Fail(report, message);
  };
}

Check HoldsForText(TextTest test, std::string message) {
  const auto holds = [test = std::move(test)](const Value& value) {
    if (!value.isString()) return true;
    const std::string text = value.getString();
    Spend(std::ssize(text) / kSmallStepsPerWork);
    return test(text);
  };
  return Holds(holds, std::move(message));
}

Check Explained(Rule rule, std::string message) {
  return Holds([rule](const Value& value) { return Apply(rule, value, nullptr); }, std::move(message));
}

Check UniqueItems(Rule unique) {
  const auto holds = [unique](const Value& value) {
    const auto size = static_cast<int64_t>(value.isArray() ? value.getArraySize() : 0);
    Spend(size * size / kSmallStepsPerWork);
    return Apply(unique, value, nullptr);
  };
  return Holds(holds, "must not have the same item twice");
}

Check Union(std::vector<Node> branches, bool exactly_one) {
  return [branches = std::move(branches), exactly_one](const Value& value, Report report) {
    int fitting = 0;
    for (const Node& branch : branches) {
      if (Apply(branch.whole, value, nullptr) && ++fitting == (exactly_one ? 2 : 1)) break;
    }
    if (fitting > 0) return fitting == 1 || Fail(report, "must fit exactly one alternative, but fits several");
    if (report == nullptr) return false;
    std::optional<ValidationResults> closest;
    for (const Node& branch : branches) {
      if (!Apply(branch.shape, value, nullptr)) continue;
      ValidationResults errors;
      Apply(branch.whole, value, &errors);
      if (!closest || errors.numErrors() < closest->numErrors()) closest = std::move(errors);
    }
    if (!closest) return Fail(report, Alternatives(branches, value));
    CopyErrors(*closest, {}, *report);
    return false;
  };
}

Check PropertyNames(Rule rule) {
  return [rule](const Value& value, Report report) {
    return !value.isObject() || value.applyToObject([&](const std::string& name, const Value& /*member*/) {
      const Json text = name;
      return Apply(rule, NlohmannJsonAdapter(text), nullptr) ||
             Fail(report, absl::StrCat("the property name ", Quote(name), " is not allowed"));
    });
  };
}

Check OtherProperties(std::set<std::string> declared, std::vector<std::pair<TextTest, Rule>> patterned,
                      Rule additional) {
  return [declared = std::move(declared), patterned = std::move(patterned), additional](const Value& value,
                                                                                        Report report) {
    if (!value.isObject()) return true;
    bool fits = true;
    value.applyToObject([&](const std::string& name, const Value& member) {
      Spend(std::ssize(patterned));
      const Path path = {"[" + name + "]"};
      bool covered = declared.contains(name);
      for (const auto& [matches, rule] : patterned) {
        if (!matches(name)) continue;
        covered = true;
        fits = Apply(rule, member, report, path) && fits;
      }
      if (!covered) fits = Apply(additional, member, report, path) && fits;
      return fits || report != nullptr;
    });
    return fits;
  };
}

std::vector<std::string> Describe(const ValidationResults& results) {
  std::vector<std::string> lines;
  for (const ValidationResults::Error& error : results) {
    std::string line = absl::StrCat("$", Shorten(PathText(error.context), 150), ": ", Shorten(error.description, 250));
    if (lines.size() < kMaxViolations && !std::ranges::contains(lines, line)) lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace browserd::schema_checks
