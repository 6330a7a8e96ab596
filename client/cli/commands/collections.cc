#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/reports.h"

namespace isotrope::cli {
namespace {

std::string DescribeLive(const v1::Collection& collection) {
  return absl::StrCat(collection.live_version(), " (", collection.live_spec(), ")");
}

struct Create {
  v1::CreateCollectionRequest request;

  explicit Create(CLI::App& app) {
    AddCollection(app, request);
    AddField(app, "--dimension", request, &v1::CreateCollectionRequest::set_dimension,
             "The length of every vector")
        ->type_name("N")
        ->required();
    AddEncoder(app, request);
    app.add_option("--tenant-field", *request.mutable_tenant_field(),
                   "The payload field that names each record's tenant")
        ->type_name("FIELD");
  }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    return session.Print(JsonLine(response.collection()),
                         absl::StrCat("Created ", request.collection(), " with dimension ",
                                      request.dimension(), ".\n"));
  }
};

struct List {
  explicit List(CLI::App& /*app*/) {}

  static absl::Status Run(Session& session) {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(v1::ListCollectionsRequest()));
    Table table({{"NAME"},
                 {"RECORDS", Align::kRight},
                 {"DIMENSION", Align::kRight},
                 {"ENCODER"},
                 {"LIVE VERSION"}});
    for (const v1::Collection& collection : response.collections()) {
      table.Add({collection.name(), Grouped(collection.count()), Grouped(collection.dimension()),
                 collection.encoder(), DescribeLive(collection)});
    }
    return session.PrintList(response.collections(), AsIs, table,
                             "No collections. `isotrope load COLLECTION FILE` makes one.");
  }
};

struct Info {
  v1::DescribeCollectionRequest request;

  explicit Info(CLI::App& app) { AddCollection(app, request); }

  absl::Status Run(Session& session) const {
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    const v1::Collection& collection = response.collection();
    Table table;
    table.Add({"Name", collection.name()})
        .Add({"Records", Grouped(collection.count())})
        .Add({"Dimension", Grouped(collection.dimension())})
        .Add({"Encoder", collection.encoder().empty() ? "not named" : collection.encoder()})
        .Add({"Live version", DescribeLive(collection)})
        .Add({"Revision", absl::StrCat(collection.revision())})
        .Add({"Created", DescribeTime(collection.create_time())});
    if (!collection.tenant_field().empty()) table.Add({"Tenant field", collection.tenant_field()});
    return session.Print(JsonLine(collection), table.ToString());
  }
};

struct Drop {
  v1::DropCollectionRequest request;

  explicit Drop(CLI::App& app) { AddCollection(app, request); }

  absl::Status Run(Session& session) const {
    ABSL_RETURN_IF_ERROR(session.client.Call(request).status());
    return session.Print(JsonLine(request), absl::StrCat("Dropped ", request.collection(), ".\n"));
  }
};

}  // namespace

void AddCollectionCommands(CommandLine& commands) {
  commands.Add<Create>("create", "Create an empty collection",
                       {"docs --dimension 384 --encoder e5-small-v2"});
  commands.Add<List>("list", "List the collections", {"--json"});
  commands.Add<Info>("info", "Describe a collection", {"docs"});
  commands.Add<Drop>("drop", "Remove a collection with its records and versions", {"docs"});
}

}  // namespace isotrope::cli
