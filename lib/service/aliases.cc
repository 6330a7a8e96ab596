#include "lib/service/aliases.h"

#include <ranges>
#include <utility>

#include "absl/status/status_macros.h"
#include "lib/base/errors.h"
#include "lib/service/limits.h"
#include "lib/service/notes.h"
#include "lib/service/timestamps.h"

namespace isotrope {
namespace {

constexpr std::string_view kAliasNotes = "alias/";
constexpr int kAliasMovesKept = 100;

}  // namespace

absl::Status Aliases::Load() {
  decltype(aliases_) aliases;
  const auto add = [&](const v1::Alias& alias) {
    return aliases.emplace(alias.name(), alias).second;
  };
  ABSL_RETURN_IF_ERROR(
      ReadNotesAs<v1::Alias>(store_, kServerNotes, kAliasNotes, "a stored alias", add));
  absl::MutexLock lock(mu_);
  aliases_ = std::move(aliases);
  return absl::OkStatus();
}

std::optional<std::string> Aliases::Resolve(std::string_view name) const {
  absl::ReaderMutexLock lock(mu_);
  const auto found = aliases_.find(name);
  return found == aliases_.end() ? std::nullopt : std::optional(found->second.collection());
}

absl::StatusOr<v1::Alias> Aliases::Find(std::string_view name) const {
  absl::ReaderMutexLock lock(mu_);
  const auto found = aliases_.find(name);
  if (found == aliases_.end()) return NotFound("no alias ", Quoted(name));
  return found->second;
}

std::vector<v1::Alias> Aliases::List() const {
  absl::ReaderMutexLock lock(mu_);
  const auto all = std::views::values(aliases_);
  return {all.begin(), all.end()};
}

absl::StatusOr<v1::Alias> Aliases::Move(std::string_view name, v1::AliasMove move) {
  v1::Alias alias = Find(name).value_or(v1::Alias());
  if (alias.collection() == move.to_collection() && !move.rollback()) return alias;
  if (absl::ReaderMutexLock lock(mu_);
      alias.name().empty() && aliases_.size() >= limits::kCollections) {
    return Exhausted("aliases", limits::kCollections);
  }
  move.set_from_collection(alias.collection());
  *move.mutable_time() = ToTimestamp();
  alias.set_name(name);
  alias.set_collection(move.to_collection());
  *alias.add_moves() = std::move(move);
  if (alias.moves_size() > kAliasMovesKept) alias.mutable_moves()->DeleteSubrange(0, 1);

  const EntryChange note{absl::StrCat(kAliasNotes, name, "/"), alias.SerializeAsString()};
  ABSL_RETURN_IF_ERROR(store_.WriteNotes(kServerNotes, {&note, 1}));
  absl::MutexLock lock(mu_);
  return aliases_[alias.name()] = alias;
}

absl::Status Aliases::Remove(std::string_view name) {
  ABSL_RETURN_IF_ERROR(Find(name).status());
  ABSL_RETURN_IF_ERROR(store_.RemoveNotes(kServerNotes, absl::StrCat(kAliasNotes, name, "/")));
  absl::MutexLock lock(mu_);
  aliases_.erase(std::string(name));
  return absl::OkStatus();
}

absl::StatusOr<std::string> Aliases::Previous(const v1::Alias& alias) {
  int undone = 0;
  for (const v1::AliasMove& move : std::views::reverse(alias.moves())) {
    if (!move.rollback() && undone == 0 && !move.from_collection().empty())
      return move.from_collection();
    undone += move.rollback() ? 1 : -1;
  }
  return Unmet("alias ", Quoted(alias.name()), " has no move to undo");
}

}  // namespace isotrope
