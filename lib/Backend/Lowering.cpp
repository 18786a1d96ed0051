#include "Backend/Lowering.h"

#include "Backend/Backend.h"
#include "Entries/Diagnostics.h"
#include "Entries/Signatures.h"
#include "Entries/States.h"
#include "Pipelines/Halves.h"
#include "Program/ProgramLimits.h"
#include "Program/Settings.h"
#include "Program/Specialize.h"
#include "Strategy/Passes.h"
#include "System/Jobs.h"
#include "Target/Interface.h"
#include "Tensor/Limits.h"
#include "Tensor/Text.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Verifier.h"

using namespace mlir;
using namespace refops;

/// Enough to pay for setting the passes up, and few enough to share out evenly.
constexpr size_t kKernelsInUnit = 8;

/// The module, and then its kernels in modules of their own.
static std::vector<OwnedModule> splitIntoUnits(OwnedModule module) {
  std::vector<OwnedModule> units(1);
  size_t count = 0;
  for (auto function : module->getOps<func::FuncOp>()) {
    if (function.isPublic() || function.isDeclaration())
      continue;
    if (count++ % kKernelsInUnit == 0)
      units.emplace_back(ModuleOp::create(module->getLoc()));
    func::FuncOp moved = function.cloneWithoutRegions();
    moved.getBody().takeBody(function.getBody());
    units.back()->push_back(moved);
  }
  units[0] = std::move(module);
  return units;
}

static void renameEntry(ModuleOp module, func::FuncOp entry) {
  SymbolTable symbols(module);
  Operation *namesake = symbols.lookup(kEntrySymbol);
  if (namesake && namesake != entry)
    (void)symbols.renameToUnique(namesake, {});
  entry.setName(kEntrySymbol);
}

static void refineTypes(std::vector<TensorInfo> &values,
                        ArrayRef<RankedTensorType> types) {
  for (auto [info, type] : llvm::zip_first(values, types)) {
    for (auto [size, proven] : llvm::zip(info.shape, type.getShape()))
      size = ShapedType::isDynamic(proven) ? kDynamic : proven;
    // A state may have been narrowed.
    if (type.getElementType().isF16())
      info.type = ElementType::F16;
  }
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
  refineTypes(entry.signature.inputs, interface.arguments);
  refineTypes(entry.signature.results, interface.results);
  for (const ref::StatePair &pair :
       ArrayRef(interface.states).drop_back(entry.signature.variables.size()))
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
  entry.grows = interface.grows;
  entry.lendsResults = interface.lendsResults;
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

static LogicalResult runCodeHalf(ModuleOp module, const Program::Impl &program,
                                 const ref::RefToLLVMOptions &pipeline) {
  PassManager passes(module.getContext());
  passes.enableVerifier(program.verifiesPasses);
  ref::addCodeHalf(passes, pipeline);
  return passes.run(module);
}

static LogicalResult translate(ModuleOp source, CodeUnit &unit) {
  // The translation's own verification would print what it finds.
  unit.module = translateModuleToLLVMIR(source, unit.context, "refops",
                                        /*disableVerification=*/true);
  if (!unit.module)
    return failure();
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (llvm::verifyModule(*unit.module, &stream))
    return source.emitError("internal error: invalid LLVM IR: ") << faults;
  return success();
}

llvm::Expected<Lowered>
refops::lower(Program::Impl &program, const CompileOptions &options,
              StringRef triple, const ref::Target &target,
              function_ref<void(Program::Impl &, func::FuncOp)> prepare,
              function_ref<void(llvm::Module &)> adapt) {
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
  prepare(program, copy->entry);

  ref::RefToLLVMOptions pipeline;
  pipeline.triple = triple.str();
  pipeline.cpu = options.cpu;
  pipeline.features = options.features;
  pipeline.threads = options.threads;
  pipeline.profile = options.profile;
  pipeline.optimize = options.optimize;
  if (llvm::Error error = setPrecision(pipeline, options))
    return error;
  PassManager planning(&program.context);
  planning.enableVerifier(program.verifiesPasses);
  bool hasCalls = !llvm::hasSingleElement(*copy->module->getBody());
  std::optional<Jobs> packing;
  ref::addPlanningHalf(
      planning, pipeline,
      {hasCalls, &packing, program.taskRows, program.verifiesPasses});

  Diagnostics diagnostics(program.context, program.path);
  if (failed(planning.run(*copy->module)) || diagnostics.hasErrors())
    return withUnequalSizes(diagnostics.takeError(), signature.inputs,
                            shapesOf(signature.inputs));
  if (packing)
    packing->finish();

  std::vector<OwnedModule> modules = splitIntoUnits(std::move(copy->module));
  Lowered lowered{{}, std::move(weights), {}};
  for (size_t left = modules.size(); left > 0; --left)
    if (llvm::Error error =
            CodeUnit::create(target).moveInto(lowered.units.emplace_back()))
      return error;
  // This loads the passes' dialects, which threads must not do.
  (void)runCodeHalf(*OwnedModule(ModuleOp::create(modules[0]->getLoc())),
                    program, pipeline);
  std::optional<ref::EntryInterface> interface;
  program.context.enableMultithreading();
  forEachJob(modules.size(), [&](size_t number) {
    OwnedModule module = std::move(modules[number]);
    CodeUnit &unit = *lowered.units[number];
    if (failed(runCodeHalf(*module, program, pipeline)))
      return;
    if (Operation *function = module->lookupSymbol(kEntrySymbol)) {
      interface = ref::EntryInterface::of(function);
      if (failed(lowered.weights->takeFrom(*module)))
        return;
    }
    if (failed(translate(*module, unit)))
      return;
    if (options.optimize == Goal::Size)
      for (llvm::Function &function : unit.module->getFunctionDefs())
        function.addFnAttr(llvm::Attribute::OptimizeForSize);
    if (adapt)
      adapt(*unit.module);
    optimize(*unit.module, target, *unit.machine, /*onlyCalls=*/number == 0);
  });
  program.context.disableMultithreading();
  if (diagnostics.hasErrors() || !interface ||
      llvm::any_of(lowered.units, [](auto &unit) { return !unit->module; }))
    return diagnostics.takeError();
  connectUnits(lowered.units);
  lowered.entry = describeEntry(std::move(signature), *interface, program.path);
  if (llvm::Error error = checkResultSizes(lowered.entry.signature))
    return error;
  return lowered;
}
