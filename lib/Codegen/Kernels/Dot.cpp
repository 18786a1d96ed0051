#include "Codegen/Kernels/Tile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

void ref::keepAlive(OpsBuilder &b, Value vector) {
  LLVM::CallIntrinsicOp::create(b, b.getStringAttr("llvm.fake.use"), vector);
}

/// Each operand is a word of four bytes. One instruction widens its even bytes,
/// or its odd ones, and one multiplies two such pairs.
static Value multiplyAddPairs(ref::OpsBuilder &b, Value sums, Value lhs,
                              Value rhs) {
  Type i32 = b.getI32Type();
  auto call = [&](StringRef name, ValueRange operands) {
    return LLVM::CallIntrinsicOp::create(b, i32, b.getStringAttr(name),
                                         operands)
        .getResult(0);
  };
  auto pairOf = [&](Value bytes, int64_t rotation) {
    Value word =
        vector::ExtractOp::create(b, ref::reinterpret(b, bytes, i32), 0);
    return call("llvm.arm.sxtb16",
                call("llvm.fshr",
                     {word, word, ref::integerConstant(b, i32, rotation)}));
  };
  Value sum = vector::ExtractOp::create(b, sums, 0);
  for (int64_t rotation : {0, 8})
    sum = call("llvm.arm.smlad",
               {pairOf(lhs, rotation), pairOf(rhs, rotation), sum});
  return ref::splat(b, sum, 1);
}

Value ref::multiplyAdd(OpsBuilder &b, Dot dot, Value sums, Value lhs,
                       Value rhs) {
  if (dot == Dot::Fma)
    return vector::FMAOp::create(b, lhs, rhs, sums);
  if (dot == Dot::Smlad)
    return multiplyAddPairs(b, sums, lhs, rhs);
  const DotInfo &info = infoOf(dot);
  int64_t bits =
      widthOf(sums) * getElementTypeOrSelf(sums).getIntOrFloatBitWidth();
  auto call = [&](Type type, ValueRange operands) {
    StringRef name = info.intrinsics[llvm::Log2_64(bits / 128)];
    return LLVM::CallIntrinsicOp::create(b, type, b.getStringAttr(name),
                                         operands)
        .getResult(0);
  };
  if (Type halves = VectorType::get(bits / 16, b.getI16Type());
      info.saturates && sums.getType() != halves)
    return addPairs(b, sums, call(halves, {lhs, rhs}));
  // Arm's take a lane of their second operand, or run their result along it.
  if (dot == Dot::Sdot || info.rows > 1)
    std::swap(lhs, rhs);
  if (!info.addsSeparately)
    return call(sums.getType(), {sums, lhs, rhs});
  return arith::AddIOp::create(b, sums,
                               info.steps == 1
                                   ? arith::MulIOp::create(b, lhs, rhs)
                                   : call(sums.getType(), {lhs, rhs}));
}

Value ref::addPairs(OpsBuilder &b, Value sums, Value pairs) {
  return multiplyAdd(b, Dot::Pmaddwd, sums, pairs,
                     integerConstant(b, pairs.getType(), 1));
}
