#include "Codegen/Kernels/Tile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

void ref::keepAlive(OpsBuilder &b, Value vector) {
  LLVM::CallIntrinsicOp::create(b, b.getStringAttr("llvm.fake.use"), vector);
}

Value ref::addLanes(OpsBuilder &b, Value x, Value y) {
  if (getElementTypeOrSelf(x).isFloat())
    return arith::AddFOp::create(b, x, y);
  return arith::AddIOp::create(b, x, y);
}

static Value call(ref::OpsBuilder &b, StringRef intrinsic, Type type,
                  ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(b, type, b.getStringAttr(intrinsic),
                                       operands)
      .getResult(0);
}

/// Each operand is a word of four bytes. One instruction widens its even bytes,
/// or its odd ones, and one multiplies two such pairs.
static Value multiplyAddPairs(ref::OpsBuilder &b, Value sums, Value lhs,
                              Value rhs) {
  Type i32 = b.getI32Type();
  auto pairOf = [&](Value bytes, int64_t rotation) {
    Value word =
        vector::ExtractOp::create(b, ref::reinterpret(b, bytes, i32), 0);
    return call(b, "llvm.arm.sxtb16", i32,
                call(b, "llvm.fshr", i32,
                     {word, word, ref::integerConstant(b, i32, rotation)}));
  };
  Value sum = vector::ExtractOp::create(b, sums, 0);
  for (int64_t rotation : {0, 8})
    sum = call(b, "llvm.arm.smlad", i32,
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
  if (info.steps == 1)
    return arith::AddIOp::create(b, sums, arith::MulIOp::create(b, lhs, rhs));
  StringRef name = info.intrinsics[llvm::Log2_64(bits / 128)];
  if (Type halves = VectorType::get(bits / 16, b.getI16Type());
      info.saturates && sums.getType() != halves) {
    Value pairs = call(b, name, halves, {lhs, rhs});
    return multiplyAdd(b, Dot::Pmaddwd, sums, pairs,
                       integerConstant(b, halves, 1));
  }
  // Arm's take a lane of their second operand, or run their result along it.
  if (dot == Dot::Sdot || info.rows > 1)
    std::swap(lhs, rhs);
  if (!info.addsSeparately)
    return call(b, name, sums.getType(), {sums, lhs, rhs});
  return arith::AddIOp::create(b, sums,
                               call(b, name, sums.getType(), {lhs, rhs}));
}

void ref::multiplyAll(
    const ProductKernel &kernel, int64_t rows, MutableArrayRef<Value> sums,
    function_ref<Value(int64_t, int64_t)> loadLhs,
    function_ref<void(int64_t, MutableArrayRef<Value>)> loadRhs, bool swaps) {
  OpsBuilder &b = kernel.b;
  const Product &product = kernel.product;
  Dot dot = *kernel.schedule.dot;
  auto count = static_cast<int64_t>(sums.size());
  int64_t vectors = count / rows;
  Values left(rows), right(vectors);
  bool isDepthwise = product.isDepthwise();
  auto update = [&](int64_t row, int64_t vector) {
    if (!right[vector])
      loadRhs(vector, right);
    if (!left[row] || isDepthwise)
      left[row] = loadLhs(row, vector);
    Value &sum = sums[row * vectors + vector];
    sum = swaps ? multiplyAdd(b, dot, sum, right[vector], left[row])
                : multiplyAdd(b, dot, sum, left[row], right[vector]);
    // Or LLVM would regroup integer sums, or move a float sum into the
    // register of an operand that dies here. Both make it spill. But a
    // depthwise tile's steps must share their loads.
    if (infoOf(dot).addsSeparately && !isDepthwise)
      keepAlive(b, sum);
    // This also keeps it from loading all rows ahead, and spilling the sums.
    // NEON multiplies by one lane, and would have to broadcast for this.
    if (!infoOf(dot).addsSeparately && vector + 1 == vectors && !isDepthwise &&
        *kernel.schedule.lanes * bytesOf(product.laneType()) > 16)
      keepAlive(b, left[row]);
    if (dot == Dot::Fma && row + 1 == rows &&
        (row > 0 || product.rhs.elementType() != product.laneType()))
      keepAlive(b, right[vector]);
  };
  // The shorter side stays in registers while the other streams past it.
  for (int64_t i : llvm::seq(count)) {
    if (rows >= vectors && kernel.schedule.stepsPerLoad <= 1)
      update(i / vectors, i % vectors);
    else
      update(i % rows, i / rows);
  }
}

Value ref::lookUp(OpsBuilder &b, Dot dot, Value bytes,
                  ArrayRef<int8_t> levels) {
  constexpr StringLiteral kX86[] = {"llvm.x86.ssse3.pshuf.b.128",
                                    "llvm.x86.avx2.pshuf.b",
                                    "llvm.x86.avx512.pshuf.b.512"};
  // Each 16 bytes have a table of their own.
  int64_t copies = widthOf(bytes) / 16;
  SmallVector<int8_t> all;
  for (int64_t left = copies; left > 0; --left)
    llvm::append_range(all, levels);
  auto type = cast<VectorType>(bytes.getType());
  Value table = arith::ConstantOp::create(
      b, DenseElementsAttr::get(type, ArrayRef<int8_t>(all)));
  bool isX86 = infoOf(dot).intrinsics[0].starts_with("llvm.x86");
  return call(b,
              isX86 ? StringRef(kX86[llvm::Log2_64(copies)])
                    : "llvm.aarch64.neon.tbl1",
              type, {table, bytes});
}
