#include "server/services.h"

#include <utility>

#include "isotrope/v1/collection_service.grpc.pb.h"
#include "isotrope/v1/evaluation_service.grpc.pb.h"
#include "isotrope/v1/experiment_service.grpc.pb.h"
#include "isotrope/v1/job_service.grpc.pb.h"
#include "isotrope/v1/record_service.grpc.pb.h"
#include "isotrope/v1/search_service.grpc.pb.h"
#include "isotrope/v1/statistics_service.grpc.pb.h"
#include "isotrope/v1/version_service.grpc.pb.h"
#include "lib/api/collections.h"
#include "lib/api/evaluation.h"
#include "lib/api/experiments.h"
#include "lib/api/jobs.h"
#include "lib/api/records.h"
#include "lib/api/search.h"
#include "lib/api/statistics.h"
#include "lib/api/versions.h"

namespace isotrope {
namespace {

template <typename Generated>
struct Dispatching : Generated::CallbackService {
  explicit Dispatching(Dispatcher& to) : dispatcher(to) {}
  Dispatcher& dispatcher;
};

// Overrides the generated method with the handler of the same name.
#define ISOTROPE_UNARY(Method, lane)                                              \
  grpc::ServerUnaryReactor* Method(grpc::CallbackServerContext* context,          \
                                   const v1::Method##Request* request,            \
                                   v1::Method##Response* response) override {     \
    return dispatcher.Unary(Lane::lane, api::Method, context, request, response); \
  }

// Reads a batch, commits it, acknowledges it, and only then reads the next.
class UpsertStream final
    : public grpc::ServerBidiReactor<v1::StreamUpsertRequest, v1::StreamUpsertResponse> {
 public:
  UpsertStream(Dispatcher& dispatcher, grpc::CallbackServerContext& context)
      : dispatcher_(dispatcher), context_(context) {
    StartRead(&request_);
  }

  void OnReadDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::OK);
    response_.Clear();
    dispatcher_.Run(
        Lane::kWrite, context_,
        [this](api::Call call) {
          return api::Upsert(call, request_.batch(), *response_.mutable_result());
        },
        [this](grpc::Status status) {
          status.ok() ? StartWrite(&response_) : Finish(std::move(status));
        });
  }
  void OnWriteDone(bool ok) override {
    ok ? StartRead(&request_) : Finish(grpc::Status::CANCELLED);
  }
  void OnDone() override { delete this; }

 private:
  Dispatcher& dispatcher_;
  grpc::CallbackServerContext& context_;
  v1::StreamUpsertRequest request_;
  v1::StreamUpsertResponse response_;
};

struct Collections final : Dispatching<v1::CollectionService> {
  using Dispatching::Dispatching;
  ISOTROPE_UNARY(CreateCollection, kWrite)
  ISOTROPE_UNARY(ListCollections, kQuick)
  ISOTROPE_UNARY(DescribeCollection, kQuick)
  ISOTROPE_UNARY(DropCollection, kWrite)
};

struct Records final : Dispatching<v1::RecordService> {
  using Dispatching::Dispatching;
  ISOTROPE_UNARY(Upsert, kWrite)
  ISOTROPE_UNARY(Get, kQuick)
  ISOTROPE_UNARY(Delete, kWrite)
  ISOTROPE_UNARY(Count, kQuick)
  ISOTROPE_UNARY(Scroll, kPatient)

  UpsertStream* StreamUpsert(grpc::CallbackServerContext* context) override {
    return new UpsertStream(dispatcher, *context);
  }
};

struct Experiments final : Dispatching<v1::ExperimentService> {
  using Dispatching::Dispatching;
  ISOTROPE_UNARY(StartExperiment, kWrite)
  ISOTROPE_UNARY(StopExperiment, kWrite)
  ISOTROPE_UNARY(GetExperiment, kPatient)
  ISOTROPE_UNARY(ListExperiments, kQuick)
  ISOTROPE_UNARY(DeleteExperiment, kPatient)
  ISOTROPE_UNARY(RecordFeedback, kWrite)
};

struct Searches final : Dispatching<v1::SearchService> {
  using Dispatching::Dispatching;
  ISOTROPE_UNARY(Search, kQuick)
};

struct Statistics final : Dispatching<v1::StatisticsService> {
  using Dispatching::Dispatching;
  ISOTROPE_UNARY(Diagnose, kPatient)
  ISOTROPE_UNARY(GetStatistics, kPatient)
  ISOTROPE_UNARY(ConvertThreshold, kPatient)
  ISOTROPE_UNARY(RecommendThreshold, kPatient)
  ISOTROPE_UNARY(PutReferenceSet, kWrite)
  ISOTROPE_UNARY(ListReferenceSets, kQuick)
  ISOTROPE_UNARY(DeleteReferenceSet, kWrite)
};

struct Versions final : Dispatching<v1::VersionService> {
  using Dispatching::Dispatching;
  ISOTROPE_UNARY(Fit, kWrite)
  ISOTROPE_UNARY(ListVersions, kQuick)
  ISOTROPE_UNARY(DescribeVersion, kQuick)
  ISOTROPE_UNARY(Promote, kPatient)
  ISOTROPE_UNARY(Rollback, kWrite)
  ISOTROPE_UNARY(SetLabel, kPatient)
  ISOTROPE_UNARY(DeleteLabel, kWrite)
  ISOTROPE_UNARY(ListLabelMoves, kQuick)
  ISOTROPE_UNARY(DeleteVersion, kWrite)
  ISOTROPE_UNARY(UnloadVersion, kWrite)
  ISOTROPE_UNARY(LoadVersion, kPatient)
  ISOTROPE_UNARY(Apply, kQuick)
  ISOTROPE_UNARY(ExportVersion, kPatient)
  ISOTROPE_UNARY(ImportVersion, kPatient)
};

struct Evaluations final : Dispatching<v1::EvaluationService> {
  using Dispatching::Dispatching;
  ISOTROPE_UNARY(PutEvaluationSet, kPatient)
  ISOTROPE_UNARY(ListEvaluationSets, kQuick)
  ISOTROPE_UNARY(DeleteEvaluationSet, kPatient)
  ISOTROPE_UNARY(Evaluate, kPatient)
  ISOTROPE_UNARY(Tune, kPatient)
  ISOTROPE_UNARY(GetReport, kPatient)
  ISOTROPE_UNARY(Calibrate, kPatient)
  ISOTROPE_UNARY(SetDefaultThreshold, kPatient)
  ISOTROPE_UNARY(GetDefaultThreshold, kQuick)
};

struct Jobs final : Dispatching<v1::JobService> {
  using Dispatching::Dispatching;
  ISOTROPE_UNARY(GetJob, kPatient)
  ISOTROPE_UNARY(ListJobs, kQuick)
  ISOTROPE_UNARY(CancelJob, kWrite)
};

template <typename... Services>
std::vector<std::unique_ptr<grpc::Service>> Make(Dispatcher& dispatcher) {
  std::vector<std::unique_ptr<grpc::Service>> services;
  (services.push_back(std::make_unique<Services>(dispatcher)), ...);
  return services;
}

}  // namespace

std::vector<std::unique_ptr<grpc::Service>> MakeServices(Dispatcher& dispatcher) {
  return Make<Collections, Records, Experiments, Searches, Statistics, Versions, Evaluations, Jobs>(
      dispatcher);
}

}  // namespace isotrope
