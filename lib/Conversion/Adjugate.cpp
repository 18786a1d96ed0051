// Row operations of determinant 1 turn [A | I] into [U | E], with U upper
// triangular. Then adj(A) = adj(U) E, and back substitution gives that without
// a division if it multiplies by each pivot where it would have divided. So a
// singular matrix needs no case of its own. All of it is in f64.

#include "Conversion/Adjugate.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ref;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace {

/// Works on tensors of [batch..., n, 2n].
class AdjugateBuilder {
public:
  AdjugateBuilder(OpsBuilder &b, Value matrices, int64_t rowAxis)
      : b(b), f64(b.getF64Type()), matrices(matrices), rowAxis(rowAxis),
        inputShape(tensor::getMixedSizes(b, b.getLoc(), matrices)),
        batch(inputShape) {
    // Either axis may be the static one.
    size = inputShape[rowAxis + (isa<Value>(inputShape[rowAxis]) ? 1 : 0)];
    inputShape[rowAxis] = inputShape[rowAxis + 1] = size;
    batch.erase(batch.begin() + rowAxis, batch.begin() + rowAxis + 2);
    n = getValueOrCreateConstantIndexOp(b, b.getLoc(), size);
    width = getAsOpFoldResult(b.createOrFold<arith::AddIOp>(n, n));
    if (isa<Value>(size))
      width = getValueOrCreateConstantIndexOp(b, b.getLoc(), width);
  }

  Value build() {
    Value work = forEachColumn(augment(), [&](Value before, Value column) {
      return eliminate(before, column);
    });
    work = forEachColumn(work, [&](Value before, Value step) {
      Value last = arith::SubIOp::create(b, n, index(1));
      return substitute(before, arith::SubIOp::create(b, last, step));
    });
    return extractResult(work);
  }

private:
  Value index(int64_t value) {
    return arith::ConstantIndexOp::create(b, value);
  }
  Value real(double value) { return floatConstant(b, f64, value); }
  Value loopIndex(size_t loop) { return linalg::IndexOp::create(b, loop); }
  Value compare(CmpIPredicate predicate, Value x, Value y) {
    return arith::CmpIOp::create(b, predicate, x, y);
  }
  Value select(Value condition, Value x, Value y) {
    return arith::SelectOp::create(b, condition, x, y);
  }
  Value times(Value x, Value y) { return arith::MulFOp::create(b, x, y); }

  SmallVector<Value> batchIndices() {
    return llvm::map_to_vector(llvm::seq(batch.size()),
                               [&](size_t loop) { return loopIndex(loop); });
  }

  Value at(Value work, Value row, Value column) {
    SmallVector<Value> indices = batchIndices();
    indices.append({row, column});
    return tensor::ExtractOp::create(b, work, indices);
  }

  Value generate(function_ref<Value(Value row, Value column)> element) {
    SmallVector<OpFoldResult> shape(batch);
    shape.append({size, width});
    return mapElements(b, shape, f64, {}, [&](ValueRange) {
      Value row = loopIndex(batch.size());
      return element(row, loopIndex(batch.size() + 1));
    });
  }

  Value forEachColumn(Value work, function_ref<Value(Value, Value)> step) {
    Value zero = index(0), one = index(1);
    return scf::ForOp::create(
               b, zero, n, one, work,
               [&](OpBuilder &, Location, Value column, ValueRange carried) {
                 scf::YieldOp::create(b, step(carried[0], column));
               })
        .getResult(0);
  }

  Value augment() {
    return generate([&](Value row, Value column) {
      Value isLeft = compare(CmpIPredicate::ult, column, n);
      SmallVector<Value> indices = batchIndices();
      indices.insert(indices.begin() + rowAxis,
                     {row, select(isLeft, column, row)});
      Value left = convertElements(
          b, tensor::ExtractOp::create(b, matrices, indices), f64);
      Value onDiagonal =
          compare(CmpIPredicate::eq, column, arith::AddIOp::create(b, row, n));
      return select(isLeft, left,
                    convertElements(b, onDiagonal, f64, /*isSigned=*/false));
    });
  }

