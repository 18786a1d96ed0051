// Computes at compile time what depends on constants alone: masks, positions,
// and weights that are widened or rearranged. Upstream's folds do most of the
// arithmetic. They are slow, so there is a budget; what it leaves is computed
// in each call.

#include "Graph/EvaluateConstants.h"

#include "Graph/Passes.h"
#include "IR/Loops.h"
#include "Support/Views.h"
#include "System/Mappings.h"
#include "Target/Schedule.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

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
/// How often the stored elements may be widened or joined, besides.
constexpr int64_t kMostRewrites = 8;

using Integers = SmallVector<int64_t>;

static uint64_t bitsOf(Attribute number) {
  if (auto real = dyn_cast<FloatAttr>(number))
    return real.getValue().bitcastToAPInt().getZExtValue();
  return cast<IntegerAttr>(number).getValue().getZExtValue();
}

static unsigned widthOf(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

static Attribute numberOf(Type type, uint64_t bits) {
  APInt exact(widthOf(type), bits,
              /*isSigned=*/false, /*implicitTrunc=*/true);
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat(real.getFloatSemantics(), exact));
  return IntegerAttr::get(type, exact);
}

static void copyAll(ConstantBytes from, MutableArrayRef<char> to) {
  copyElements(static_cast<int64_t>(to.size()) / from.elementBytes, from,
               {0, {1}}, to.data(), {0, {1}});
}

static int64_t countOf(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type ? type.getNumElements() : 1;
}

/// Whether its tensors have static sizes, none of them 0, and its slice too.
static bool isFixed(Operation *op) {
  auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op);
  auto hasElements = [&](Type any) {
    auto type = dyn_cast<ShapedType>(any);
    return type ? type.hasStaticShape() && type.getNumElements() > 0 : !slice;
  };
  return llvm::all_of(op->getOperandTypes(), hasElements) &&
         llvm::all_of(op->getResultTypes(), hasElements);
}

