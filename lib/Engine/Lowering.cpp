#include "Engine/Lowering.h"

#include "Dialect/Interface.h"
#include "Engine/Diagnostics.h"
#include "Engine/Entry.h"
#include "Engine/ProgramLimits.h"
#include "RefOps/Pipelines/Pipelines.h"
#include "Tensor/Limits.h"
#include "Tensor/Text.h"

#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Verifier.h"

using namespace mlir;
using namespace refops;

static void renameEntry(ModuleOp module, func::FuncOp entry) {
  SymbolTable symbols(module);
  Operation *namesake = symbols.lookup(kEntrySymbol);
  if (namesake && namesake != entry)
    (void)symbols.renameToUnique(namesake, {});
  entry.setName(kEntrySymbol);
}

static void refineShapes(std::vector<TensorInfo> &values,
                         ArrayRef<RankedTensorType> types) {
  for (auto [info, type] : llvm::zip_equal(values, types))
    for (auto [size, proven] : llvm::zip(info.shape, type.getShape()))
      size = ShapedType::isDynamic(proven) ? kDynamic : proven;
}

static CompiledEntry describeEntry(Signature signature,
                                   const ref::EntryInterface &interface,
                                   StringRef path) {
  CompiledEntry entry;
  entry.signature = std::move(signature);
  refineShapes(entry.signature.inputs, interface.arguments);
  refineShapes(entry.signature.results, interface.results);
  for (const ref::Check &check : interface.checks)
    entry.checks.push_back(
        {describeLocation(check.location, path), check.message});
  for (const ref::KernelCall &kernel : interface.kernels)
    entry.kernels.push_back(
        {describeLocation(kernel.location, path), kernel.description,
         kernel.schedule ? debugString(kernel.schedule) : ""});
  entry.workspaceSize = interface.workspaceSize;
  return entry;
}

/// Small inputs can broadcast to a result of any size.
static llvm::Error checkResultSizes(const Signature &signature) {
  for (const TensorInfo &result : signature.results)
    if (result.hasStaticShape())
      if (auto bytes = tensorBytes(result.shape, byteWidth(result.type));
          !bytes)
        return llvm::createFileError(printable(result.name), bytes.takeError());
  return llvm::Error::success();
}

llvm::Expected<Lowered> refops::lower(Program::Impl &program,
                                      const CompileOptions &options,
                                      StringRef triple) {
  if (options.threads > kMaxThreads)
    return llvm::createStringError("%u threads are above the limit of %u",
                                   options.threads, kMaxThreads);
  auto copy = specialize(program, options.entry, options.inputShapes);
  if (!copy)
    return copy.takeError();
  Signature signature = llvm::cantFail(signatureOf(copy->entry));
  renameEntry(*copy->module, copy->entry);
  if (llvm::Error error = checkMemoryForConstants(*copy->module))
    return llvm::createFileError(printable(program.path), std::move(error));

  ref::RefToLLVMOptions pipeline;
  pipeline.entry = kEntrySymbol.str();
  pipeline.triple = triple.str();
  pipeline.cpu = options.cpu;
  pipeline.threads = options.threads;
  pipeline.profile = options.profile;
  PassManager passes(&program.context);
  passes.enableVerifier(false);
  ref::buildRefToLLVMPipeline(passes, pipeline);

  Lowered lowered{
      {}, std::move(copy->module), std::make_unique<Weights>(program.context)};
  Diagnostics diagnostics(program.context, program.path);
  if (failed(passes.run(*lowered.module)) || diagnostics.hasErrors() ||
      failed(lowered.weights->takeFrom(*lowered.module)))
    return diagnostics.takeError();
  Operation *function = lowered.module->lookupSymbol(kEntrySymbol);
  auto interface = function ? ref::EntryInterface::of(function) : std::nullopt;
  if (!interface)
    return llvm::createStringError("internal error: the entry was not lowered");
  lowered.entry = describeEntry(std::move(signature), *interface, program.path);
  if (llvm::Error error = checkResultSizes(lowered.entry.signature))
    return error;
  return lowered;
}

llvm::Expected<std::unique_ptr<llvm::Module>>
refops::translate(Program::Impl &program, Lowered &lowered,
                  llvm::LLVMContext &context) {
  Diagnostics diagnostics(program.context, program.path);
  // The translation's own verification would print what it finds.
  std::unique_ptr<llvm::Module> module = translateModuleToLLVMIR(
      *lowered.module, context, "refops", /*disableVerification=*/true);
  if (!module)
    return diagnostics.takeError();
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (llvm::verifyModule(*module, &stream))
    return llvm::createStringError("internal error: invalid LLVM IR: " +
                                   faults.substr(0, 1000));
  return module;
}
