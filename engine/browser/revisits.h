#pragma once

#include <deque>
#include <memory>
#include <string>

#include "engine/browser/lease.h"
#include "engine/page/wiper.h"

namespace browserd {

// What two of an agent's reads must have in common to be served by one renderer.
struct Visit {
  std::string origin;
  std::string user;
  // The browser's settings, serialised.
  std::string settings;

  bool operator==(const Visit&) const = default;
};

// Keeps the contexts of an agent's reads, wiped, for its next reads of the same origins: a cold renderer is half the
// cost of a read.
class Revisits {
 public:
  // A context that is lent for a visit, or is waiting for the next.
  struct Kept {
    Visit visit;
    std::unique_ptr<Lease> lease;
    std::unique_ptr<Wiper> wiper;
    Instant since;
  };

  // Notes a visit, and says whether there was another like it lately. Wiping is wasted on a site that is read once.
  bool Recurs(const Visit& visit);

  // Null if there is none.
  std::unique_ptr<Lease> Take(const Visit& visit);

  // Wipes a context whose read is over, and keeps it if that worked. This must outlive `life`.
  Job Keep(Call life, Kept used);

  // Discards those that have waited too long, or that `unwanted` picks.
  void Sweep(Instant now, absl::FunctionRef<bool(const Lease&)> unwanted);

  size_t size() const { return kept_.size(); }

 private:
  std::deque<size_t> recent_;
  std::deque<std::unique_ptr<Kept>> kept_;
};

}  // namespace browserd
