// The order of the passes. docs/pipeline.md follows an example through them.

#include "Pipelines/Halves.h"

#include "Admit/Passes.h"
#include "Codegen/Passes.h"
#include "Fusion/Passes.h"
#include "Graph/Passes.h"
#include "Memory/Passes.h"
#include "Pipelines/LowerEntries.h"
#include "Pipelines/Promises.h"
#include "RefOps/Conversion/Passes.h"
#include "Strategy/Passes.h"
#include "System/Cpus.h"
#include "Target/Target.h"
#include "Winograd/Passes.h"

#include "mlir/Conversion/ConvertToLLVM/ToLLVMPass.h"
#include "mlir/Conversion/Passes.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::ref;
using refops::Goal;
using refops::Precision;
using refops::StateType;

/// Each region has one block, so there is nothing in it to simplify. A change
/// has its neighbours visited again, which leaves a second sweep nothing to do.
static void addCanonicalizer(OpPassManager &pm,
                             ArrayRef<std::string> disabledPatterns = {}) {
  pm.addPass(createCanonicalizerPass(
      GreedyRewriteConfig()
          .setUseTopDownTraversal()
          .setMaxIterations(1)
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled),
      disabledPatterns));
}

static void addCleanUp(OpPassManager &pm) {
  addCanonicalizer(pm);
  pm.addPass(createCSEPass());
}

void ref::addRespelling(OpPassManager &pm) { pm.addPass(createRespellPass()); }

/// Nothing may fold until the casts are lowered and the sizes checked.
static void addAdmission(OpPassManager &pm, bool hasCalls) {
  addRespelling(pm);
  pm.addPass(createDropFlagsPass());
  pm.addPass(createLowerQuantCastsPass());
  if (hasCalls) {
    pm.addPass(createInlinerPass({}, [](OpPassManager &) {}));
    pm.addPass(createSymbolDCEPass());
  }
  pm.addPass(createRefuseUnsupportedPass());
  pm.addPass(createLowerLoopsPass());
  pm.addPass(createCheckSizesPass());
}

bool ref::multipliesBF16(StringRef triple, StringRef cpu, StringRef features) {
  std::optional<Target> target =
      llvm::expectedToOptional(Target::get(triple, cpu, features));
  // A bad target gets its own error.
  return !target || llvm::any_of(target->dots, [](Dot dot) {
    return infoOf(dot).numbers == DotInfo::Floats && infoOf(dot).steps > 1;
  });
}

static LowerPrecisionPassOptions bitsOf(const RefToLLVMOptions &options) {
  auto bits = [&](Precision precision, unsigned otherwise) -> unsigned {
    if (precision == Precision::BF16 &&
        multipliesBF16(options.triple, options.cpu, options.features))
      return 16;
    return precision == Precision::Int8   ? 8
           : precision == Precision::Int4 ? 4
                                          : otherwise;
  };
  return {bits(options.weights, options.weightBits),
          bits(options.compute, options.computeBits)};
}

static void addGraphStage(OpPassManager &pm, const RefToLLVMOptions &options) {
  LowerPrecisionPassOptions bits = bitsOf(options);
  bool rounds = bits.weightBits != 0 || bits.computeBits != 0;
  addCleanUp(pm);
  pm.addPass(createConvertRefToLinalgPass({/*checkSizes=*/false}));
  pm.addPass(createNormalizePass());
  pm.addPass(createPreventTrapsPass());
  pm.addPass(createSettleSizesPass());
  addCleanUp(pm);
  pm.addPass(createIsolateProductsPass({options.optimize == Goal::Size}));
  pm.addPass(createChooseLayoutsPass());
  // Its products are not to be rounded, and its weights are larger.
  if (!rounds && options.optimize != Goal::Size &&
      options.compute != Precision::Direct)
    pm.addPass(createWinogradPass(
        {options.triple, options.cpu, options.features,
         /*largestPatch=*/options.compute == Precision::Fast ? 6U : 2U}));
  pm.addPass(createRecognizeProductsPass());
  pm.addPass(createMoveScalesPass());
  pm.addPass(createFoldViewsPass());
  pm.addPass(createPushSlicesPass());
  pm.addPass(createEvaluateConstantsPass());
  if (rounds)
    pm.addPass(createLowerPrecisionPass(bits));
  addCleanUp(pm);
  if (options.stateType != StateType::F32)
    pm.addPass(createNarrowStatesPass({options.stateType == StateType::F16}));
}

static void addFusionStage(OpPassManager &pm,
                           const SchedulePassOptions &schedule) {
  pm.addPass(createSchedulePass(schedule));
  pm.addPass(createPrepareProductsPass());
  pm.addPass(createFusePass());
  if (!schedule.optimizeSize)
    pm.addPass(createSkipRowsPass());
}

