#include "Emulation.h"

#include "Backend/Backend.h"
#include "RefOps/Engine/Object.h"
#include "Runtime/Host.h"
#include "Runtime/Jit.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;
using namespace refops;

namespace {

enum class Factor : uint8_t { Signed, Unsigned, BFloat };

/// Adds to each lane the products of that lane's narrower elements. The
/// factors are the last two operands, and a third comes first as the sum so
/// far.
struct DotProduct {
  StringLiteral name;
  unsigned bits;
  Factor first, second;
  /// Each factor is then two rows, and the lanes are their four products.
  bool takesMatrices = false;
};

} // namespace

/// From the instructions' pseudo-code in Intel's and Arm's manuals.
constexpr DotProduct kDotProducts[] = {
    {".vpdpbusd.", 8, Factor::Unsigned, Factor::Signed},
    {".vpdpwssd.", 16, Factor::Signed, Factor::Signed},
    {".pmaddw.d.", 16, Factor::Signed, Factor::Signed},
    {".pmadd.wd", 16, Factor::Signed, Factor::Signed},
    {".pmaddubs.w.", 8, Factor::Unsigned, Factor::Signed},
    {".pmadd.ub.sw", 8, Factor::Unsigned, Factor::Signed},
    {".neon.smmla.", 8, Factor::Signed, Factor::Signed, true},
    {".neon.bfmmla", 16, Factor::BFloat, Factor::BFloat, true},
    {".dpbf16ps.", 16, Factor::BFloat, Factor::BFloat},
    {".neon.sdot.", 8, Factor::Signed, Factor::Signed}};

static Value *spellOut(CallInst *call, const DotProduct &dot) {
  IRBuilder<> builder(call);
  auto *type = cast<FixedVectorType>(call->getType());
  unsigned lanes = type->getNumElements(),
           laneBits = type->getScalarSizeInBits();
  unsigned perLane = laneBits / dot.bits,
           steps = dot.takesMatrices ? 2 * perLane : perLane;
  auto widen = [&](unsigned fromLast, Factor factor, unsigned step) {
    Value *all = builder.CreateBitCast(
        call->getArgOperand(call->arg_size() - 1 - fromLast),
        FixedVectorType::get(builder.getIntNTy(dot.bits), lanes * perLane));
    SmallVector<int> picks;
    for (unsigned lane : seq(lanes)) {
      unsigned row = fromLast == 1 ? lane / 2 : lane % 2;
      picks.push_back(
          static_cast<int>((dot.takesMatrices ? row : lane) * steps + step));
    }
    Value *wide = builder.CreateIntCast(builder.CreateShuffleVector(all, picks),
                                        VectorType::getInteger(type),
                                        factor == Factor::Signed);
    return factor == Factor::BFloat
               ? builder.CreateBitCast(builder.CreateShl(wide, 16), type)
               : wide;
  };
  Value *sum = call->arg_size() == 3 ? call->getArgOperand(0)
                                     : Constant::getNullValue(type);
  // vdpbf16ps adds the upper pair first.
  for (unsigned step : reverse(seq(steps))) {
    Value *a = widen(1, dot.first, step), *b = widen(0, dot.second, step);
    if (dot.first == Factor::BFloat)
      sum = builder.CreateFAdd(sum, builder.CreateFMul(a, b));
    else if (laneBits == 16)
      sum = builder.CreateBinaryIntrinsic(Intrinsic::sadd_sat, sum,
                                          builder.CreateMul(a, b));
    else
      sum = builder.CreateAdd(sum, builder.CreateMul(a, b));
  }
  return sum;
}

/// Cortex-M's sxtb16 and smlad, on the halves of a word.
static Value *spellOutPairs(CallInst *call) {
  IRBuilder<> builder(call);
  auto halves = [&](unsigned operand) {
    return builder.CreateBitCast(call->getArgOperand(operand),
                                 FixedVectorType::get(builder.getInt16Ty(), 2));
  };
  if (call->arg_size() == 1)
    return builder.CreateBitCast(
        builder.CreateAShr(builder.CreateShl(halves(0), 8), 8),
        call->getType());
  Type *words = FixedVectorType::get(call->getType(), 2);
  Value *first = builder.CreateSExt(halves(0), words);
  return builder.CreateAdd(call->getArgOperand(2),
                           builder.CreateAddReduce(builder.CreateMul(
                               first, builder.CreateSExt(halves(1), words))));
}

/// pshufb and tbl, for indices below 16: each 16 bytes have their own table.
/// To extract by a variable index would take a slot of the stack for each lane.
static Value *spellOutLookUp(CallInst *call) {
  IRBuilder<> builder(call);
  auto *type = cast<FixedVectorType>(call->getType());
  Value *result = Constant::getNullValue(type);
  for (int index : seq(16)) {
    SmallVector<int> picks;
    for (int lane : seq(static_cast<int>(type->getNumElements())))
      picks.push_back(lane / 16 * 16 + index);
    result = builder.CreateSelect(
        builder.CreateICmpEQ(call->getArgOperand(1),
                             ConstantInt::get(type, index)),
        builder.CreateShuffleVector(call->getArgOperand(0), picks), result);
  }
  return result;
}

