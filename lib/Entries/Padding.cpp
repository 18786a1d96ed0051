// An input's first axis is taken for the batch and its second for the length,
// where they are `?`. In a result, each later `?` is the length. A call in
// which they are not fails.

#include "Entries/Padding.h"

#include "Entries/Selection.h"
#include "Entries/Summary.h"
#include "Support/Index.h"
#include "Target/Interface.h"
#include "Tensor/Text.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::ref;
using refops::printable;

using Sizes = SmallVector<OpFoldResult>;

/// Whether it holds plain numbers, and its first axis can be that of one row.
static bool hasRows(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.getRank() > 0 &&
         (tensor.isDynamicDim(0) || tensor.getDimSize(0) == 1) &&
         tensor.getElementType().isSignlessIntOrFloat();
}

/// For each row, one more than the position of its last non-zero.
static Value lengthsOf(OpsBuilder &b, Value mask, OpFoldResult rows) {
  Value none = integerConstant(b, b.getI64Type(), 0);
  return buildGeneric(
      b, whole(mask), along(filled(b, rows, none), 2, 0), [&](ValueRange in) {
        Value zero =
            arith::ConstantOp::create(b, b.getZeroAttr(in[0].getType()));
        Value isReal = in[0].getType().isFloat()
                           ? Value(arith::CmpFOp::create(
                                 b, arith::CmpFPredicate::UNE, in[0], zero))
                           : arith::CmpIOp::create(b, arith::CmpIPredicate::ne,
                                                   in[0], zero);
        Index end = Index(b, linalg::IndexOp::create(b, 1).getResult()) + 1;
        return arith::MaxSIOp::create(
            b, in[1],
            arith::SelectOp::create(
                b, isReal, convertElements(b, end.build(b), none.getType()),
                none));
      });
}

namespace {

class RowLoop {
public:
  RowLoop(func::FuncOp entry, func::FuncOp inner,
          const refops::Signature &signature, size_t mask)
      : entry(entry), inner(inner), signature(signature),
        b(OpsBuilder::atBlockEnd(entry.getLoc(), entry.addEntryBlock())),
        mask(entry.getArgument(mask)), padded(sizesOf(this->mask)) {}

  void build() {
    Value lengths = lengthsOf(b, mask, padded[0]);
    Values zeros = llvm::map_to_vector(entry.getResultTypes(), [&](Type type) {
      return filled(b, shapeOf(type, padded[0], padded[1]),
                    arith::ConstantOp::create(
                        b, b.getZeroAttr(getElementTypeOrSelf(type))));
    });
    Values all = forEach(
        b, {0, Index(b, padded[0])}, 1, zeros,
        [&](const Index &row, const Values &before) {
          Value length = tensor::ExtractOp::create(b, lengths, row.build(b));
          return addRow(row.build(b),
                        convertElements(b, length, b.getIndexType()), before);
        });
    for (auto [result, type] : llvm::zip_equal(all, entry.getResultTypes()))
      result = b.createOrFold<tensor::CastOp>(type, result);
    func::ReturnOp::create(b, all);
  }

private:
  Sizes sizesOf(Value tensor) {
    return tensor::getMixedSizes(b, b.getLoc(), tensor);
  }
  Sizes repeated(size_t count, int64_t number) {
    return Sizes(count, b.getIndexAttr(number));
  }

  /// Of a result.
  Sizes shapeOf(Type type, OpFoldResult rows, OpFoldResult length) {
    Sizes shape{rows};
    for (int64_t size : cast<ShapedType>(type).getShape().drop_front())
      shape.push_back(ShapedType::isStatic(size) ? b.getIndexAttr(size)
                                                 : length);
    return shape;
  }

  void requireEqual(OpFoldResult size, OpFoldResult wanted, StringRef name,
                    size_t axis) {
    cf::AssertOp::create(b,
                         arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                                               Index(b, size).build(b),
                                               Index(b, wanted).build(b)),
                         ("to skip padding, axis " + Twine(axis) + " of '" +
                          printable(name) + "' must be the mask's " +
                          (axis == 0 ? "batch" : "length"))
                             .str());
  }

