// An integer dot multiplies the lhs's bytes x by codes w that are unsigned.
// With z for all that lies between those and their levels, a block gives
//
//   (scale * sum(subScale * (x w - z x)) - minimum * sum(subMinimum * x))
//
// times the lhs's scale, where the sums of x alone come with the lhs. A float
// dot cannot take z off afterwards, as an infinity would become a NaN.

#include "Codegen/Kernels/BlockSums.h"

#include "Codegen/Kernels/RowReader.h"
#include "Codegen/Kernels/StripReader.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ref;

namespace {

class BlockSums {
public:
  BlockSums(const ProductKernel &kernel, const Rows &rows, const Panel &panel)
      : kernel(kernel), product(kernel.product), rows(rows), b(kernel.b),
        dot(*kernel.schedule.dot), info(infoOf(dot)),
        lanes(*kernel.schedule.lanes), rhs(kernel, panel), format(rhs.format),
        lhs(kernel, rows, rhs.steps) {}

  Values emit() {
    return rhs.forEachBlock(
        zeroSums(b.getF32Type(), lanes),
        [&](const Index &block, Values totals) {
          Values sums = rhs.forEachTurn(
              zeroSums(product.laneType(), lanes),
              [&](Values sofar) { return addTurn(std::move(sofar)); });
          return addBlock(block, std::move(totals), sums);
        });
  }

private:
  Values zeroSums(Type type, int64_t width) {
    return Values(lhs.operands * rhs.vectors, zeros(b, type, width));
  }

  Value real(Value any) { return convertElements(b, any, b.getF32Type()); }

  void addGroups(int64_t first, int64_t size, int64_t part,
                 MutableArrayRef<Value> sums) {
    for (int64_t step = first; step < first + size; step += rhs.steps) {
      Index from = rhs.depthOf(step);
      multiplyAll(
          kernel, lhs.operands, sums,
          [&](int64_t row, int64_t) {
            return lhs.load(row, from, {rhs.steps});
          },
          [&](int64_t vector, MutableArrayRef<Value> operands) {
            operands[vector] = dot == Dot::Fma
                                   ? rhs.loadFloats(vector, step)
                                   : rhs.loadBytes(vector, step, part);
          },
          /*swaps=*/info.numbers == DotInfo::UnsignedBySigned);
    }
  }

  /// How much of K is summed before a sub-scale applies, or 16 bits are full.
  int64_t stretchSize() const {
    int64_t size = std::min(rhs.turnSize, format.finestSize());
    int64_t bits =
        rhs.parts > 1 ? kBitsOfPart : std::max(format.bits, kBitsOfPart);
    return info.saturates ? std::gcd(size, rhs.steps << (7 - bits)) : size;
  }

  void addStretch(int64_t first, int64_t part, MutableArrayRef<Value> sums) {
    int64_t halves = info.saturates ? 2 : 1;
    Type type = b.getIntegerType(32 / halves);
    Values some = zeroSums(type, lanes * halves);
    addGroups(first, stretchSize(), part, some);
    Value shift = integerConstant(b, some[0].getType(), part * kBitsOfPart);
    for (int64_t vector : llvm::seq(rhs.vectors)) {
      Value factor =
          format.subs
              ? convertElements(
                    b, rhs.loadSub(vector, rhs.subOf(first), halves), type)
              : integerConstant(b, shift.getType(), 1);
      factor = b.createOrFold<arith::ShLIOp>(factor, shift);
      for (size_t i = vector; i < sums.size(); i += rhs.vectors) {
        sums[i] = multiplyAdd(b, info.saturates ? Dot::Pmaddwd : Dot::Mla,
                              sums[i], some[i], factor);
        keepAlive(b, sums[i]);
      }
    }
  }

  Values addTurn(Values sums) {
    if (!kernel.scratch)
      rhs.prefetch();
    if (dot == Dot::Fma || (!info.saturates && !format.subs))
      addGroups(0, rhs.turnSize, 0, sums);
    else
      for (int64_t first = 0; first < rhs.turnSize; first += stretchSize())
        for (int64_t part : llvm::seq(rhs.parts))
          addStretch(first, part, sums);
    return sums;
  }

  /// A scale or a sum of the lhs, for the rows of one operand.
  Value ofRows(OpOperand *use, int64_t operand, const Index &position) {
    const Operand &source = *kernel.operand(use);
    Values each = llvm::map_to_vector(llvm::seq(info.rows), [&](int64_t row) {
      size_t own = std::min<size_t>(operand * info.rows + row,
                                    rows.positions.size() - 1);
      return splat(b,
                   source.buffer.load(source.at(rows.positions[own]) +
                                      position * source.buffer.strides.back()),
                   lanes / info.rows);
    });
    return info.rows == 1 ? each[0]
                          : vector::InterleaveOp::create(b, each[0], each[1]);
  }

  /// Adds the lhs's sum of each sub-block, times its factor.
  void addSumsOfLhs(const Index &block, MutableArrayRef<Value> sums,
                    function_ref<Value(int64_t sub)> factorOf) {
    for (int64_t sub : llvm::seq(rhs.subCount())) {
      Value factor = factorOf(sub);
      for (int64_t row : llvm::seq(lhs.operands))
        sums[row] = multiplyAdd(
            b, Dot::Fma, sums[row], factor,
            ofRows(product.lhs.sum, row, block * rhs.subCount() + sub));
    }
  }

  Values addBlock(const Index &block, Values totals, ArrayRef<Value> sums) {
    Type reals = totals[0].getType();
    for (int64_t vector : llvm::seq(rhs.vectors)) {
      Values own =
          llvm::map_to_vector(llvm::seq(lhs.operands), [&](int64_t row) {
            return real(sums[row * rhs.vectors + vector]);
          });
      if (dot != Dot::Fma && (rhs.offset() != 0 || format.zero))
        addSumsOfLhs(block, own, [&](int64_t sub) {
          Value factor =
              floatConstant(b, reals, static_cast<double>(-rhs.offset()));
          if (format.zero)
            factor = arith::SubFOp::create(b, factor,
                                           rhs.loadReal(vector, format.zero));
          if (format.subs)
            factor = arith::MulFOp::create(b, factor,
                                           real(rhs.loadSub(vector, sub)));
          return factor;
        });
      Value scale = rhs.areScaledAhead() ? floatConstant(b, reals, 1)
                                         : rhs.loadReal(vector, format.scale);
      if (product.lhs.scale)
        for (Value &sum : own)
          sum = b.createOrFold<arith::MulFOp>(sum, scale);
      if (dot != Dot::Fma && format.minimum)
        addSumsOfLhs(block, own,
                     [&](int64_t sub) { return rhs.loadMinimum(vector, sub); });
      for (int64_t row : llvm::seq(lhs.operands)) {
        Value &total = totals[row * rhs.vectors + vector];
        total = multiplyAdd(
            b, Dot::Fma, total, own[row],
            product.lhs.scale ? ofRows(product.lhs.scale, row, block) : scale);
      }
    }
    return totals;
  }

  const ProductKernel &kernel;
  const Product &product;
  const Rows &rows;
  OpsBuilder &b;
  Dot dot;
  const DotInfo &info;
  int64_t lanes;
  StripReader rhs;
  const BlockFormat &format;
  RowReader lhs;
};

} // namespace

Values ref::sumBlocks(const ProductKernel &kernel, const Rows &rows,
                      const Panel &panel) {
  return BlockSums(kernel, rows, panel).emit();
}
