// ONNX's ops that choose elements by their positions.

#include "Import/Builders/Broadcast.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Range.h"
#include "Import/Builders/Selection.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "Import/Builders/Suppression.h"
#include "Import/Onnx/Ops.h"

namespace mlir::ref::importer {

static Values importGather(const Node &n) {
  return {gather(n.b, n.input(0), n.input(1),
                 {n.integer("axis", 0), /*batchDims=*/0, /*wraps=*/true})};
}

static Coordinates alongAxis(const Node &n) {
  requireRank(n.input(1), rankOf(n.input(0)), "indices");
  return elementCoordinates(n.b, n.input(1), n.integer("axis", 0));
}

static Coordinates asTuples(const Node &n) {
  return tupleCoordinates(n.b, n.input(1), n.integer("batch_dims", 0));
}

template <Coordinates (*Locate)(const Node &)>
static Values importGatherAt(const Node &n) {
  return {gatherAt(n.b, n.input(0), Locate(n), /*wraps=*/true)};
}

template <Coordinates (*Locate)(const Node &)>
static Values importScatter(const Node &n) {
  constexpr size_t kMean = 5;
  constexpr std::optional<Binary> kCombiners[] = {std::nullopt, Binary::Add,
                                                  Binary::Mul,  Binary::Max,
                                                  Binary::Min,  Binary::Add};
  GraphBuilder &b = n.b;
  size_t reduction =
      n.choice("reduction", {"none", "add", "mul", "max", "min", "mean"});
  Coordinates at = Locate(n);
  auto scatter = [&](Value data, Value updates) {
    return scatterAt(b, data, at, updates, kCombiners[reduction],
                     /*wraps=*/true);
  };
  Value data = n.input(0), updates = n.input(2);
  if (reduction != kMean)
    return {scatter(data, updates)};
  // The sum must not wrap or overflow where the mean does not.
  Type element = elementOf(data);
  Type wide = element.isFloat() ? Type(b.getF64Type()) : b.getI64Type();
  auto ones = [&](Value like) {
    return expand(b, scalar(b, wide, 1), b.shapeOf(like));
  };
  Value sums = scatter(convert(b, data, wide), convert(b, updates, wide));
  Value counts = scatter(ones(data), ones(updates));
  return {convert(b,
                  binary(b, element.isFloat() ? Binary::Div : Binary::FloorDiv,
                         sums, counts),
                  element)};
}

/// Writes each batch's update into a cache, from its own position on.
static Values importTensorScatter(const Node &n) {
  GraphBuilder &b = n.b;
  Value cache = n.input(0), update = n.input(1);
  requireRank(update, rankOf(cache), "update");
  int64_t axis = axisOf(n.integer("axis", -2), rankOf(cache));
  require(axis > 0, "its axis cannot be the batch's");
  Coordinates at;
  for (int64_t index : llvm::seq(axis + 1))
    at.push_back(counting(b, b.shapeOf(update)[index], axis + 1 - index));
  if (Value starts = n.optionalInput(2))
    at.back() = plus(b, at.back(), padRank(b, starts, axis + 1));
  if (n.choice("mode", {"linear", "circular"}))
    at.back() = binary(b, Binary::Mod, at.back(),
                       scalarOfSize(b, b.shapeOf(cache)[axis]));
  return {scatterAt(b, cache, at, update, std::nullopt, /*wraps=*/false)};
}

static Values importOneHot(const Node &n) {
  GraphBuilder &b = n.b;
  Type i64 = b.getI64Type();
  Value depth = reshape(b, convert(b, n.input(1), i64), {});
  Value indices = convert(b, n.input(0), i64);
  indices = select(b, binary(b, Binary::Less, indices, scalar(b, i64, 0)),
                   plus(b, indices, depth), indices);
  auto valueAt = [&](double index) {
    return gather(b, n.input(2), scalar(b, i64, index), {});
  };
  Value on = valueAt(1), off = valueAt(0);
  return {oneHot(b, indices, sizesOf(b, depth, "depth")[0],
                 n.integer("axis", -1), on, off)};
}

/// Compares each element's diagonal with `k`, which may be null for 0.
static Value diagonalIs(const Node &n, Binary kind, Value k) {
  GraphBuilder &b = n.b;
  Shape shape = b.shapeOf(n.input(0));
  require(shape.size() >= 2, "its input must have rank 2 or more");
  k = k ? reshape(b, k, {}) : scalar(b, b.getI64Type(), 0);
  return binary(b, kind, diagonalsOf(b, shape.end()[-2], shape.back()), k);
}

static Values importTrilu(const Node &n) {
  Value isKept = diagonalIs(
      n, n.flag("upper", true) ? Binary::GreaterEqual : Binary::LessEqual,
      n.optionalInput(1));
  return {
      select(n.b, isKept, n.input(0), scalar(n.b, elementOf(n.input(0)), 0))};
}

static Values importEyeLike(const Node &n) {
  requireRank(n.input(0), 2, "input");
  Type element = n.has("dtype") ? onnxElementType(n.b, n.integer("dtype"))
                                : elementOf(n.input(0));
  return {convert(n.b, diagonalIs(n, Binary::Equal, n.attributeOrInput("k", 1)),
                  element)};
}

/// Without an axis, an op takes its input as a vector.
static std::pair<Value, int64_t> inputAndAxis(const Node &n) {
  Value x = n.input(0);
  if (n.has("axis"))
    return {x, n.integer("axis")};
  return {reshape(n.b, x, n.b.product(n.b.shapeOf(x))), 0};
}

static Values importCompress(const Node &n) {
  requireRank(n.input(1), 1, "condition");
  auto [x, axis] = inputAndAxis(n);
  return {gather(n.b, x, nonZeroPositions(n.b, n.input(1)), {axis})};
}

static Values importUnique(const Node &n) {
  auto [x, axis] = inputAndAxis(n);
  return unique(n.b, x, axis, n.flag("sorted", true));
}

/// A row of the result has a box's image, its class and its number.
static Values importSuppression(const Node &n) {
  GraphBuilder &b = n.b;
  Value boxes = n.input(0), most = n.optionalInput(2),
        overlap = n.optionalInput(3);
  if (n.flag("center_point_box")) {
    Values halves = splitEvenly(b, boxes, -1, 2);
    boxes = cornersOf(b, halves[0], halves[1]);
  }
  Survivors found = suppress(
      b,
      {boxes, n.input(1), most ? onlySizeOf(b, most, "limit") : b.size(0),
       overlap ? overlap : scalar(b, b.getF32Type(), 0), n.optionalInput(4)});
  Value rest = unsqueeze(
      b, sliceAlong(b, found.positions, 0, {b.size(0), found.count}), 1);
  Values columns(3);
  for (int64_t axis : {2, 1}) {
    Value size = scalarOfSize(b, b.shapeOf(n.input(1))[axis]);
    size = binary(b, Binary::Max, size, scalar(b, b.getI64Type(), 1));
    columns[axis] = binary(b, Binary::Rem, rest, size);
    columns[0] = rest = binary(b, Binary::Div, rest, size);
  }
  return {concat(b, columns, 1)};
}

constexpr OnnxOp kOps[] = {
    {"Compress", importCompress},
    {"EyeLike", importEyeLike},
    {"Gather", importGather},
    {"GatherElements", importGatherAt<alongAxis>},
    {"GatherND", importGatherAt<asTuples>},
    {"NonZero",
     [](const Node &n) -> Values { return {nonZero(n.b, n.input(0))}; }},
    {"NonMaxSuppression", importSuppression},
    {"OneHot", importOneHot},
    {"Scatter", importScatter<alongAxis>},
    {"ScatterElements", importScatter<alongAxis>},
    {"ScatterND", importScatter<asTuples>},
    {"TensorScatter", importTensorScatter},
    {"Trilu", importTrilu},
    {"Unique", importUnique},
};

ArrayRef<OnnxOp> onnxIndexOps() { return kOps; }

} // namespace mlir::ref::importer
