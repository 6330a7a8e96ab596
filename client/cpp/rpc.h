// Pairs each request type with its response type. The rest of what a call needs (its path, and
// whether it may be repeated) is read from the descriptors.
#pragma once

#include "isotrope/v1/collection_service.pb.h"
#include "isotrope/v1/evaluation_service.pb.h"
#include "isotrope/v1/experiment_service.pb.h"
#include "isotrope/v1/job_service.pb.h"
#include "isotrope/v1/record_service.pb.h"
#include "isotrope/v1/search_service.pb.h"
#include "isotrope/v1/statistics_service.pb.h"
#include "isotrope/v1/version_service.pb.h"

namespace isotrope {

template <class Request>
struct Rpc;

template <class Request>
using ResponseTo = typename Rpc<Request>::Response;

#define ISOTROPE_RPC(Method)               \
  template <>                              \
  struct Rpc<v1::Method##Request> {        \
    using Response = v1::Method##Response; \
  }

ISOTROPE_RPC(CreateCollection);
ISOTROPE_RPC(ListCollections);
ISOTROPE_RPC(DescribeCollection);
ISOTROPE_RPC(DropCollection);

ISOTROPE_RPC(GetJob);
ISOTROPE_RPC(ListJobs);
ISOTROPE_RPC(CancelJob);

ISOTROPE_RPC(Upsert);
ISOTROPE_RPC(Get);
ISOTROPE_RPC(Delete);
ISOTROPE_RPC(Count);
ISOTROPE_RPC(Scroll);

ISOTROPE_RPC(Search);

ISOTROPE_RPC(StartExperiment);
ISOTROPE_RPC(StopExperiment);
ISOTROPE_RPC(GetExperiment);
ISOTROPE_RPC(ListExperiments);
ISOTROPE_RPC(DeleteExperiment);
ISOTROPE_RPC(RecordFeedback);

ISOTROPE_RPC(Diagnose);
ISOTROPE_RPC(GetStatistics);
ISOTROPE_RPC(ConvertThreshold);
ISOTROPE_RPC(RecommendThreshold);
ISOTROPE_RPC(PutReferenceSet);
ISOTROPE_RPC(ListReferenceSets);
ISOTROPE_RPC(DeleteReferenceSet);

ISOTROPE_RPC(Fit);
ISOTROPE_RPC(ListVersions);
ISOTROPE_RPC(DescribeVersion);
ISOTROPE_RPC(Promote);
ISOTROPE_RPC(Rollback);
ISOTROPE_RPC(SetLabel);
ISOTROPE_RPC(DeleteLabel);
ISOTROPE_RPC(ListLabelMoves);
ISOTROPE_RPC(DeleteVersion);
ISOTROPE_RPC(UnloadVersion);
ISOTROPE_RPC(LoadVersion);
ISOTROPE_RPC(Apply);
ISOTROPE_RPC(ExportVersion);
ISOTROPE_RPC(ImportVersion);

ISOTROPE_RPC(PutEvaluationSet);
ISOTROPE_RPC(ListEvaluationSets);
ISOTROPE_RPC(DeleteEvaluationSet);
ISOTROPE_RPC(Evaluate);
ISOTROPE_RPC(Tune);
ISOTROPE_RPC(GetReport);
ISOTROPE_RPC(Calibrate);
ISOTROPE_RPC(SetDefaultThreshold);
ISOTROPE_RPC(GetDefaultThreshold);

#undef ISOTROPE_RPC

}  // namespace isotrope
