// The multiply-add instructions. LLVM does not select the dot products from
// portable IR, so they are its intrinsics.

#include "Transforms/Kernels/Tile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

Type ref::operandTypeOf(Dot dot, Type laneType) {
  if (dot == Dot::Vdpbf16)
    return BFloat16Type::get(laneType.getContext());
  if (stepsOf(dot) == 1)
    return laneType;
  return IntegerType::get(laneType.getContext(), 32 / stepsOf(dot));
}

void ref::keepAlive(OpsBuilder &b, Value vector) {
  LLVM::CallIntrinsicOp::create(b, b.getStringAttr("llvm.fake.use"), vector);
}

Value ref::multiplyAdd(OpsBuilder &b, Dot dot, Value sums, Value lhs,
                       Value rhs) {
  int64_t bits = widthOf(sums) * 32;
  auto call = [&](const Twine &name, ValueRange operands) {
    return LLVM::CallIntrinsicOp::create(b, sums.getType(),
                                         b.getStringAttr(name), operands)
        .getResult(0);
  };
  switch (dot) {
  case Dot::Fma:
    return vector::FMAOp::create(b, lhs, rhs, sums);
  case Dot::Mla:
    return arith::AddIOp::create(b, sums, arith::MulIOp::create(b, lhs, rhs));
  case Dot::Pmaddwd:
    return arith::AddIOp::create(b, sums,
                                 call(bits == 512
                                          ? "llvm.x86.avx512.pmaddw.d.512"
                                      : bits == 256 ? "llvm.x86.avx2.pmadd.wd"
                                                    : "llvm.x86.sse2.pmadd.wd",
                                      {lhs, rhs}));
  case Dot::Vpdpwssd:
  case Dot::Vpdpbusd:
    return call("llvm.x86.avx512." + nameOf(dot) + "." + Twine(bits),
                {sums, lhs, rhs});
  case Dot::Vdpbf16:
    return call("llvm.x86.avx512bf16.dpbf16ps." + Twine(bits),
                {sums, lhs, rhs});
  case Dot::Sdot:
    return call("llvm.aarch64.neon.sdot", {sums, lhs, rhs});
  }
  llvm_unreachable("every dot is handled");
}
