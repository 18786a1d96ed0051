#include "Backend/Backend.h"

#include "Target/FunctionAttributes.h"

#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/PassInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

/// The code arrives vectorized and unrolled. LLVM's inliner, unroller and
/// vectorizers would take most of the compile time, and gain nothing.
constexpr StringLiteral kPasses =
    "function(instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(licm),early-cse)";

/// The others take more than linear time over a row of checks.
constexpr StringLiteral kCallerPasses = "function(sroa,simplifycfg,dce)";

constexpr unsigned kMostCarefulInstructions = 2000;
constexpr unsigned kInstructionsInBlock = 256;

Expected<std::unique_ptr<TargetMachine>>
refops::createTargetMachine(const mlir::ref::Target &target) {
  TargetOptions options;
  // Fusing only where the IR asks for it keeps the bits the same on each CPU.
  options.AllowFPOpFusion = FPOpFusion::Standard;
  // Arm's own unwind tables would need a function of the compiler's runtime.
  if ((target.triple.isARM() || target.triple.isThumb()) &&
      target.triple.isOSBinFormatELF())
    options.ExceptionModel = ExceptionHandling::DwarfCFI;
  std::string reason;
  std::unique_ptr<TargetMachine> machine(
      TargetRegistry::lookupTarget(target.triple, reason)
          ->createTargetMachine(target.triple, target.cpu, target.features,
                                options, Reloc::PIC_, std::nullopt,
                                CodeGenOptLevel::Default));
  if (!machine)
    return createStringError("LLVM has no code generator for " +
                             target.triple.str());
  return machine;
}

static void bindToTarget(Function &function, const mlir::ref::Target &target) {
  function.setDoesNotThrow();
  for (const auto &[name, value] : mlir::ref::functionAttributes(target))
    function.addFnAttr(name, value);
}

/// Even to move a 16-bit float, LLVM may widen it, and then narrow it again by
/// a call of its runtime library.
static void moveHalvesAsIntegers(Function &function) {
  auto isHalf = [](Value *value) {
    return value->getType()->getScalarType()->is16bitFPTy();
  };
  auto cast = [](Value *value, Type *type, BasicBlock::iterator before) {
    return new BitCastInst(value, type, "", before);
  };
  auto bitsOf = [&](Value *value) {
    return value->getType()->getWithNewType(
        Type::getInt16Ty(function.getContext()));
  };
  for (Instruction &move : instructions(function)) {
    if (!isa<LoadInst, StoreInst, PHINode, SelectInst, InsertElementInst,
             ExtractElementInst, ShuffleVectorInst>(move))
      continue;
    if (isHalf(&move)) {
      auto uses = to_vector(make_pointer_range(move.uses()));
      Type *half = move.getType();
      move.mutateType(bitsOf(&move));
      Value *restored = cast(&move, half, *move.getInsertionPointAfterDef());
      for (Use *use : uses)
        use->set(restored);
    }
    auto *phi = dyn_cast<PHINode>(&move);
    for (Use &operand : move.operands()) {
      if (!isHalf(operand))
        continue;
      Instruction *before =
          phi ? phi->getIncomingBlock(operand)->getTerminator() : &move;
      operand.set(cast(operand, bitsOf(operand), before->getIterator()));
    }
  }
  // Left to LLVM, a pair of casts may go by making its phi a float again.
  for (Instruction &step : instructions(function))
    while (isa<BitCastInst>(step) && isHalf(step.getOperand(0)) &&
           isa<BitCastInst>(step.getOperand(0)))
      step.setOperand(0, llvm::cast<User>(step.getOperand(0))->getOperand(0));
}

/// LLVM's own pass would ask each branch above an instruction about it.
static void simplifyLocally(Function &function) {
  for (Instruction &step : instructions(function))
    if (Value *same = simplifyInstruction(&step, function.getDataLayout()))
      step.replaceAllUsesWith(same);
}

static void runPasses(Module &module, StringRef pipeline,
                      TargetMachine *machine) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  ModulePassManager passes;
  cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

void refops::optimize(Module &module, const mlir::ref::Target &target,
                      TargetMachine &machine, bool onlyCalls) {
  module.setTargetTriple(target.triple);
  module.setDataLayout(machine.createDataLayout());
  module.setPICLevel(PICLevel::BigPIC);
  for (Function &function : module.getFunctionDefs()) {
    bindToTarget(function, target);
    moveHalvesAsIntegers(function);
    if (onlyCalls)
      simplifyLocally(function);
  }
  runPasses(module, onlyCalls ? kCallerPasses : kPasses, &machine);
  // A core that does one thing at a time pays for a loop's second branch.
  if (!onlyCalls && (target.isScalar() || target.triple.isArmMClass()))
    runPasses(module, "function(loop(loop-rotate),simplifycfg)", &machine);
}

void refops::dropUnused(Module &module) {
  runPasses(module, "function(dce),deadargelim,function(dce),globaldce",
            nullptr);
}

