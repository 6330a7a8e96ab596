// Making a catalogue whole again after some of its entries were lost.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/service/catalogue.h"
#include "lib/store/store.h"

namespace isotrope {

// The catalogue that all of a collection's entries make. DataLoss: it refers to something missing.
absl::StatusOr<std::shared_ptr<const Catalogue>> WholeCatalogue(
    std::span<const EntryChange> entries);

// What a closed collection shows: one version, which is not loaded.
absl::StatusOr<std::shared_ptr<const Catalogue>> StandInCatalogue(const CollectionInfo& info);

// The `sound` entries, followed by the changes that make them whole. A version that lacks a part
// goes, with its labels, and its experiments stop. `live` falls back to version 1. From no
// entries, that gives the catalogue of a new collection.
absl::StatusOr<std::vector<EntryChange>> Mended(const CollectionInfo& info,
                                                std::vector<EntryChange> sound);

}  // namespace isotrope
