#include "Inspect/ReferenceRun.h"

#include "Entries/Diagnostics.h"
#include "Entries/Signatures.h"
#include "Pipelines/Halves.h"
#include "Program/Specialize.h"
#include "Program/Weights.h"
#include "Reference/Evaluator.h"

using namespace refops;

llvm::Expected<ReferenceResults>
refops::runReference(const Program &program, llvm::StringRef entry,
                     llvm::ArrayRef<Tensor> inputs, bool withTolerances,
                     uint64_t seed, llvm::ArrayRef<Tensor> variables) {
  Program::Impl &source = program.getImpl();
  std::lock_guard lock(source.mutex);
  Weights imported(source.context);
  // This holds the shapes to the signature and the limits.
  llvm::Expected<Specialized> copy =
      specialize(source, entry, shapesOf(inputs), /*mayAssume=*/false);
  if (!copy)
    return copy.takeError();

  Diagnostics diagnostics(source.context, source.path);
  mlir::PassManager passes(&source.context);
  passes.enableVerifier(false);
  mlir::ref::addRespelling(passes);
  if (mlir::failed(passes.run(*copy->module)))
    return diagnostics.takeError();
  Signature signature = llvm::cantFail(signatureOf(copy->entry));
  std::vector<Tensor> all;
  auto add = [&](llvm::Expected<Tensor> tensor) {
    if (tensor)
      all.push_back(std::move(*tensor));
    return tensor.takeError();
  };
  if (signature.takesSeed || !signature.variables.empty()) {
    for (const Tensor &given : llvm::concat<const Tensor>(inputs, variables))
      if (llvm::Error error = add(given.clone()))
        return error;
    for (const Variable &variable :
         llvm::drop_begin(signature.variables, variables.size()))
      if (llvm::Error error = add(initialValue(variable)))
        return error;
    if (signature.takesSeed) {
      all.push_back(llvm::cantFail(Tensor::create(ElementType::I64, {})));
      *all.back().data<uint64_t>() = seed;
    }
    inputs = all;
  }
  auto tensors = reference::evaluate(copy->entry, inputs);
  if (mlir::failed(tensors))
    return withUnequalSizes(diagnostics.takeError(), signature.inputs,
                            shapesOf(inputs));
  ReferenceResults results{std::move(*tensors), {}};
  if (withTolerances)
    results.tolerances =
        reference::measureTolerances(copy->entry, inputs, results.tensors);
  for (size_t left = signature.variables.size(); left > 0; --left) {
    results.tensors.pop_back();
    if (withTolerances)
      results.tolerances.pop_back();
  }
  return results;
}