void refops::mergeConstants(Module &module) {
  for (GlobalVariable &global : module.globals())
    global.setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  runPasses(module, "constmerge", nullptr);
}

/// A loop that calls no kernel does its work itself, and must not be hurried.
/// This moves each to a new function, with the small loops around it.
static void extractWorkingLoops(Function &function) {
  auto works = [](const Loop *loop) {
    return all_of(loop->blocks(), [](const BasicBlock *block) {
      return none_of(*block, [](const Instruction &step) {
        return isa<CallInst>(step) && !isa<IntrinsicInst>(step);
      });
    });
  };
  LoopInfo loops((DominatorTree(function)));
  SmallVector<Loop *> left(loops.begin(), loops.end());
  CodeExtractorAnalysisCache cache(function);
  while (!left.empty()) {
    Loop *loop = left.pop_back_val();
    size_t size = 0;
    for (BasicBlock *block : loop->blocks())
      size += block->size();
    if (size >= kMostCarefulInstructions && !loop->isInnermost())
      append_range(left, loop->getSubLoops());
    else if (any_of(loop->getLoopsInPreorder(), works))
      CodeExtractor(loop->getBlocks()).extractCodeRegion(cache);
  }
}

void refops::hurry(Module &callers, TargetMachine *own) {
  if (callers.getInstructionCount() < kMostCarefulInstructions ||
      any_of(callers, std::mem_fn(&Function::hasOptSize)))
    return;
  auto functions = to_vector(make_pointer_range(callers.getFunctionDefs()));
  for (Function *function : functions)
    extractWorkingLoops(*function);
  if (own && range_size(callers.getFunctionDefs()) == functions.size())
    return own->setOptLevel(CodeGenOptLevel::None);
  for (Function *function : functions) {
    // A value that outlives a short block then waits on the stack.
    for (BasicBlock &block : *function)
      if (hasNItemsOrMore(block.getFirstNonPHIOrDbgOrAlloca(), block.end(),
                          2 * kInstructionsInBlock))
        block.splitBasicBlock(std::next(block.getFirstNonPHIOrDbgOrAlloca(),
                                        kInstructionsInBlock));
    for (Instruction *value :
         to_vector(make_pointer_range(instructions(function))))
      if (!isa<AllocaInst>(value) &&
          value->isUsedOutsideOfBlock(value->getParent()))
        DemoteRegToStack(*value);
    function->addFnAttr(Attribute::OptimizeNone);
    function->addFnAttr(Attribute::NoInline);
  }
}

namespace {
/// Without the passes that find little or nothing in our code. Loop strength
/// reduction alone takes a fifth of the code generator's time to gain 1% or so.
/// LLVM's own options for this are process-wide.
struct QuickPassManager : legacy::PassManager {
  void add(Pass *pass) final {
    static constexpr StringLiteral kSkipped[] = {"canon-freeze",
                                                 "consthoist",
                                                 "early-ifcvt",
                                                 "early-tailduplication",
                                                 "expand-memcmp",
                                                 "livedebugvalues",
                                                 "loop-reduce",
                                                 "loop-simplify",
                                                 "lrshrink",
                                                 "machine-combiner",
                                                 "machine-latecleanup",
                                                 "machinelicm",
                                                 "mergeicmps",
                                                 "objc-arc-contract",
                                                 "partially-inline-libcalls",
                                                 "post-RA-sched",
                                                 "postra-machine-sink",
                                                 "replace-with-veclib",
                                                 "shrink-wrap",
                                                 "tailduplication",
                                                 "x86-avoid-sfb",
                                                 "x86-cmov-conversion",
                                                 "x86-lvi-load",
                                                 "x86-optimize-leas",
                                                 "x86-partial-reduction"};
    const PassInfo *info = Pass::lookupPassInfo(pass->getPassID());
    if (info && is_contained(kSkipped, info->getPassArgument()))
      delete pass;
    else
      PassManager::add(pass);
  }
};
} // namespace

Error refops::generateCode(Module &module, TargetMachine &machine,
                           CodeGenFileType type, raw_pwrite_stream &out,
                           bool isAwaited) {
  // Only x86 folds scaled indices and offsets into every access.
  legacy::PassManager careful;
  QuickPassManager quick;
  legacy::PassManager &passes =
      isAwaited && machine.getTargetTriple().isX86() ? quick : careful;
  if (machine.addPassesToEmitFile(passes, out, nullptr, type))
    return createStringError("LLVM cannot write such a file for " +
                             machine.getTargetTriple().str());
  passes.run(module);
  return Error::success();
}

void refops::collectErrors(LLVMContext &context, std::string &errors) {
  auto collect = [](const DiagnosticInfo *diagnostic, void *text) {
    if (diagnostic->getSeverity() != DS_Error)
      return;
    raw_string_ostream stream(*static_cast<std::string *>(text));
    DiagnosticPrinterRawOStream printer(stream);
    diagnostic->print(printer);
    stream << '\n';
  };
  context.setDiagnosticHandlerCallBack(collect, &errors);
}