static int64_t storedIn(Value value) {
  std::optional<ConstantBytes> bytes = ConstantBytes::of(value);
  return bytes && !bytes->isSplat ? countOf(value) : 0;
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

/// To the loops' next position, in row-major order.
static void advance(ArrayRef<int64_t> sizes, MutableArrayRef<uint64_t> position,
                    MutableArrayRef<Strided> places) {
  for (size_t loop = sizes.size(); loop-- > 0;) {
    bool wraps = static_cast<int64_t>(++position[loop]) == sizes[loop];
    for (Strided &place : places)
      place.offset += place.strides[loop] * (wraps ? 1 - sizes[loop] : 1);
    if (!wraps)
      return;
    position[loop] = 0;
  }
}

using Shortcut = std::function<uint64_t(uint64_t, uint64_t)>;

template <typename Arithmetic>
static uint64_t onFloats(uint64_t x, uint64_t y) {
  auto real = [](uint32_t bits) { return llvm::bit_cast<float>(bits); };
  return llvm::bit_cast<uint32_t>(Arithmetic()(real(x), real(y)));
}

/// The steps that widen weights, on their bits. Null for any other.
static Shortcut shortcutFor(Operation &step) {
  if (step.getNumOperands() == 0 || step.getNumResults() != 1 ||
      !step.getOperand(0).getType().isIntOrFloat())
    return {};
  Type from = step.getOperand(0).getType();
  unsigned width = from.getIntOrFloatBitWidth();
  uint64_t mask = llvm::maskTrailingOnes<uint64_t>(width);
  if (isa<arith::ExtSIOp>(step))
    return [=](uint64_t x, uint64_t) { return llvm::SignExtend64(x, width); };
  if (isa<arith::ExtUIOp>(step))
    return [=](uint64_t x, uint64_t) { return x & mask; };
  if (isa<arith::SubIOp>(step))
    return std::minus<>();
  if (!step.getResult(0).getType().isF32())
    return {};
  auto bits = [](float real) { return llvm::bit_cast<uint32_t>(real); };
  if (isa<arith::SIToFPOp>(step))
    return [=](uint64_t x, uint64_t) {
      return bits(static_cast<float>(llvm::SignExtend64(x, width)));
    };
  if (isa<arith::UIToFPOp>(step))
    return [=](uint64_t x, uint64_t) {
      return bits(static_cast<float>(x & mask));
    };
  if (isa<arith::ExtFOp>(step) && width == 16)
    return [=, isHalf = from.isF16()](uint64_t x, uint64_t) {
      return isHalf ? bits(floatOfHalf(x)) : x << 16;
    };
  if (isa<arith::SubFOp>(step))
    return onFloats<std::minus<>>;
  return isa<arith::MulFOp>(step) ? onFloats<std::multiplies<>> : Shortcut();
}

namespace {

/// The body of a loop nest, with a place for the bits of each of its values.
class Body {
public:
  explicit Body(linalg::GenericOp op) : position(op.getNumLoops()) {
    for (Value argument : op.getBody()->getArguments())
      arguments.push_back(placeOf(argument));
    for (Operation &step : op.getBody()->without_terminator()) {
      if (auto index = dyn_cast<linalg::IndexOp>(step))
        places[index] = &position[index.getDim()];
      else if (!isa<arith::ConstantOp>(step))
        steps.push_back({&step, shortcutFor(step), placesOf(step.getOperands()),
                         placesOf(step.getResults())});
    }
    result = placeOf(op.getBody()->back().getOperand(0));
    isKnown = llvm::all_of(places.keys(), [&](Value value) {
      return value.getType().isIntOrIndexOrFloat() &&
             (value.getParentBlock() == op.getBody() ||
              value.getDefiningOp<arith::ConstantOp>());
    });
  }

  bool isQuick() const {
    return llvm::all_of(steps, [](const Step &step) { return !!step.quick; });
  }

  /// Once, on the arguments at the position. False unless every step folds.
  bool run() {
    for (const Step &step : steps) {
      if (step.quick)
        *step.results[0] = step.quick(*step.operands[0], *step.operands.back());
      else
        isKnown = isKnown && fold(step);
    }
    return isKnown;
  }

  SmallVector<uint64_t> position;
  SmallVector<uint64_t *> arguments;
  uint64_t *result;

private:
  struct Step {
    Operation *op;
    Shortcut quick;
    SmallVector<uint64_t *> operands, results;
  };

  uint64_t *placeOf(Value value) {
    uint64_t *&place = places[value];
    Attribute number;
    if (!place)
      place = new (arena) uint64_t(matchPattern(value, m_Constant(&number)) &&
                                           isa<IntegerAttr, FloatAttr>(number)
                                       ? bitsOf(number)
                                       : 0);
    return place;
  }
  SmallVector<uint64_t *> placesOf(ValueRange values) {
    return llvm::map_to_vector(values, [&](Value x) { return placeOf(x); });
  }

  bool fold(const Step &step) {
    SmallVector<Attribute> operands;
    for (auto [type, bits] :
         llvm::zip(step.op->getOperandTypes(), step.operands))
      operands.push_back(numberOf(type, *bits));
    SmallVector<OpFoldResult> results;
    if (failed(step.op->fold(operands, results)) || results.empty())
      return false;
    for (auto [bits, folded] : llvm::zip(step.results, results)) {
      if (auto same = dyn_cast<Value>(folded); same && places.contains(same))
        *bits = *places[same];
      else if (isa_and_present<IntegerAttr, FloatAttr>(
                   dyn_cast<Attribute>(folded)))
        *bits = bitsOf(cast<Attribute>(folded));
      else
        return false;
    }
    return true;
  }

  llvm::BumpPtrAllocator arena;
  DenseMap<Value, uint64_t *> places;
  std::vector<Step> steps;
  bool isKnown;
};

class Evaluator {
public:
  /// `stored` counts the elements of all the constants.
  explicit Evaluator(int64_t stored) : rewrites(kMostRewrites * stored) {}

  void visit(Operation *op) {
    if (op->getNumResults() != 1 || op->hasAttr(kScheduleAttr))
      return;
    arena.Reset();
    TypedAttr result = TypeSwitch<Operation *, TypedAttr>(op)
                           .Case<linalg::GenericOp, tensor::ExtractSliceOp,
                                 tensor::InsertSliceOp>([&](auto known) {
                             return isFixed(op) ? evaluate(known) : nullptr;
                           })
                           .Default(TypedAttr());
    if (!result)
      return;
    OpsBuilder b(op->getLoc(), op);
    op->replaceAllUsesWith(arith::ConstantOp::create(b, result));
    op->erase();
  }

private:
  /// Empty unless it is a constant. What is not yet written counts as zero.
  std::optional<ConstantBytes> elementsOf(Value value) {
    if (std::optional<ConstantBytes> bytes = ConstantBytes::of(value))
      return bytes;
    Type element = getElementTypeOrSelf(value);
    auto repeated = [&](uint64_t bits) {
      auto *bytes = reinterpret_cast<char *>(new (arena) uint64_t(bits));
      return ConstantBytes{{bytes, sizeof bits}, bytesOf(element), true};
    };
    if (value.getDefiningOp<tensor::EmptyOp>())
      return repeated(0);
    if (auto fill = value.getDefiningOp<linalg::FillOp>();
        fill && fill.value().getType() == element)
      value = fill.value();
    if (isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
            value.getDefiningOp()))
      return elementsOf(value.getDefiningOp()->getOperand(0));
    Attribute constant;
    matchPattern(value, m_Constant(&constant));
    if (isa_and_present<IntegerAttr, FloatAttr>(constant))
      return repeated(bitsOf(constant));
    auto dense = dyn_cast_if_present<DenseIntElementsAttr>(constant);
    if (!dense)
      return std::nullopt;
    if (dense.isSplat())
      return repeated(dense.getSplatValue<APInt>().getZExtValue());
    if (!element.isInteger(1))
      return ConstantBytes{dense.getRawData(), bytesOf(element)};
    MutableArrayRef bytes(arena.Allocate<char>(dense.size()), dense.size());
    llvm::copy(dense.getValues<bool>(), bytes.begin());
    return ConstantBytes{bytes, 1};
  }

  static TypedAttr resultOf(Operation *op,
                            function_ref<void(MutableArrayRef<char>)> fill) {
    return makeConstant(cast<RankedTensorType>(op->getResultTypes()[0]),
                        kBudgetOfOp, fill);
  }

  bool afford(int64_t steps, int64_t each = 1) {
    if (steps > std::min(budget, kBudgetOfOp) / each)
      return false;
    budget -= steps * each;
    return true;
  }

  /// Rewriting stored elements takes about the time and room that they did.
  bool affordRewrite(int64_t stored, int64_t steps) {
    if (steps > std::min(stored, rewrites))
      return false;
    rewrites -= steps;
    return true;
  }

  TypedAttr evaluate(tensor::ExtractSliceOp op) {
    std::optional<ConstantBytes> whole = elementsOf(op.getSource());
    if (!whole ||
        !(countOf(op) <= storedIn(op.getSource()) || afford(countOf(op))))
      return nullptr;
    ArrayRef<int64_t> sizes = op.getStaticSizes();
    return resultOf(op, [&](MutableArrayRef<char> to) {
      copyElements(sizes, *whole, placeOf(op, op.getSource()), to.data(),
                   {0, computeStrides(sizes)});
    });
  }

  /// A row of insertions, such as a concatenation, is done at once by its last.
  TypedAttr evaluate(tensor::InsertSliceOp last) {
    auto next = last->hasOneUse()
                    ? dyn_cast<tensor::InsertSliceOp>(*last->user_begin())
                    : nullptr;
    if (next && next.getDest() == last)
      return nullptr;
    SmallVector<std::pair<tensor::InsertSliceOp, ConstantBytes>> parts;
    int64_t stored = 0;
    Value start = last;
    while (auto op = start.getDefiningOp<tensor::InsertSliceOp>()) {
      std::optional<ConstantBytes> part =
          isFixed(op) && (op == last || op->hasOneUse())
              ? elementsOf(op.getSource())
              : std::nullopt;
      if (!part)
        return nullptr;
      parts.emplace_back(op, *part);
      stored += storedIn(op.getSource());
      start = op.getDest();
    }
    std::optional<ConstantBytes> before = elementsOf(start);
    // Padding may add as much again.
    if (!before ||
        !(affordRewrite(2 * (stored + storedIn(start)), countOf(last)) ||
          afford(countOf(last))))
      return nullptr;
    return resultOf(last, [&](MutableArrayRef<char> to) {
      copyAll(*before, to);
      for (auto [op, part] : llvm::reverse(parts))
        copyElements(op.getStaticSizes(), part,
                     {0, computeStrides(op.getStaticSizes())}, to.data(),
                     placeOf(op, last));
    });
  }

  TypedAttr evaluate(linalg::GenericOp op) {
    SmallVector<ConstantBytes> operands;
    int64_t stored = 0;
    for (Value operand : op->getOperands()) {
      std::optional<ConstantBytes> elements = elementsOf(operand);
      if (!elements)
        return nullptr;
      operands.push_back(*elements);
      stored = std::max(stored, storedIn(operand));
    }
    if (!isVectorizable(op))
      return nullptr;
    Integers sizes = op.getStaticLoopRanges();
    int64_t steps = llvm::product_of(sizes);
    bool copies = onlyMoves(op);
    Body body(op);
    if (!(copies ? steps <= stored
                 : body.isQuick() && affordRewrite(stored, steps)) &&
        !(countOf(op.getResult(0)) <= kBudgetOfOp &&
          afford(steps, llvm::range_size(*op.getBody()))))
      return nullptr;
    SmallVector<Strided> places = llvm::map_to_vector(
        op->getOpOperands(), [&](OpOperand &use) { return placeOf(op, use); });
    bool isKnown = true;
    ArrayRef<char> source = operands[0].bytes;
    TypedAttr result = resultOf(op, [&](MutableArrayRef<char> to) {
      if (copies)
        return copyElements(sizes, operands[0], places[0], to.data(),
                            places.back());
      copyAll(operands.back(), to);
      int64_t width = operands.back().elementBytes;
      operands.back() = {to, width};
      uint64_t mask = llvm::maskTrailingOnes<uint64_t>(
          widthOf(getElementTypeOrSelf(op.getType(0))));
      for (; steps > 0 && isKnown; --steps) {
        for (auto [bits, elements, place] :
             llvm::zip(body.arguments, operands, places))
          *bits = elements.integer(place.offset);
        isKnown = body.run();
        uint64_t bits = *body.result & mask;
        std::memcpy(&to[places.back().offset * width], &bits, width);
        advance(sizes, body.position, places);
      }
    });
    refops::evict(source);
    return isKnown ? result : nullptr;
  }

  llvm::BumpPtrAllocator arena;
  int64_t budget = kBudgetOfProgram, rewrites;
};

struct EvaluateConstants
    : ref::impl::EvaluateConstantsPassBase<EvaluateConstants> {
  void runOnOperation() final {
    // Such as what widened the weights that products now read as they are.
    eraseDeadOps(getOperation());
    int64_t stored = 0;
    getOperation().walk([&](arith::ConstantOp op) { stored += storedIn(op); });
    Evaluator evaluator(stored);
    getOperation().walk([&](Operation *op) { evaluator.visit(op); });
  }
};

} // namespace

void ref::evaluateConstant(linalg::GenericOp op) {
  Evaluator(llvm::sum_of(llvm::map_range(op->getOperands(), storedIn)))
      .visit(op);
}
