#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "lib/store/store.h"

namespace isotrope {

// The records whose bucket, modulo `of`, is `index`.
struct Share {
  uint32_t index = 0;
  uint32_t of = 1;
};

// A place in a collection's log. The stamp is drawn at each commit, so a database that lost commits
// and then made others does not pass for the one that a node has followed.
struct LogPosition {
  Revision revision = 0;
  int64_t stamp = 0;

  bool operator==(const LogPosition&) const = default;
};

// A store that several nodes use at once. It decides every order and conflict between them.
// Unlike an embedded one, it keeps each revision readable until the log is trimmed past it.
class SharedStore : public Store {
 public:
  // Keeps every other holder out while it lives, or until its connection is lost.
  using Lock = std::shared_ptr<void>;

  struct Stretch {
    LogEnd end;
    int64_t stamp = 0;   // Of end.revision.
    size_t records = 0;  // In the whole collection, at end.revision.
  };

  struct Heads {
    // Changes whenever a collection is created or dropped, or one of the server's notes changes.
    int64_t names = 0;
    std::map<CollectionId, LogPosition> collections;
  };

  // From a commit to `collection`, from a change of Heads::names (kServerNotes), or a Broadcast().
  struct Notice {
    CollectionId collection = kServerNotes;
    std::string message;  // Empty unless it was broadcast.
  };

  // A connection of its own. For one thread.
  class Subscription {
   public:
    virtual ~Subscription() = default;
    // Returns as soon as there are notices, in the order of their commits, or at the timeout.
    // Unavailable: the connection is lost for good, and with it any notices since.
    virtual absl::StatusOr<std::vector<Notice>> Wait(absl::Duration timeout) = 0;
  };

  // As ReadLog(), but for one share of the records, and as of revision `through` or the newest,
  // whichever is earlier. Revision 0 starts from nothing, whatever its stamp.
  // OutOfRange: `after` or `through` has been trimmed away, or `after` is past `through` or not of
  // this history; start again from 0.
  virtual absl::StatusOr<Stretch> ReadShare(CollectionId collection, LogPosition after,
                                            Revision through, Share share, Visitor visit) = 0;
  // Of one collection, which is left out if it was dropped, or of all. One round trip.
  virtual absl::StatusOr<Heads> ReadHeads(std::optional<CollectionId> only) = 0;
  // Trims each collection's log through the last revision that is older than `age`.
  virtual absl::Status TrimLogs(absl::Duration age) = 0;

  // Returns once all that can be read is as durable as a commit would be. After a crash, a primary
  // shows commits that its standby has not confirmed.
  virtual absl::Status AwaitDurable() = 0;

  // Null if another holds `name` for all of `patience`, which may be zero.
  virtual absl::StatusOr<Lock> Acquire(std::string_view name, absl::Duration patience) = 0;

  // Also holds the lock called `presence` for as long as its connection lasts. That keeps out
  // Acquire(), but not another subscription.
  virtual absl::StatusOr<std::unique_ptr<Subscription>> Subscribe(std::string_view presence) = 0;
  // To every subscription, the sender's too. Not durable. Any bytes, from 1 to 4,000 of them.
  virtual absl::Status Broadcast(CollectionId collection, std::string_view message) = 0;

  // Random, and the same for all nodes: whoever can read it can read the records anyway.
  virtual const std::string& secret() const = 0;
};

}  // namespace isotrope
