// The engine's values to and from the messages that nodes exchange.
#pragma once

#include "lib/base/record.h"
#include "lib/filter/predicate.h"
#include "lib/linalg/moments.h"
#include "lib/service/cluster.h"
#include "lib/text/bm25.h"

namespace isotrope {

wire::Predicate ToWire(const Predicate& predicate);
Predicate FromWire(const wire::Predicate& predicate);

wire::Moments ToWire(const Moments& moments);
Moments FromWire(const wire::Moments& moments);

wire::WordCounts ToWire(const WordCounts& counts);
WordCounts FromWire(const wire::WordCounts& counts);

wire::Record ToWire(const RecordView& record);
RecordView FromWire(const wire::Record& record);

}  // namespace isotrope
