#pragma once

#include <string>
#include <vector>

#include "browserd/v1/reading.pb.h"

// Turns a snapshot's rows into what a caller gets.
namespace browserd {

struct Row {
  int depth = 0;
  // "text" for a run of text, which is then the name.
  std::string role;
  std::string name;
  int ref = 0;
  bool interactive = false;
  bool on_screen = false;
  std::string value;
  std::string states;
  std::string url;
};

struct RowFilter {
  bool interactive_only = false;
  bool compact = false;
  // 0 for every level.
  int depth = 0;
};

std::vector<Row> Filter(const std::vector<Row>& rows, const RowFilter& filter);

std::string RenderRow(const Row& row);
std::string RenderAll(const std::vector<Row>& rows);

// As many rows as fit in `max_chars`, after skipping `offset` of them. Those on screen are taken first, then those
// below, then those above; they are shown in page order, with "…" for each gap.
v1::SnapshotResult RenderWithin(const std::vector<Row>& rows, size_t max_chars, size_t offset, bool with_tree);

}  // namespace browserd
