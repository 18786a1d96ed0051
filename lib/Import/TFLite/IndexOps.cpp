// TFLite's ops that choose elements by their positions.

#include "Import/Builders/Broadcast.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Selection.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "Import/TFLite/Layer.h"

namespace mlir::ref::importer {

using tflite::Opcode;

/// A quantized table may give floats.
static Values gathered(const Layer &l, Value data, Value indices,
                       Gathering options) {
  if (l.resultElements[0].isFloat())
    data = dequantize(l.b, data);
  return {gather(l.b, data, indices, options)};
}

static Values importGather(const Layer &l) {
  int64_t batch = l.options.integer("batch_dims");
  return gathered(l, l.input(0), l.input(1),
                  {l.options.integer("axis"),
                   batch < 0 ? batch + rankOf(l.input(1)) : batch});
}

static Values importGatherNd(const Layer &l) {
  return {gatherAt(l.b, l.input(0), tupleCoordinates(l.b, l.input(1), 0),
                   /*wraps=*/false)};
}

/// Adds the updates to zeros.
static Values importScatterNd(const Layer &l) {
  GraphBuilder &b = l.b;
  Value updates = l.real(1);
  Value zeros = expand(b, scalar(b, elementOf(updates), 0),
                       sizesOf(b, l.input(2), "shape"));
  return {scatterAt(b, zeros, tupleCoordinates(b, l.input(0), 0), updates,
                    elementOf(updates).isInteger(1) ? Binary::Or : Binary::Add,
                    /*wraps=*/false)};
}

/// A start is moved as far as the update needs to fit.
static Values importDynamicUpdateSlice(const Layer &l) {
  GraphBuilder &b = l.b;
  Value x = l.input(0), update = l.input(1);
  requireRank(update, rankOf(x), "update");
  Shape starts = sizesOf(b, l.input(2), "start_indices");
  require(static_cast<int64_t>(starts.size()) == rankOf(x),
          "it needs a start for each of {0} axes", rankOf(x));
  for (auto [start, part, size] :
       llvm::zip(starts, b.shapeOf(update), b.shapeOf(x))) {
    b.check(Predicate::sle, part, size,
            "an update of size {0} does not fit an axis of size {1}");
    start = part == size ? b.size(0)
                         : b.compute<arith::MinSIOp>(b.atLeastZero(start),
                                                     b.subtract(size, part));
  }
  return {insertSlice(b, x, update, starts)};
}

static Values importOneHot(const Layer &l) {
  Size depth = onlySizeOf(l.b, l.input(1), "depth");
  Value on = l.real(2);
  return {
      oneHot(l.b, l.input(0), depth, l.options.integer("axis"), on, l.real(3))};
}

constexpr TFLiteOp kOps[] = {
    {Opcode::DYNAMIC_UPDATE_SLICE, importDynamicUpdateSlice},
    {Opcode::EMBEDDING_LOOKUP,
     [](const Layer &l) { return gathered(l, l.weights(1), l.input(0), {}); }},
    {Opcode::GATHER, importGather},
    {Opcode::GATHER_ND, importGatherNd},
    {Opcode::ONE_HOT, importOneHot},
    {Opcode::SCATTER_ND, importScatterNd},
    {Opcode::WHERE,
     [](const Layer &l) -> Values {
       return {transpose(l.b, nonZero(l.b, l.input(0)), {1, 0})};
     }},
};

ArrayRef<TFLiteOp> tfliteIndexOps() { return kOps; }

} // namespace mlir::ref::importer
