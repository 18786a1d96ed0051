// Sequences. An optional tensor is a sequence of one at most.

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Loop.h"
#include "Import/Builders/Sequence.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "Import/Onnx/Ops.h"

namespace mlir::ref::importer {

static Value sequenceInput(const Node &n) {
  require(isSequence(n.input(0)), "its first input must be a sequence");
  return n.input(0);
}

static Size positionOf(const Node &n, size_t input) {
  return onlySizeOf(n.b, n.input(input), "position");
}

static Values importInsert(const Node &n) {
  return {insert(n.b, sequenceInput(n), n.input(1),
                 n.optionalInput(2) ? positionOf(n, 2) : Size())};
}

static Values importErase(const Node &n) {
  return {erase(n.b, sequenceInput(n),
                n.optionalInput(1) ? positionOf(n, 1) : n.b.size(-1))};
}

/// Runs of one length, but for the last.
static Value splitInRuns(GraphBuilder &b, Value x, int64_t axis, Size run) {
  b.check(Predicate::sgt, run, b.size(0),
          "its parts cannot have a size of {0}");
  Shape shape = b.shapeOf(x);
  Size size = shape[axis], count = b.compute<arith::CeilDivUIOp>(size, run);
  if (b.product({count, run}) == size) {
    shape[axis] = run;
    shape.insert(shape.begin() + axis, count);
    return unstack(b, moveAxis(b, reshape(b, x, shape), axis, 0));
  }
  auto runAt = [&](Size number) {
    Size start = b.product({number, run});
    return sliceAlong(
        b, x, axis,
        {start, b.compute<arith::MinSIOp>(run, b.subtract(size, start))});
  };
  if (std::optional<int64_t> known = getConstantIntValue(count);
      known && *known <= kMaxKnownElements)
    return sequenceOf(b, llvm::map_to_vector(llvm::seq(*known), [&](int64_t i) {
                        return runAt(b.size(i));
                      }));
  return loop(b, count, {}, {}, [&](Value number, const Values &) -> Trip {
    return {{}, {runAt(sizesOf(b, number, "part")[0])}};
  })[0];
}

static Values importSplitToSequence(const Node &n) {
  GraphBuilder &b = n.b;
  Value x = n.input(0), sizes = n.optionalInput(1);
  int64_t axis = axisOf(n.integer("axis", 0), rankOf(x));
  bool keepsAxis = n.flag("keepdims", true);
  if (sizes && rankOf(sizes) > 0)
    return {sequenceOf(b, split(b, x, axis, sizesOf(b, sizes, "split")))};
  Size run = sizes ? positionOf(n, 1) : b.size(1);
  // The specification ignores keepdims beside a split. PyTorch's unbind counts
  // on ONNX Runtime, which heeds it for a split of 1.
  if (!keepsAxis && isOneInteger(run))
    return {unstack(b, moveAxis(b, x, axis, 0))};
  return {splitInRuns(b, x, axis, run)};
}

static Values importHasElement(const Node &n) {
  Value x = n.optionalInput(0);
  Size length = isSequence(x) ? lengthOf(n.b, x) : n.b.size(x ? 1 : 0);
  return {convert(n.b, scalarOfSize(n.b, length), n.b.getI1Type())};
}

static Values importGetElement(const Node &n) {
  Value x = n.input(0);
  return {isSequence(x) ? tensorAt(n.b, x, n.b.size(0)) : x};
}

constexpr OnnxOp kOps[] = {
    {"ConcatFromSequence",
     [](const Node &n) -> Values {
       return {concatSequence(n.b, sequenceInput(n), n.integer("axis"),
                              n.flag("new_axis"))};
     }},
    {"Optional",
     [](const Node &n) -> Values {
       return {sequenceOf(n.b, n.optionalInput(0) ? n.inputs() : Values())};
     },
     "type"},
    {"OptionalGetElement", importGetElement},
    {"OptionalHasElement", importHasElement},
    {"SequenceAt",
     [](const Node &n) -> Values {
       return {tensorAt(n.b, sequenceInput(n), positionOf(n, 1))};
     }},
    {"SequenceConstruct",
     [](const Node &n) -> Values { return {sequenceOf(n.b, n.inputs())}; }},
    {"SequenceEmpty",
     [](const Node &n) -> Values { return {sequenceOf(n.b, {})}; }, "dtype"},
    {"SequenceErase", importErase},
    {"SequenceInsert", importInsert},
    {"SequenceLength",
     [](const Node &n) -> Values {
       return {scalarOfSize(n.b, lengthOf(n.b, sequenceInput(n)))};
     }},
    {"SplitToSequence", importSplitToSequence},
};

ArrayRef<OnnxOp> onnxSequenceOps() { return kOps; }

bool takesSequenceFirst(StringRef op) {
  return llvm::is_contained({"ConcatFromSequence", "Identity",
                             "OptionalGetElement", "OptionalHasElement",
                             "SequenceAt", "SequenceErase", "SequenceInsert",
                             "SequenceLength"},
                            op);
}

} // namespace mlir::ref::importer
