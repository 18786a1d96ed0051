#include "Engine/Lowering.h"

#include "Dialect/Interface.h"
#include "Engine/Backend.h"
#include "Engine/Diagnostics.h"
#include "Engine/Entry.h"
#include "Engine/ProgramLimits.h"
#include "Engine/Settings.h"
#include "Engine/Signatures.h"
#include "Pipelines/Halves.h"
#include "Strategy/Passes.h"
#include "Tensor/Limits.h"
#include "Tensor/Text.h"

#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Linker/Linker.h"

using namespace mlir;
using namespace refops;

/// A kernel takes about half a megabyte on its way to LLVM IR.
constexpr size_t kKernelsInBatch = 32;

/// Moves the kernels into modules of their own, and leaves declarations.
static std::vector<OwningOpRef<ModuleOp>> takeKernels(ModuleOp module) {
  std::vector<OwningOpRef<ModuleOp>> batches;
  size_t count = 0;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isPublic() || function.isDeclaration())
      continue;
    if (count++ % kKernelsInBatch == 0)
      batches.emplace_back(ModuleOp::create(module.getLoc()));
    func::FuncOp moved = function.cloneWithoutRegions();
    moved.getBody().takeBody(function.getBody());
    batches.back()->push_back(moved);
  }
  return batches;
}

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

static std::vector<Kernel::Layer> layersAt(Location location, StringRef path) {
  std::vector<Kernel::Layer> layers;
  location->walk([&](Location part) {
    if (!isa<NameLoc, FileLineColRange, CallSiteLoc>(part))
      return WalkResult::advance();
    // An importer puts the layer's type within its name.
    auto name = dyn_cast<NameLoc>(part);
    auto type = name ? dyn_cast<NameLoc>(name.getChildLoc()) : nullptr;
    layers.push_back({describeLocation(part, path),
                      type ? printable(type.getName().getValue()) : ""});
    return WalkResult::skip();
  });
  return layers;
}

static CompiledEntry describeEntry(Signature signature,
                                   const ref::EntryInterface &interface,
                                   StringRef path) {
  CompiledEntry entry;
  entry.signature = std::move(signature);
  refineShapes(entry.signature.inputs, interface.arguments);
  refineShapes(entry.signature.results, interface.results);
  for (const ref::StatePair &pair : interface.states)
    entry.states.push_back(
        {static_cast<size_t>(pair.argument), static_cast<size_t>(pair.result),
         pair.axis < 0 ? std::nullopt : std::optional<unsigned>(pair.axis),
         pair.appends});
  for (const ref::Check &check : interface.checks)
    entry.checks.push_back(
        {describeLocation(check.location, path), check.message});
  for (const ref::KernelCall &kernel : interface.kernels)
    entry.kernels.push_back(
        {describeLocation(kernel.location, path), kernel.description,
         kernel.schedule ? debugString(kernel.schedule) : "",
         layersAt(kernel.location, path)});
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
  if (options.threads > ref::kMaxThreads)
    return llvm::createStringError(Twine(options.threads) +
                                   " threads are above the limit of " +
                                   Twine(ref::kMaxThreads));
  // First, so that it frees what importing again makes, too.
  auto weights = std::make_unique<Weights>(program.context);
  auto copy = specialize(program, options.entry, options.inputShapes);
  if (!copy)
    return copy.takeError();
  Signature signature = llvm::cantFail(signatureOf(copy->entry));
  if (llvm::Error error = markStates(copy->entry, signature, options.states))
    return error;
  renameEntry(*copy->module, copy->entry);
  if (program.sharesPanels)
    copy->module.get()->setAttr(ref::kSharedPanelsAttr,
                                UnitAttr::get(&program.context));
  if (llvm::Error error = checkMemoryForConstants(*copy->module))
    return llvm::createFileError(printable(program.path), std::move(error));

  ref::RefToLLVMOptions pipeline;
  pipeline.entry = kEntrySymbol.str();
  pipeline.triple = triple.str();
  pipeline.cpu = options.cpu;
  pipeline.features = options.features;
  pipeline.threads = options.threads;
  pipeline.profile = options.profile;
  if (llvm::Error error = setPrecision(pipeline, options))
    return error;
  PassManager planning(&program.context);
  planning.enableVerifier(program.verifiesPasses);
  ref::addPlanningHalf(planning, pipeline, program.taskRows);

  Lowered lowered{{},
                  std::move(copy->module),
                  std::move(weights),
                  {},
                  std::make_unique<PassManager>(&program.context)};
  lowered.codeHalf->enableVerifier(program.verifiesPasses);
  ref::addCodeHalf(*lowered.codeHalf, pipeline);
  Diagnostics diagnostics(program.context, program.path);
  if (failed(planning.run(*lowered.module)) || diagnostics.hasErrors())
    return withUnequalSizes(diagnostics.takeError(), signature.inputs,
                            shapesOf(signature.inputs));
  lowered.kernels = takeKernels(*lowered.module);
  if (failed(lowered.codeHalf->run(*lowered.module)) ||
      diagnostics.hasErrors() ||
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

/// Kernels are internal, but the linker resolves only external names.
static bool linkKernels(llvm::Linker &linker, llvm::Module &module,
                        std::unique_ptr<llvm::Module> kernels) {
  std::vector<std::string> names;
  for (llvm::Function &kernel : kernels->getFunctionDefs()) {
    kernel.setLinkage(llvm::Function::ExternalLinkage);
    names.emplace_back(kernel.getName());
  }
  if (linker.linkInModule(std::move(kernels)))
    return false;
  for (const std::string &name : names)
    module.getFunction(name)->setLinkage(llvm::Function::InternalLinkage);
  return true;
}

static llvm::Expected<std::unique_ptr<llvm::Module>>
toLLVM(ModuleOp source, llvm::LLVMContext &context, Diagnostics &diagnostics) {
  // The translation's own verification would print what it finds.
  std::unique_ptr<llvm::Module> module = translateModuleToLLVMIR(
      source, context, "refops", /*disableVerification=*/true);
  if (!module)
    return diagnostics.takeError();
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (llvm::verifyModule(*module, &stream))
    return llvm::createStringError("internal error: invalid LLVM IR: " +
                                   faults.substr(0, 1000));
  return module;
}

llvm::Expected<std::unique_ptr<llvm::Module>>
refops::translate(Program::Impl &program, Lowered &lowered,
                  llvm::LLVMContext &context,
                  function_ref<void(llvm::Module &)> optimize) {
  Diagnostics diagnostics(program.context, program.path);
  auto module = toLLVM(*lowered.module, context, diagnostics);
  if (!module)
    return module;
  optimize(**module);
  auto callers =
      llvm::to_vector(llvm::make_pointer_range((*module)->getFunctionDefs()));
  llvm::Linker linker(**module);
  for (OwningOpRef<ModuleOp> &batch : lowered.kernels) {
    if (failed(lowered.codeHalf->run(*batch)) || diagnostics.hasErrors())
      return diagnostics.takeError();
    auto kernels = toLLVM(*batch, context, diagnostics);
    if (!kernels)
      return kernels;
    batch = nullptr;
    optimize(**kernels);
    if (!linkKernels(linker, **module, std::move(*kernels)))
      return llvm::createStringError("internal error: the kernels do not link");
  }
  hurry(callers);
  dropUnused(**module);
  return module;
}
