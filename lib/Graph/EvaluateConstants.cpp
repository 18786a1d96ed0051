// Computes at compile time what depends on constants alone: masks, positions,
// and weights that are sliced or rearranged. Upstream's folds do the
// arithmetic. They are slow, so there is a budget; what it leaves is computed
// in each call.

#include "Graph/Passes.h"
#include "IR/Loops.h"
#include "Support/Constants.h"
#include "Target/Schedule.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

#include <cstring>

namespace mlir::ref {
#define GEN_PASS_DEF_EVALUATECONSTANTSPASS
#include "Graph/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// In scalar ops. One fold takes about a third of a microsecond.
constexpr int64_t kBudgetOfOp = 1 << 15;
constexpr int64_t kBudgetOfProgram = 1 << 18;

using Integers = SmallVector<int64_t>;

static uint64_t bitsOf(Attribute number) {
  if (auto real = dyn_cast<FloatAttr>(number))
    return real.getValue().bitcastToAPInt().getZExtValue();
  return cast<IntegerAttr>(number).getValue().getZExtValue();
}

static Attribute numberOf(Type type, uint64_t bits) {
  APInt exact(type.isIndex() ? 64 : type.getIntOrFloatBitWidth(), bits,
              /*isSigned=*/false, /*implicitTrunc=*/true);
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat(real.getFloatSemantics(), exact));
  return IntegerAttr::get(type, exact);
}

/// Visits each position within `sizes` in order, until `visit` fails.
static bool forEachPosition(ArrayRef<int64_t> sizes,
                            function_ref<bool(ArrayRef<int64_t>)> visit) {
  Integers position(sizes.size(), 0);
  for (int64_t left = llvm::product_of(sizes); left > 0; --left) {
    if (!visit(position))
      return false;
    for (size_t axis : llvm::reverse(llvm::seq(sizes.size()))) {
      if (++position[axis] < sizes[axis])
        break;
      position[axis] = 0;
    }
  }
  return true;
}

namespace {

/// The bits of each element, by its row-major position.
using Elements = std::function<uint64_t(int64_t)>;

/// Where the positions of some loops lie in a dense tensor.
struct Strided {
  int64_t offset = 0;
  Integers strides;

  int64_t at(ArrayRef<int64_t> position) const {
    return offset + linearize(position, strides);
  }
};

/// A constant in the making.
class Result {
public:
  Result(Type tensor, const Elements &start)
      : type(cast<RankedTensorType>(tensor)), width(bytesOf(type)),
        bytes(type.getNumElements() * width) {
    if (start)
      for (int64_t index : llvm::seq(type.getNumElements()))
        set(index, start(index));
  }

  uint64_t get(int64_t index) const {
    return ConstantBytes{bytes, width}.integer(index, /*isSigned=*/false);
  }
  void set(int64_t index, uint64_t bits) {
    std::memcpy(&bytes[index * width], &bits, width);
  }

  TypedAttr attribute() const {
    if (type.getElementType().isInteger(1))
      return DenseElementsAttr::get(
          type, ArrayRef(SmallVector<bool>(bytes.begin(), bytes.end())));
    if (type.getNumElements() <= kBudgetOfOp || type.getElementType().isIndex())
      return DenseElementsAttr::getFromRawBuffer(type, bytes);
    return makeResource(type, [&](MutableArrayRef<char> out) {
      llvm::copy(bytes, out.begin());
    });
  }

private:
  RankedTensorType type;
  int64_t width;
  std::vector<char> bytes;
};

} // namespace

/// Null unless the value is a constant. What is not yet written counts as zero.
static Elements elementsOf(Value value) {
  if (std::optional<ConstantBytes> bytes = ConstantBytes::of(value))
    return [bytes](int64_t index) { return bytes->integer(index, false); };
  if (value.getDefiningOp<tensor::EmptyOp>())
    return [](int64_t) { return 0; };
  if (isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
          value.getDefiningOp()))
    return elementsOf(value.getDefiningOp()->getOperand(0));
  if (auto fill = value.getDefiningOp<linalg::FillOp>();
      fill && fill.value().getType() == getElementTypeOrSelf(value))
    value = fill.value();
  Attribute constant;
  if (!matchPattern(value, m_Constant(&constant)))
    return nullptr;
  if (auto dense = dyn_cast<DenseIntElementsAttr>(constant))
    return [dense](int64_t index) {
      return (*(dense.begin() + index)).getZExtValue();
    };
  if (!isa<IntegerAttr, FloatAttr>(constant))
    return nullptr;
  return [bits = bitsOf(constant)](int64_t) { return bits; };
}

static int64_t countOf(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type ? type.getNumElements() : 1;
}

static Strided placeOf(OffsetSizeAndStrideOpInterface slice, Value whole) {
  Integers strides =
      computeStrides(cast<ShapedType>(whole.getType()).getShape());
  return {linearize(slice.getStaticOffsets(), strides),
          computeElementwiseMul(slice.getStaticStrides(), strides)};
}

/// For a linear map.
static Strided placeOf(linalg::GenericOp op, OpOperand &use) {
  AffineMap map = op.getMatchingIndexingMap(&use);
  Integers strides = computeStrides(op.getShape(&use));
  Integers position(map.getNumDims(), 0);
  auto at = [&] {
    return strides.empty() ? 0 : linearize(map.compose(position), strides);
  };
  Strided place{at(), {}};
  for (int64_t &index : position) {
    index = 1;
    place.strides.push_back(at() - place.offset);
    index = 0;
  }
  return place;
}

