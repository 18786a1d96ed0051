#include "Program/Specialize.h"

#include "Entries/Diagnostics.h"
#include "Entries/Signatures.h"
#include "Program/ProgramLimits.h"
#include "Target/Interface.h"
#include "Tensor/Text.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace refops;

std::vector<func::FuncOp> refops::entriesOf(const Program::Impl &program) {
  std::vector<func::FuncOp> entries = entriesOf(*program.module);
  if (program.refused)
    llvm::append_range(entries, entriesOf(*program.refused));
  return entries;
}

llvm::Expected<func::FuncOp> refops::findEntry(const Program::Impl &program,
                                               StringRef name) {
  std::vector<func::FuncOp> entries = entriesOf(program);
  if (name.empty() && entries.size() == 1)
    return entries.front();
  std::vector<std::string> names;
  for (func::FuncOp entry : entries) {
    if (entry.getName() == (name.empty() ? "main" : name))
      return entry;
    names.push_back("'" + printable(entry.getName()) + "'");
  }
  return llvm::createStringError(
      llvm::formatv("{0}: there is no entry '{1}'; choose one of {2}",
                    printable(program.path),
                    name.empty() ? "main" : printable(name), joinFew(names)));
}

llvm::Error refops::checkImported(const Program::Impl &program,
                                  func::FuncOp entry, bool mayGetSizes) {
  auto refusal = entry->getAttrOfType<StringAttr>(ref::kRefusalAttr);
  if (!refusal || (mayGetSizes && entry->hasAttr(ref::kWantsSizesAttr)))
    return llvm::Error::success();
  return llvm::createFileError(printable(program.path),
                               llvm::createStringError(refusal.getValue()));
}

llvm::Expected<Summary> refops::summaryOf(const Program &program,
                                          StringRef entry) {
  std::lock_guard lock(program.getImpl().mutex);
  llvm::Expected<func::FuncOp> function = findEntry(program.getImpl(), entry);
  if (!function)
    return function.takeError();
  return summaryOf(*function);
}

void refops::select(Program::Impl &program, ArrayRef<std::string> results,
                    const std::map<std::string, int64_t> &sizes) {
  program.refused = ModuleOp::create(program.module->getLoc());
  for (func::FuncOp entry : entriesOf(*program.module)) {
    if (llvm::Error error = narrow(entry, results, sizes)) {
      func::FuncOp summary = entry.cloneWithoutRegions();
      summary->setAttr(
          ref::kRefusalAttr,
          StringAttr::get(&program.context, llvm::toString(std::move(error))));
      program.refused->push_back(summary);
      entry.setPrivate();
    }
  }
}

llvm::Expected<Specialized> refops::specialize(const Program::Impl &program,
                                               StringRef entry,
                                               ArrayRef<Shape> inputShapes,
                                               bool mayAssume) {
  mayAssume &= !program.sharesPanels;
  llvm::Expected<func::FuncOp> original = findEntry(program, entry);
  if (!original)
    return original.takeError();
  if (llvm::Error error =
          checkImported(program, *original, !inputShapes.empty()))
    return error;
  llvm::Expected<Signature> signature = signatureOf(*original);
  if (!signature)
    return signature.takeError();
  if (!inputShapes.empty())
    if (llvm::Error error =
            checkInputShapes(*signature, inputShapes, /*allowDynamic=*/true))
      return error;

  Specialized copy;
  bool fixesSizes = !inputShapes.empty() &&
                    !llvm::equal(inputShapes, shapesOf(signature->inputs));
  if (!program.importForSizes ||
      !(fixesSizes || original->isExternal() || !mayAssume))
    copy.module = program.module.get().clone();
  else if (llvm::Error error =
               program
                   .importForSizes(original->getName(), inputShapes, mayAssume)
                   .moveInto(copy.module))
    return withUnequalSizes(std::move(error), signature->inputs, inputShapes);
  for (func::FuncOp function : entriesOf(*copy.module)) {
    if (function.getName() == original->getName())
      copy.entry = function;
    else
      function.setPrivate();
  }
  MLIRContext &context = *copy.module->getContext();
  Diagnostics diagnostics(context, program.path);
  PassManager passes(&context);
  passes.enableVerifier(false);
  passes.addPass(createSymbolDCEPass());
  if (!llvm::hasSingleElement(*copy.module->getBody()) &&
      failed(passes.run(*copy.module)))
    return diagnostics.takeError();
  auto findRecursion = [&](func::CallOp call) {
    return WalkResult(failure(call.getCallee() == copy.entry.getName()));
  };
  if (copy.module->walk(findRecursion).wasInterrupted()) {
    copy.entry.emitError("the entry calls itself, and recursion is not "
                         "supported");
    return diagnostics.takeError();
  }
  setShapes(copy.entry, inputShapes);
  if (failed(checkLimits(*copy.module)))
    return diagnostics.takeError();
  return copy;
}
