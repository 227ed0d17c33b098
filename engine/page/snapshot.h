#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>
#include <string>
#include <vector>

#include "engine/page/locator.h"
#include "engine/page/page.h"
#include "engine/page/snapshot_text.h"

namespace browserd {

// Takes snapshots as one list of rows across a page's frames.
class Snapshotter {
 public:
  explicit Snapshotter(RefBook& refs) : refs_(refs) {}

  // Of the locator's element, or of its whole frame if it has no query.
  Task<std::vector<Row>> Take(const Call& call, Page& page, const Locator& root, bool urls);

 private:
  // The elements of one document that its script has been told have listeners.
  struct Told {
    int document = 0;
    // The document in the page's own world.
    std::string object;
    absl::flat_hash_set<int> nodes;
  };

  Task<> AddRows(const Call& call, Page& page, const Locator& root, bool urls, const Row& holder,
                 std::vector<Row>& rows);
  Task<> AddChildFrame(const Call& call, Page& page, Frame& parent, bool urls, std::vector<Row>& rows);
  Task<Json> ListRows(const Call& call, const Locator& root, bool urls);
  // Gives whether any were new.
  Task<bool> TellOfListeners(const Call& call, Frame& frame, const Json& listed);

  RefBook& refs_;
  std::map<std::string, Told> told_;
};

}  // namespace browserd
