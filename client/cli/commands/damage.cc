#include "client/cli/commands/commands.h"

namespace isotrope::cli {
namespace {

// `kept` and `lost` say what becomes of a record that memory has, and of anything else.
absl::Status PrintDamage(Session& session,
                         const google::protobuf::RepeatedPtrField<v1::Damage>& damage,
                         const char* kept, const char* lost) {
  Table table({{"COLLECTION"}, {"KIND"}, {"STATE"}, {"WHAT"}});
  for (const v1::Damage& item : damage) {
    const char* state = item.in_memory() ? kept : lost;
    table.Add({item.collection(), ShortEnumName("DamageKind", v1::DamageKind_Name(item.kind())),
               item.kind() < v1::DAMAGE_KIND_FILE ? state : "", Printable(item.key())});
  }
  return session.PrintList(damage, AsIs, table, "Nothing is damaged.");
}

struct CheckStore {
  explicit CheckStore(CLI::App& /*app*/) {}

  static absl::Status Run(Session& session) {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(v1::CheckStoreRequest()));
    ABSL_RETURN_IF_ERROR(PrintDamage(session, response.damage(), "in memory", "damaged"));
    if (response.damage().empty()) return absl::OkStatus();
    return absl::DataLossError(
        "the store is damaged; write those records again, restore a backup, or run "
        "`isotrope repair`");
  }
};

struct RepairStore {
  explicit RepairStore(CLI::App& /*app*/) {}

  static absl::Status Run(Session& session) {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(v1::RepairStoreRequest()));
    return PrintDamage(session, response.repaired(), "written again", "removed");
  }
};

}  // namespace

void AddDamageCommands(CommandLine& commands) {
  commands.Add<CheckStore>("check", "Read everything from the server's disk, and list any damage",
                           {"--json"});
  commands.Add<RepairStore>(
      "repair", "Write damaged records again from memory, and remove other damage", {"--json"});
}

}  // namespace isotrope::cli