  /// For each matrix, the row at or below the diagonal with the largest entry.
  Value choosePivots(Value work, Value column) {
    unsigned loops = batch.size() + 1;
    SmallVector<OpFoldResult> rowsShape(batch);
    rowsShape.push_back(size);
    Value entries = mapElements(b, rowsShape, f64, {}, [&](ValueRange) {
      return math::AbsFOp::create(b, at(work, loopIndex(loops - 1), column));
    });
    AffineMap all = b.getMultiDimIdentityMap(loops);
    AffineMap perMatrix = all.dropResult(loops - 1);
    SmallVector<utils::IteratorType> iterators(batch.size(),
                                               utils::IteratorType::parallel);
    iterators.push_back(utils::IteratorType::reduction);
    SmallVector<Value> best{filled(b, batch, column),
                            filled(b, batch, real(0))};
    return linalg::GenericOp::create(
               b, ValueRange(best).getTypes(), entries, best,
               ArrayRef{all, perMatrix, perMatrix}, iterators,
               [&](OpBuilder &, Location, ValueRange in) {
                 Value row = loopIndex(loops - 1);
                 Value isLarger =
                     arith::CmpFOp::create(b, CmpFPredicate::OGT, in[0], in[2]);
                 Value wins = arith::AndIOp::create(
                     b, isLarger, compare(CmpIPredicate::uge, row, column));
                 linalg::YieldOp::create(
                     b, ValueRange{select(wins, row, in[1]),
                                   select(wins, in[0], in[2])});
               })
        .getResult(0);
  }

  /// Moves the pivot row up and clears the column below it.
  Value eliminate(Value work, Value pivotColumn) {
    Value pivotRows = choosePivots(work, pivotColumn);
    return generate([&](Value row, Value column) {
      Value pivotRow = tensor::ExtractOp::create(b, pivotRows, batchIndices());
      Value isDisplaced = compare(CmpIPredicate::eq, row, pivotRow);
      Value source = select(isDisplaced, pivotColumn, row);
      Value pivot = at(work, pivotRow, pivotColumn);
      Value pivotEntry = at(work, pivotRow, column);
      Value own = at(work, source, column);
      // Under a zero pivot there are only zeros, so any divisor will do.
      Value isZero =
          arith::CmpFOp::create(b, CmpFPredicate::OEQ, pivot, real(0));
      Value divisor = select(isZero, real(1), pivot);
      Value factor =
          arith::DivFOp::create(b, at(work, source, pivotColumn), divisor);
      Value below = arith::SubFOp::create(b, own, times(factor, pivotEntry));
      // Negating one of two swapped rows keeps the determinant.
      below = select(isDisplaced, arith::NegFOp::create(b, below), below);
      Value isPivot = compare(CmpIPredicate::eq, row, pivotColumn);
      Value notAbove = select(isPivot, pivotEntry, below);
      return select(compare(CmpIPredicate::ult, row, pivotColumn), own,
                    notAbove);
    });
  }

  /// One step of back substitution on the right half; U stays.
  Value substitute(Value work, Value pivotColumn) {
    return generate([&](Value row, Value column) {
      Value own = at(work, row, column);
      Value scaled = times(at(work, pivotColumn, pivotColumn), own);
      Value weight = at(work, row, pivotColumn);
      Value above = arith::SubFOp::create(
          b, scaled, times(weight, at(work, pivotColumn, column)));
      Value other =
          select(compare(CmpIPredicate::ult, row, pivotColumn), above, scaled);
      Value right =
          select(compare(CmpIPredicate::eq, row, pivotColumn), own, other);
      return select(compare(CmpIPredicate::ult, column, n), own, right);
    });
  }

  Value extractResult(Value work) {
    Value offset = select(compare(CmpIPredicate::eq, n, index(1)), index(0), n);
    Type type = getElementTypeOrSelf(matrices).isF64() ? f64 : b.getF32Type();
    return mapElements(b, inputShape, type, {}, [&](ValueRange) {
      SmallVector<Value> indices =
          llvm::map_to_vector(llvm::seq(inputShape.size()),
                              [&](size_t loop) { return loopIndex(loop); });
      std::rotate(indices.begin() + rowAxis, indices.begin() + rowAxis + 2,
                  indices.end());
      indices.back() = arith::AddIOp::create(b, indices.back(), offset);
      return convertElements(b, tensor::ExtractOp::create(b, work, indices),
                             type);
    });
  }

  OpsBuilder &b;
  Type f64;
  Value matrices;
  int64_t rowAxis;
  SmallVector<OpFoldResult> inputShape, batch;
  OpFoldResult size, width;
  Value n;
};

} // namespace

Value ref::buildAdjugate(OpsBuilder &b, Value matrices, int64_t rowAxis) {
  return AdjugateBuilder(b, matrices, rowAxis).build();
}