  Value rowOf(Value input, StringRef name, const Sizes &start,
              const Sizes &size) {
    auto type = dyn_cast<RankedTensorType>(input.getType());
    if (!type || type.hasStaticShape())
      return input;
    Sizes sizes = sizesOf(input), offsets = repeated(sizes.size(), 0);
    for (size_t axis : llvm::seq(std::min(sizes.size(), size.size()))) {
      if (!type.isDynamicDim(axis))
        continue;
      requireEqual(sizes[axis], padded[axis], name, axis);
      offsets[axis] = start[axis];
      sizes[axis] = size[axis];
    }
    return b.createOrFold<tensor::CastOp>(
        type,
        extractSlice(b, input, offsets, sizes, repeated(sizes.size(), 1)));
  }

  Values addRow(Value row, Value length, Values results) {
    // Few models take no positions at all.
    OpFoldResult one = b.getIndexAttr(1),
                 taken = min(max(Index(b, length), 1), Index(b, padded[1]))
                             .build(b);
    Values inputs(entry.getArguments());
    for (auto [input, info] : llvm::zip(inputs, signature.inputs))
      input = rowOf(input, info.name, {row, b.getIndexAttr(0)}, {one, taken});
    auto call = func::CallOp::create(b, inner, inputs);
    for (auto [all, own, info] :
         llvm::zip_equal(results, call.getResults(), signature.results)) {
      for (auto [axis, size, wanted] :
           llvm::enumerate(sizesOf(own), shapeOf(own.getType(), one, taken)))
        if (isa<Value>(size))
          requireEqual(size, wanted, info.name, axis);
      Sizes sizes = shapeOf(own.getType(), one, length),
            offsets = repeated(sizes.size(), 0),
            steps = repeated(sizes.size(), 1);
      // Upstream allows no slice of nothing.
      if (llvm::any_of(sizes, isZeroInteger))
        continue;
      Value real = extractSlice(b, own, offsets, sizes, steps);
      offsets[0] = row;
      all = tensor::InsertSliceOp::create(b, real, all, offsets, sizes, steps);
    }
    return results;
  }

  func::FuncOp entry, inner;
  const refops::Signature &signature;
  OpsBuilder b;
  Value mask;
  /// The batch and the length.
  Sizes padded;
};

} // namespace

llvm::Error refops::skipPadding(func::FuncOp entry, StringRef mask) {
  Signature signature;
  size_t position = 0;
  if (llvm::Error error = signatureOf(entry).moveInto(signature))
    return error;
  if (llvm::Error error = signature.findInput(mask).moveInto(position))
    return error;
  auto refuse = [](const Twine &reason) {
    return llvm::createStringError("to skip padding, " + reason);
  };
  auto type = dyn_cast<RankedTensorType>(entry.getArgumentTypes()[position]);
  if (!type || !hasRows(type) || type.getRank() != 2 || !type.isDynamicDim(1))
    return refuse("'" + printable(mask) +
                  "' must be ?x? or 1x?, of floats or signed integers, not " +
                  toString(signature.inputs[position]));
  if (!signature.variables.empty())
    return refuse("a model may have no variables");
  for (auto [result, info] :
       llvm::zip(entry.getResultTypes(), signature.results))
    if (!hasRows(result) ||
        (type.isDynamicDim(0) && !cast<ShapedType>(result).isDynamicDim(0)))
      return refuse(
          "'" + printable(info.name) +
          "' must have the batch first, and floats or signed integers; it is " +
          toString(info));

  entry.getContext()
      ->loadDialect<cf::ControlFlowDialect, linalg::LinalgDialect,
                    scf::SCFDialect>();
  func::FuncOp outer = detachFromCallers(entry);
  outer.eraseBody();
  RowLoop(outer, entry, signature, position).build();
  return llvm::Error::success();
}