/// Runs the body once, on the block arguments that `values` holds.
static bool foldBody(linalg::GenericOp op, ArrayRef<int64_t> position,
                     DenseMap<Value, Attribute> &values) {
  auto lookUp = [&](Value value) {
    Attribute number = values.lookup(value);
    if (!number)
      matchPattern(value, m_Constant(&number));
    return isa_and_present<IntegerAttr, FloatAttr>(number) ? number : nullptr;
  };
  for (Operation &step : *op.getBody()) {
    SmallVector<Attribute> operands =
        llvm::map_to_vector(step.getOperands(), lookUp);
    if (llvm::is_contained(operands, nullptr))
      return false;
    SmallVector<OpFoldResult> results;
    if (auto index = dyn_cast<linalg::IndexOp>(step))
      results.push_back(numberOf(index.getType(), position[index.getDim()]));
    else if (isa<linalg::YieldOp>(step))
      for (auto [yielded, number] : llvm::zip(step.getOperands(), operands))
        values[yielded] = number;
    else if (failed(step.fold(operands, results)) || results.empty())
      return false;
    for (auto [result, folded] : llvm::zip(step.getResults(), results))
      values[result] = isa<Value>(folded) ? lookUp(cast<Value>(folded))
                                          : cast<Attribute>(folded);
  }
  return true;
}

namespace {

class Evaluator {
public:
  void visit(Operation *op) {
    if (!isa<linalg::GenericOp, tensor::ExtractSliceOp, tensor::InsertSliceOp>(
            op) ||
        op->getNumResults() != 1 || op->hasAttr(kScheduleAttr))
      return;
    SmallVector<Elements> operands;
    for (Value value : llvm::concat<Value>(ValueRange(op->getOperands()),
                                           ValueRange(op->getResults())))
      if (auto type = dyn_cast<ShapedType>(value.getType());
          type && (!type.hasStaticShape() || type.getNumElements() == 0))
        return;
    for (Value operand : op->getOperands())
      if (!operands.emplace_back(elementsOf(operand)))
        return;
    std::optional<Result> result;
    if (auto generic = dyn_cast<linalg::GenericOp>(op))
      result = evaluate(generic, operands);
    else if (op->getNumOperands() == (isa<tensor::InsertSliceOp>(op) ? 2 : 1))
      result = evaluateSlice(op, operands);
    if (!result)
      return;
    OpsBuilder b(op->getLoc(), op);
    op->replaceAllUsesWith(arith::ConstantOp::create(b, result->attribute()));
    op->erase();
  }

private:
  bool afford(int64_t steps, int64_t each = 1) {
    if (steps > std::min(budget, kBudgetOfOp) / each)
      return false;
    budget -= steps * each;
    return true;
  }

  /// Rearranging stored bytes takes no more time or room than they did.
  bool affordCopy(Value from, Value to) {
    std::optional<ConstantBytes> bytes = ConstantBytes::of(from);
    return (bytes && !bytes->isSplat && countOf(to) <= countOf(from)) ||
           afford(countOf(to));
  }

  std::optional<Result> evaluateSlice(Operation *op,
                                      ArrayRef<Elements> operands) {
    auto slice = cast<OffsetSizeAndStrideOpInterface>(op);
    bool inserts = operands.size() == 2;
    if (!affordCopy(op->getOperand(0), op->getResult(0)))
      return std::nullopt;
    Result result(op->getResultTypes()[0], inserts ? operands[1] : nullptr);
    Strided place = placeOf(slice, op->getOperand(operands.size() - 1));
    int64_t next = 0;
    forEachPosition(slice.getStaticSizes(), [&](ArrayRef<int64_t> position) {
      int64_t inWhole = place.at(position), inSlice = next++;
      result.set(inserts ? inWhole : inSlice,
                 operands[0](inserts ? inSlice : inWhole));
      return true;
    });
    return result;
  }

  std::optional<Result> evaluate(linalg::GenericOp op,
                                 ArrayRef<Elements> operands) {
    Integers sizes = op.getStaticLoopRanges();
    bool copies = onlyMoves(op);
    if (!isVectorizable(op) ||
        !(copies ? affordCopy(op->getOperand(0), op.getResult(0))
                 : countOf(op.getResult(0)) <= kBudgetOfOp &&
                       afford(llvm::product_of(sizes),
                              llvm::range_size(*op.getBody()))))
      return std::nullopt;
    SmallVector<Strided> places = llvm::map_to_vector(
        op->getOpOperands(), [&](OpOperand &use) { return placeOf(op, use); });
    Result result(op.getResultTypes()[0], copies ? nullptr : operands.back());
    DenseMap<Value, Attribute> values;
    bool isKnown = forEachPosition(sizes, [&](ArrayRef<int64_t> position) {
      int64_t target = places.back().at(position);
      if (copies) {
        result.set(target, operands[0](places[0].at(position)));
        return true;
      }
      for (auto [number, argument] :
           llvm::enumerate(op.getBody()->getArguments()))
        values[argument] =
            numberOf(argument.getType(),
                     number + 1 == places.size()
                         ? result.get(target)
                         : operands[number](places[number].at(position)));
      if (!foldBody(op, position, values))
        return false;
      result.set(target,
                 bitsOf(values[op.getBody()->getTerminator()->getOperand(0)]));
      return true;
    });
    return isKnown ? std::optional(std::move(result)) : std::nullopt;
  }

  int64_t budget = kBudgetOfProgram;
};

struct EvaluateConstants
    : ref::impl::EvaluateConstantsPassBase<EvaluateConstants> {
  void runOnOperation() final {
    Evaluator evaluator;
    getOperation().walk([&](Operation *op) { evaluator.visit(op); });
  }
};

} // namespace
