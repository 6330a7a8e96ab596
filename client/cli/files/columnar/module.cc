#include "client/cli/files/columnar/columnar.h"

extern "C" const isotrope::cli::ArrowModule isotrope_arrow_module{
    .read_parquet = isotrope::cli::ReadParquet,
    .read_ipc = isotrope::cli::ReadIpc,
    .write_parquet = isotrope::cli::WriteParquet,
};