/// vcvtneps2bf16, which takes subnormals for zero and keeps NaN quiet.
static Value *spellOut(FPTruncInst *narrowing) {
  IRBuilder<> builder(narrowing);
  Value *real = narrowing->getOperand(0);
  Type *words = real->getType()->getWithNewType(builder.getInt32Ty());
  auto word = [&](uint32_t bits) { return ConstantInt::get(words, bits); };
  Value *bits = builder.CreateBitCast(real, words);
  Value *isOdd = builder.CreateAnd(builder.CreateLShr(bits, 16), 1);
  Value *rounded =
      builder.CreateAdd(builder.CreateAdd(bits, word(0x7fff)), isOdd);
  rounded = builder.CreateSelect(
      builder.CreateIsNull(builder.CreateAnd(bits, 0x7f800000)),
      builder.CreateAnd(bits, 0x80000000), rounded);
  rounded = builder.CreateSelect(builder.CreateFCmpUNO(real, real),
                                 builder.CreateOr(bits, 0x400000), rounded);
  return builder.CreateBitCast(
      builder.CreateTrunc(builder.CreateLShr(rounded, 16),
                          words->getWithNewBitWidth(16)),
      narrowing->getType());
}

/// Unoptimized, the host moves a bf16 as an f32, and narrows that by a library
/// call. Every bf16 left is between two casts, so its bits can go round it.
static void bypassBFloats(Function &function) {
  for (Instruction &step : make_early_inc_range(instructions(function))) {
    auto *cast = dyn_cast<BitCastInst>(&step);
    if (!cast || !cast->getDestTy()->getScalarType()->isBFloatTy())
      continue;
    for (Use &use : make_early_inc_range(cast->uses()))
      if (isa<BitCastInst>(use.getUser()))
        use.set(cast->getOperand(0));
    if (cast->use_empty())
      cast->eraseFromParent();
  }
}

static void makePortable(Module &module) {
  // No user runs these instructions, so the quickest choice of them will do.
  for (Function &function : module.getFunctionDefs()) {
    function.addFnAttr(Attribute::OptimizeNone);
    function.addFnAttr(Attribute::NoInline);
  }
  for (Function &function : module)
    for (Instruction &step : make_early_inc_range(instructions(function)))
      if (auto *narrowing = dyn_cast<FPTruncInst>(&step);
          narrowing && step.getType()->getScalarType()->isBFloatTy()) {
        step.replaceAllUsesWith(spellOut(narrowing));
        step.eraseFromParent();
      } else if (auto *call = dyn_cast<IntrinsicInst>(&step);
                 call && call->getCalledFunction()->getName().starts_with(
                             "llvm.arm.")) {
        step.replaceAllUsesWith(spellOutPairs(call));
        step.eraseFromParent();
      } else if (call &&
                 (call->getCalledFunction()->getName().contains(".pshuf.b") ||
                  call->getCalledFunction()->getName().contains(".tbl1."))) {
        step.replaceAllUsesWith(spellOutLookUp(call));
        step.eraseFromParent();
      }
  for (Function &function : module)
    for (const DotProduct &dot : kDotProducts)
      if (function.isIntrinsic() && function.getName().contains(dot.name))
        for (User *user : make_early_inc_range(function.users())) {
          auto *call = cast<CallInst>(user);
          call->replaceAllUsesWith(spellOut(call, dot));
          call->eraseFromParent();
        }
  for (Function &function : module)
    bypassBFloats(function);
}

static StringRef tripleOf(StringRef cpu) {
  if (cpu.starts_with("cortex-m"))
    return "thumb-none-eabi";
  return cpu.starts_with("cortex") || cpu.starts_with("neoverse")
             ? "aarch64-linux-gnu"
             : "x86_64-linux-gnu";
}

bool differential::needsEmulation(StringRef cpu) {
  if (cpu.empty())
    return false;
  if (Triple(tripleOf(cpu)).getArch() !=
      Triple(sys::getProcessTriple()).getArch())
    return true;
  ExitOnError orExit;
  auto machine =
      orExit(createTargetMachine(orExit(mlir::ref::Target::get("", cpu))));
  return errorToBool(checkHostRuns(*machine));
}

Expected<Executable> differential::emulate(Program &program,
                                           const CompileOptions &options) {
  return compileInProcess(program.getImpl(), options,
                          {tripleOf(options.cpu), makePortable});
}

Error differential::compileForCpu(Program program,
                                  const CompileOptions &options) {
  ObjectOptions object;
  object.compile = options;
  object.triple = tripleOf(options.cpu);
  raw_null_ostream discarded;
  return emitCode(std::move(program), object, discarded).takeError();
}
