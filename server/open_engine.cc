#include "server/open_engine.h"

#include <unistd.h>

#include <array>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "lib/base/errors.h"
#include "lib/base/hash.h"
#include "lib/service/assignment.h"
#include "lib/store/backup.h"
#include "lib/store/postgres_store.h"
#include "lib/store/sqlite_schema.h"
#include "lib/store/sqlite_store.h"
#include "server/peer_channels.h"

namespace isotrope {
namespace {

absl::StatusOr<Share> ParseShare(std::string_view text) {
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits('/', 1));
  Share share;
  if (absl::SimpleAtoi(parts.first, &share.index) && absl::SimpleAtoi(parts.second, &share.of) &&
      share.index < share.of && share.of <= kBuckets) {
    return share;
  }
  return Invalid("--shard must be I/N, with N up to ", kBuckets, " and I from 0 to N - 1, got ",
                 Quoted(text));
}

absl::StatusOr<std::vector<std::string>> TargetsOf(const ServerOptions& options, Share share) {
  std::vector<std::string> entries = options.peers;
  if (entries.empty() && share.of == 1) return entries;
  if (entries.size() != share.of) {
    return Invalid("--shard ", options.shard, " needs ", share.of,
                   " addresses in --peers, one for ",
                   "each shard and this one's too, but there are ", entries.size());
  }
  for (std::string& entry : entries) {
    ABSL_ASSIGN_OR_RETURN(entry, PeerTarget(entry));
  }
  return entries;
}

std::string NewNodeName() {
  std::array<char, 65> host{};
  gethostname(host.data(), host.size() - 1);
  return absl::StrFormat("%s-%08x", host.data(), static_cast<uint32_t>(UnpredictableNumber()));
}

absl::StatusOr<OpenedEngine> OpenNode(const ServerOptions& options, EngineOptions engine) {
  if (!options.store.starts_with("postgresql://") && !options.store.starts_with("postgres://")) {
    return Invalid("--store must be a URI that starts with postgresql://");
  }
  ABSL_ASSIGN_OR_RETURN(engine.share, ParseShare(options.shard));
  ABSL_ASSIGN_OR_RETURN(const auto targets, TargetsOf(options, engine.share));
  ABSL_ASSIGN_OR_RETURN(const auto credentials, options.tls.PeerCredentials());

  if (std::error_code ignored; std::filesystem::exists(options.data / kSqliteFile, ignored)) {
    return Unmet(options.data.string(),
                 " holds an embedded server's data; give --data a directory for ",
                 "caches, and move the data by a backup and --restore");
  }

  OpenedEngine opened;
  ABSL_ASSIGN_OR_RETURN(DataDirectory directory, DataDirectory::Lock(options.data));
  opened.caches = std::make_unique<DataDirectory>(std::move(directory));
  if (!options.restore.empty()) {
    ABSL_RETURN_IF_ERROR(RestoreBackupInto(options.restore, options.store));
  }
  ABSL_ASSIGN_OR_RETURN(auto store, OpenPostgresStore(options.store));
  opened.peer_secret = store->secret();
  engine.peers = ConnectToPeers(targets, credentials, opened.peer_secret);
  engine.node = NewNodeName();
  // Another database's revisions are other records, even if it was restored from this one.
  const std::string database = absl::StrFormat("store-%08x", HashId(opened.peer_secret) >> 32);
  engine.cache.KeepOnly({database});
  engine.cache = engine.cache.Subfolder(database);
  engine.log_age = absl::Seconds(options.log_seconds);
  ABSL_ASSIGN_OR_RETURN(opened.engine, Engine::Open(std::move(store), engine));
  return opened;
}

}  // namespace

absl::StatusOr<OpenedEngine> OpenedEngine::Open(const ServerOptions& options) {
  const EngineOptions engine{.threads = options.threads,
                             .shards = options.shards,
                             .cache = Cache(options.data / "cache"),
                             .memory = options.memory,
                             .vector_folder = options.data,
                             .vector_memory = options.vector_memory};
  if (!options.store.empty()) return OpenNode(options, engine);
  if (!options.restore.empty()) {
    ABSL_RETURN_IF_ERROR(RestoreBackup(options.restore, options.data));
  }
  ABSL_ASSIGN_OR_RETURN(auto store, OpenSqliteStore(options.data));
  OpenedEngine opened;
  ABSL_ASSIGN_OR_RETURN(opened.engine, Engine::Open(std::move(store), engine));
  return opened;
}

}  // namespace isotrope