static void addMemoryStage(OpPassManager &pm,
                           const SchedulePassOptions &schedule,
                           const Target &target, bool profile,
                           const Planning &planning) {
  pm.addPass(createPackConstantsPass(planning.packing));
  pm.addPass(createCheckFirstPass());
  pm.addPass(createBindBuffersPass());
  pm.addPass(createBufferizePass());
  // That pattern takes a product with K = 0 for dead, and its epilogue with it.
  addCanonicalizer(pm, {"(anonymous namespace)::EraseDeadLinalgOp"});
  pm.addPass(createFindGroupsPass({schedule.triple, schedule.cpu,
                                   schedule.features, schedule.threads,
                                   schedule.optimizeSize, planning.taskRows}));
  pm.addPass(createTileGroupsPass());
  pm.addPass(createSchedulePass(schedule));
  pm.addPass(createOutlineKernelsPass({profile}));
  pm.addPass(createCSEPass());
  pm.addPass(createPlanWorkspacePass(
      {target.triple.isArch32Bit() ? 32U : 64U, schedule.optimizeSize}));
  pm.addPass(createCSEPass());
}

/// --ref-schedule reports a bad triple or CPU, as a pipeline cannot.
static Target targetOf(const RefToLLVMOptions &options) {
  return llvm::expectedToOptional(
             Target::get(options.triple, options.cpu, options.features))
      .value_or(Target());
}

void ref::addPlanningHalf(OpPassManager &pm, const RefToLLVMOptions &options,
                          const Planning &planning) {
  auto end = [&](StringRef stage) {
    if (planning.checksPromises)
      pm.addPass(createCheckPromisePass(stage));
  };
  SchedulePassOptions schedule{options.triple, options.cpu, options.features,
                               options.threads ? options.threads
                                               : refops::defaultThreadCount(),
                               options.optimize == Goal::Size};
  addAdmission(pm, planning.hasCalls);
  end("admit");
  addGraphStage(pm, options);
  end("graph");
  addFusionStage(pm, schedule);
  end("fusion");
  addMemoryStage(pm, schedule, targetOf(options), options.profile, planning);
  end("memory");
}

void ref::addCodeHalf(OpPassManager &pm, const RefToLLVMOptions &options) {
  Target target = targetOf(options);
  pm.addPass(createGenerateKernelsPass({target.triple.isArch32Bit()}));
  pm.addPass(createLeaveLoopsPass());
  pm.addPass(createShareThreadsPass());
  ExpandMathPassOptions math;
  math.convertsF16 = target.convertsF16;
  math.narrowsBF16 = target.narrowsBF16;
  math.roundsToEven = target.roundsToEven;
  math.convertsToNearest = target.triple.isX86() && target.roundsToEven;
  math.convertsI64ByLane = target.convertsI64ByLane;
  math.hasVcvtr = target.hasVcvtr;
  math.fusesMultiplyAdd = target.fusesMultiplyAdd;
  pm.addPass(createExpandMathPass(math));
  pm.addPass(createExpandViewsPass());
  // The generators repeat constants and addresses, and each later step is
  // slower.
  pm.addPass(createCSEPass());
  pm.addPass(createSCFToControlFlowPass({/*allowPatternRollback=*/false}));
  pm.addPass(createReportChecksPass());
  // Kernels hold only vector ops that are LLVM's too, so one sweep will do.
  ConvertToLLVMPassOptions sweep;
  sweep.allowPatternRollback = false;
  pm.addPass(createConvertToLLVMPass(sweep));
  pm.addPass(createReconcileUnrealizedCastsPass());
}

void ref::buildRefToLLVMPipeline(OpPassManager &pm,
                                 const RefToLLVMOptions &options) {
  if (!options.entry.empty())
    pm.addPass(createSelectEntryPass({options.entry}));
  OpPassManager lowering(ModuleOp::getOperationName());
  addPlanningHalf(lowering, options);
  addCodeHalf(lowering, options);
  lowering.addPass(
      createNameTargetPass({options.triple, options.cpu, options.features}));
  pm.addPass(createSymbolDCEPass());
  pm.addPass(createLowerEntriesPass(std::move(lowering), options));
}

void ref::registerRefPasses() {
  registerRefConversionPasses();
  registerRefStrategyPasses();
  registerRefAdmitPasses();
  registerRefGraphPasses();
  registerRefWinogradPasses();
  registerRefFusionPasses();
  registerRefMemoryPasses();
  registerRefCodegenPasses();
  registerPass([] { return createCheckPromisePass(); });
  PassPipelineRegistration<RefToLLVMOptions>(
      "ref-to-llvm", "Lower ref programs to the LLVM dialect",
      buildRefToLLVMPipeline);
}
