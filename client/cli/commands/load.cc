#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/same_collection.h"
#include "client/cli/files/payload_builder.h"
#include "client/cli/files/record_file.h"
#include "client/cli/output/progress_bar.h"
#include "client/cpp/upserter.h"

namespace isotrope::cli {
namespace {

// Checks the whole file before it sends any of it, so that a bad file changes nothing.
class Load {
 public:
  explicit Load(CLI::App& app) {
    AddCollection(app, settings_);
    AddArgument(app, "FILE", file_.path,
                ".npy, Parquet, Arrow, JSON, JSONL, CSV, TSV, GloVe or word2vec text, or fvecs");
    app.add_option("--records", file_.side_path,
                   "A list of ids, or a file of ids, texts and payloads, for a bare matrix's rows")
        ->type_name("FILE");
    app.add_option("--id-prefix", file_.id_prefix, "Rows without ids get P0, P1, ...")
        ->type_name("P");
    AddEncoder(app, settings_);
    app.add_option("--tenant-field", tenant_field_,
                   "For a new collection: the payload field that names each record's tenant")
        ->type_name("FIELD");
    app.add_option("--tenant", *settings_.mutable_tenant(), "The tenant of every row")
        ->type_name("NAME");
    AddFileOptions(app, file_);
  }

  absl::Status Run(Session& session) {
    const absl::Time start = absl::Now();
    ABSL_ASSIGN_OR_RETURN(const v1::UpsertResponse result, CheckAndSend(session.client));
    const double seconds = absl::ToDoubleSeconds(absl::Now() - start);
    return session.Print(JsonLine()
                             .Add("collection", settings_.collection())
                             .Add("rows", summary_.rows)
                             .Add("dimension", summary_.dimension)
                             .Merge(result),
                         absl::StrCat("Loaded ", Counted(summary_.rows, "record"), " of dimension ",
                                      summary_.dimension, " into ", settings_.collection(), " in ",
                                      Fixed(seconds, 2), " s: ", Grouped(result.inserted()),
                                      " new, ", Grouped(result.replaced()), " replaced, ",
                                      Grouped(result.unchanged()), " unchanged.\n"));
  }

 private:
  absl::StatusOr<v1::UpsertResponse> CheckAndSend(Client& client) {
    for (const std::string& path : {file_.path, file_.side_path}) {
      if (std::error_code ignored; std::filesystem::is_other(path, ignored)) {
        return absl::InvalidArgumentError(
            absl::StrCat(path, ": load reads its input twice, so it needs a file, not a pipe"));
      }
    }
    // Ask first, so that a wrong address does not come to light only after a long check.
    const auto existing = CollectionNamed(client, settings_.collection());
    if (!existing.ok() && !absl::IsNotFound(existing.status())) return existing.status();
    ABSL_ASSIGN_OR_RETURN(const Tenancy tenancy,
                          ChooseTenancy(existing.ok() ? &*existing : nullptr));

    ProgressBar bar;
    ABSL_ASSIGN_OR_RETURN(
        summary_, CheckRecords(file_, tenancy, [&](double done) { bar.Show("checking", done); }));
    ABSL_RETURN_IF_ERROR(existing.ok() ? CheckAgainst(*existing, client, bar)
                                       : CreateCollection(client));

    settings_.set_keep_vectors(summary_.made_up_ids == summary_.rows);
    return Send(settings_, client, bar);
  }

  absl::StatusOr<Tenancy> ChooseTenancy(const v1::Collection* existing) const {
    Tenancy tenancy{existing ? existing->tenant_field() : tenant_field_, settings_.tenant()};
    if (!tenant_field_.empty() && tenant_field_ != tenancy.field) {
      return absl::FailedPreconditionError(absl::StrCat(
          "collection ", settings_.collection(), " was created with ",
          tenancy.field.empty() ? "no tenant field" : "the tenant field ", tenancy.field,
          ", which cannot change; leave out --tenant-field, or load into a new collection"));
    }
    if (tenancy.tenant.empty()) return tenancy;
    if (tenancy.field.empty()) {
      return absl::FailedPreconditionError(
          "--tenant needs a collection with tenants; create one with --tenant-field");
    }
    ABSL_RETURN_IF_ERROR(CheckTenantName(tenancy.tenant));
    return tenancy;
  }

  absl::Status CreateCollection(Client& client) const {
    v1::CreateCollectionRequest request;
    request.set_collection(settings_.collection());
    request.set_dimension(summary_.dimension);
    request.set_encoder(settings_.encoder());
    request.set_tenant_field(tenant_field_);
    absl::Status status = client.Call(request).status();
    if (!absl::IsAlreadyExists(status)) return status;
    // Another load made it while this one was checking. Without tenants it would mix their rows.
    ABSL_ASSIGN_OR_RETURN(const auto made, CollectionNamed(client, settings_.collection()));
    return made.tenant_field() == tenant_field_ ? absl::OkStatus() : status;
  }

  absl::Status CheckAgainst(const v1::Collection& collection, Client& client,
                            ProgressBar& bar) const {
    if (collection.encoder().empty() && !settings_.encoder().empty()) {
      return absl::FailedPreconditionError(absl::StrCat(
          "collection ", collection.name(), " was created without an encoder, so --encoder would ",
          "guard nothing; leave it out, or load into a new collection"));
    }
    if (collection.dimension() != summary_.dimension) {
      return absl::InvalidArgumentError(
          absl::StrCat(file_.path, " has dimension ", summary_.dimension, ", but collection ",
                       collection.name(), " has ", collection.dimension()));
    }
    if (collection.count() == 0 || summary_.made_up_ids == 0) return absl::OkStatus();
    v1::UpsertRequest trial = settings_;
    trial.set_keep_vectors(true);
    trial.set_dry_run(true);
    return Send(trial, client, bar).status();
  }

  // A dry run sends only the rows with made-up ids, since the others may replace what they like.
  absl::StatusOr<v1::UpsertResponse> Send(const v1::UpsertRequest& settings, Client& client,
                                          ProgressBar& bar) const {
    Upserter upserter(client, settings);
    absl::Status status = ForEachRow(file_, [&](Row& row) {
      bar.Show(settings.dry_run() ? "comparing" : "loading", row.source.Progress());
      if (settings.dry_run() && !row.id_is_made_up) return absl::OkStatus();
      return upserter.Add(std::move(row.record));
    });
    if (status.ok()) status = upserter.Flush();
    if (status.ok()) return upserter.acknowledged();

    absl::StatusBuilder error(status);
    if (absl::IsAlreadyExists(status)) {
      error << "rows of " << file_.path << " have no ids, so choose new ones with --id-prefix";
    } else if (const auto& done = upserter.acknowledged(); !settings.dry_run()) {
      const uint64_t stored = done.inserted() + done.replaced() + done.unchanged();
      if (stored > 0) error << "the first " << Grouped(stored) << " rows are stored; load again";
    }
    return error;
  }

  RecordFile file_;
  std::string tenant_field_;
  FileSummary summary_;
  v1::UpsertRequest settings_;
};

}  // namespace

void AddLoadCommand(CommandLine& commands) {
  commands.Add<Load>(
      "load", "Load a file of vectors, creating the collection if it is new",
      {"docs chunks.jsonl", "docs vectors.npy --records records.jsonl",
       "docs more.npy --id-prefix more-", "docs wiki.parquet --vector-field title_vector",
       "mail mail.csv --tenant-field user"});
}

}  // namespace isotrope::cli
