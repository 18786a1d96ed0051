#include "Inspect/ReferenceRun.h"

#include "Pipelines/Halves.h"
#include "Program/Diagnostics.h"
#include "Program/Signatures.h"
#include "Program/Specialize.h"
#include "Program/Weights.h"
#include "Reference/Evaluator.h"

using namespace refops;

llvm::Expected<ReferenceResults>
refops::runReference(const Program &program, llvm::StringRef entry,
                     llvm::ArrayRef<Tensor> inputs, bool withTolerances) {
  Program::Impl &source = program.getImpl();
  std::lock_guard lock(source.mutex);
  Weights imported(source.context);
  // This holds the shapes to the signature and the limits.
  llvm::Expected<Specialized> copy =
      specialize(source, entry, shapesOf(inputs));
  if (!copy)
    return copy.takeError();

  Diagnostics diagnostics(source.context, source.path);
  mlir::PassManager passes(&source.context);
  passes.enableVerifier(false);
  mlir::ref::addRespelling(passes);
  if (mlir::failed(passes.run(*copy->module)))
    return diagnostics.takeError();
  auto tensors = reference::evaluate(copy->entry, inputs);
  if (mlir::failed(tensors))
    return withUnequalSizes(diagnostics.takeError(),
                            llvm::cantFail(signatureOf(copy->entry)).inputs,
                            shapesOf(inputs));
  ReferenceResults results{std::move(*tensors), {}};
  if (withTolerances)
    results.tolerances =
        reference::measureTolerances(copy->entry, inputs, results.tensors);
  return results;
}
