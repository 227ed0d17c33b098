#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/agent/driver.h"

namespace browserd {

// An element by what it is, so that it can be found on another visit.
struct ElementSketch {
  std::string role;
  std::string name;
  // Among those of its role and name.
  int index = 0;
  int count = 0;
  // For one that was picked from among others: a hash of what the pick was made from. Otherwise empty.
  std::string choices;

  bool operator==(const ElementSketch&) const = default;
};

struct RecordedStep {
  std::string intent;
  // Without its query.
  std::string url;
  // Variables are in it by name.
  v1::ModelAction action;
  std::vector<ElementSketch> elements;
};

// The actions of a run, as far as they can be repeated.
class Recording {
 public:
  explicit Recording(std::string task, std::vector<RecordedStep> steps = {})
      : task_(std::move(task)), steps_(std::move(steps)) {}

  // For an action that succeeded on the page that `view` shows.
  void Add(const v1::ModelAction& action, const std::string& intent, const View& view, const Variables& variables);

  const std::vector<RecordedStep>& steps() const { return steps_; }

  // The step's action with this page's refs; nothing if the page is not as it was.
  std::optional<v1::ModelAction> Match(const RecordedStep& step, const View& view) const;

 private:
  ElementSketch Sketch(const Row& row, const View& view) const;

  std::string task_;
  std::vector<RecordedStep> steps_;
  bool ended_ = false;
};

}  // namespace browserd
