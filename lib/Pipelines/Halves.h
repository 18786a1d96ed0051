// The pipeline in two halves, so that the engine can take a large program's
// kernels through the second a few at a time.

#ifndef REFOPS_LIB_PIPELINES_HALVES_H
#define REFOPS_LIB_PIPELINES_HALVES_H

#include "RefOps/Pipelines/Pipelines.h"
#include "System/Jobs.h"

namespace mlir::ref {

/// What the engine knows or wants, and a user's pipeline does not.
struct Planning {
  /// Looking for calls takes a while.
  bool hasCalls = true;
  /// Takes the packing of weights, which then overlaps the later passes.
  std::optional<refops::Jobs> *packing = nullptr;
  /// These two are for tests; see --ref-find-groups and Promises.h.
  unsigned taskRows = 0;
  bool checksPromises = false;
};

/// Leaves the entries, and a private function of linalg ops for each kernel.
void addPlanningHalf(OpPassManager &pm, const RefToLLVMOptions &options,
                     const Planning &planning = {});
/// Needs no function but the one that it is lowering.
void addCodeHalf(OpPassManager &pm, const RefToLLVMOptions &options);

/// Without a dot for it, compute=bf16 leaves products as they are.
bool multipliesBF16(StringRef triple, StringRef cpu, StringRef features);

/// The one pass that the reference shares, for ops that it has no meaning of.
void addRespelling(OpPassManager &pm);

} // namespace mlir::ref

#endif // REFOPS_LIB_PIPELINES_HALVES_H
