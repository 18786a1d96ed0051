#include "Import/Builders/Broadcast.h"

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Shapes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ref::importer {

/// How the loops over `shape` read `x`. An axis of size 1 is left out of the
/// map. A `?` that may be 1 cannot be, so it is read with a stride of 0 or 1.
static Indexed stretch(GraphBuilder &b, Value x, ArrayRef<Size> shape) {
  Shape kept, sizes, strides;
  SmallVector<AffineExpr> indices;
  size_t missing = shape.size() - rankOf(x);
  for (auto [axis, size] : llvm::enumerate(b.shapeOf(x))) {
    Size wanted = shape[missing + axis];
    if (size != wanted && isOneInteger(size))
      continue;
    kept.push_back(size);
    sizes.push_back(wanted);
    strides.push_back(size == wanted ? b.size(1)
                                     : b.choose(Predicate::eq, size, b.size(1),
                                                b.size(0), b.size(1)));
    indices.push_back(b.getAffineDimExpr(missing + axis));
  }
  x = reshape(b, b.storageOf(x), kept);
  if (kept != sizes)
    x = sliceFromStart(b, x, sizes, strides);
  return {x, AffineMap::get(shape.size(), 0, indices, b.getContext())};
}

static Value mapKnown(GraphBuilder &b, ArrayRef<Value> operands,
                      RankedTensorType type, ArrayRef<Size> shape,
                      BodyFn body) {
  auto columns = llvm::map_to_vector(operands, [&](Value operand) {
    ArrayRef<int64_t> own = typeOf(operand).getShape();
    Integers strides(shape.size() - own.size(), 0);
    for (auto [size, stride] : llvm::zip(own, computeStrides(own)))
      strides.push_back(size == 1 ? 0 : stride);
    Values all = elementsOf(b, operand);
    return llvm::map_to_vector<2>(
        positionsOf(type.getShape(), strides),
        [&](int64_t position) { return all[position]; });
  });
  Values results;
  for (int64_t index : llvm::seq(type.getNumElements())) {
    auto row = llvm::map_to_vector(
        columns, [&](const Values &column) { return column[index]; });
    results.push_back(foldScalars(b, [&] { return body(row); }));
  }
  return fromElements(b, shape, type.getElementType(), results);
}

static Value mapOver(GraphBuilder &b, Shape shape, ArrayRef<Value> operands,
                     Type element, BodyFn body) {
  for (Value operand : operands)
    shape = b.broadcast(shape, b.shapeOf(operand));
  RankedTensorType type = tensorType(shape, element);
  if (isShort(type) && llvm::all_of(operands, isKnown))
    return mapKnown(b, operands, type, shape, body);

  // A constant of one element is used in the body as it is.
  Values scalars;
  SmallVector<Indexed> inputs;
  for (Value operand : operands) {
    scalars.emplace_back();
    if (dataOf(operand) && typeOf(operand).getNumElements() == 1)
      scalars.back() = elementsOf(b, operand)[0];
    else
      inputs.push_back(stretch(b, operand, shape));
  }
  Value result =
      mapElements(b, shape, storageType(element), inputs, [&](ValueRange in) {
        auto next = in.begin();
        for (Value &value : scalars)
          if (!value)
            value = *next++;
        return body(scalars);
      });
  return b.retype(b.shaped(result, shape), element);
}

Value mapBroadcast(GraphBuilder &b, ArrayRef<Value> operands, Type element,
                   BodyFn body) {
  return mapOver(b, {}, operands, element, body);
}

Value expand(GraphBuilder &b, Value x, ArrayRef<Size> shape) {
  for (Size size : shape)
    b.checkNotNegative(size);
  Shape from = b.shapeOf(x), to = b.broadcast(from, shape);
  if (to == from)
    return x;
  if (Value wide = b.unrounded.lookup(x))
    return convert(b, expand(b, wide, shape), elementOf(x));
  Value storage = b.storageOf(x);
  return withTypeOf(b,
                    mapOver(b, to, storage, elementOf(storage),
                            [](ValueRange in) { return in[0]; }),
                    x);
}

} // namespace mlir::ref::importer
