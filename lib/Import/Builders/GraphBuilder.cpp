#include "Import/Builders/GraphBuilder.h"

#include "Target/Assumptions.h"
#include "Target/Interface.h"
#include "Tensor/Limits.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Support/DebugStringHelper.h"

namespace mlir::ref::importer {

Type storageType(Type element) {
  if (auto quantized = dyn_cast<quant::QuantizedType>(element))
    element = quantized.getStorageType();
  if (!element.isInteger())
    return element;
  return IntegerType::get(element.getContext(),
                          element.getIntOrFloatBitWidth());
}

Value withoutCasts(Value tensor) {
  while (isa_and_present<quant::StorageCastOp, tensor::BitcastOp>(
      tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

Value withoutReshapes(Value tensor) {
  while (isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
      tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  auto cast = tensor.getDefiningOp<tensor::CastOp>();
  return cast && typeOf(cast.getSource()).hasStaticShape()
             ? withoutReshapes(cast.getSource())
             : tensor;
}

RankedTensorType tensorType(ArrayRef<int64_t> shape, Type element) {
  Integers least(shape);
  llvm::replace(least, ShapedType::kDynamic, int64_t(1));
  unsigned bits = storageType(element).getIntOrFloatBitWidth();
  require(refops::tensorBytes(least, llvm::divideCeil(bits, 8)).takeError());
  return RankedTensorType::get(shape, element);
}

RankedTensorType tensorType(ArrayRef<Size> shape, Type element) {
  return tensorType(SizeAlgebra::staticShape(shape), element);
}

int64_t axisOf(int64_t axis, int64_t count) {
  require(axis >= -count && axis < count, "there is no axis {0} among {1}",
          axis, count);
  return axis < 0 ? axis + count : axis;
}

llvm::SmallBitVector axesOf(ArrayRef<int64_t> axes, int64_t count) {
  llvm::SmallBitVector set(count);
  for (int64_t axis : axes)
    set.set(axisOf(axis, count));
  return set;
}

std::string describe(Type type) { return debugString(type).substr(0, 100); }

void requireRank(Value tensor, int64_t rank, StringRef role) {
  require(rankOf(tensor) == rank, "its {0} must have rank {1}, not {2}", role,
          rank, rankOf(tensor));
}

std::string faultOf(Operation *op) {
  std::string fault;
  ScopedDiagnosticHandler handler(op->getContext(), [&](Diagnostic &error) {
    if (fault.empty())
      fault = error.str().substr(0, 2000);
  });
  (void)verify(op);
  return fault;
}

void requireValid(Operation *op) {
  std::string fault = faultOf(op);
  require(fault.empty(), "{0}", fault);
}

GraphBuilder::GraphBuilder(ModuleOp module, StringRef name)
    : OpsBuilder(module.getLoc(), module.getContext()) {
  setInsertionPointToEnd(module.getBody());
  entry = func::FuncOp::create(*this, name, getFunctionType({}, {}));
  setInsertionPointToEnd(entry.addEntryBlock());
}

Value GraphBuilder::addArgument(RankedTensorType type, StringRef name,
                                ArrayRef<StringRef> dimensions) {
  setLoc(NameLoc::get(getStringAttr(name)));
  Value argument = entry.front().addArgument(type, getLoc());
  Shape shape = shapeOf(argument);
  for (auto [size, dimension] : llvm::zip(shape, dimensions))
    if (!dimension.empty())
      markAlike(size, namedSizes.try_emplace(dimension, size).first->second);
  return shaped(argument, shape);
}

void GraphBuilder::beginLayer(StringRef name, StringRef type) {
  setLoc(NameLoc::get(getStringAttr(name), NameLoc::get(getStringAttr(type))));
}

Shape GraphBuilder::shapeOf(Value tensor) {
  return llvm::map_to_vector(analysis.shapeOf(*this, tensor),
                             [&](Size size) { return settled(size); });
}

Value GraphBuilder::shaped(Value tensor, ArrayRef<Size> shape) {
  if (tensorType(shape, elementOf(tensor)).hasStaticShape())
    return tensor;
  analysis.record(tensor, shape);
  for (Size size : shape)
    if (auto extent = dyn_cast<Value>(size))
      extents.insert(extent);
  return tensor;
}

int64_t GraphBuilder::fixed(Size size, StringRef role) {
  std::optional<int64_t> number = getConstantIntValue(size);
  require(!dependsOnValues(size),
          "its {0} must not depend on a tensor's values", role);
  wantsFixedSizes |= !number;
  require(number.has_value(),
          "its {0} depends on a `?`; fix the inputs' sizes, as --size does",
          role);
  return *number;
}

Value GraphBuilder::elementAt(Value tensor, int64_t position) {
  if (Value source = withoutReshapes(tensor); typeOf(source).hasStaticShape())
    tensor = source;
  Value &element = elements[{tensor, position}];
  if (element)
    return element;
  // Beside the tensor, so that it serves inside a loop and after it.
  InsertionGuard guard(*this);
  setInsertionPointAfterValue(tensor);
  Values indices = llvm::map_to_vector<2>(
      delinearize(position, computeStrides(typeOf(tensor).getShape())),
      [&](int64_t index) { return valueOf(size(index)); });
  return element = tensor::ExtractOp::create(*this, tensor, indices);
}

Value GraphBuilder::retype(Value tensor, Type element) {
  if (elementOf(tensor) == element)
    return tensor;
  Shape shape = shapeOf(tensor);
  tensor = withoutCasts(tensor);
  for (Type step : {storageType(element), element}) {
    Type from = elementOf(tensor), to = typeOf(tensor).clone(step);
    if (from == element || from == step)
      continue;
    if (isa<quant::QuantizedType>(from) || isa<quant::QuantizedType>(step))
      tensor = quant::StorageCastOp::create(*this, to, tensor);
    else
      tensor = tensor::BitcastOp::create(*this, to, tensor);
    shaped(tensor, shape);
  }
  return tensor;
}

Value GraphBuilder::valueOf(Size size) {
  return getValueOrCreateConstantIndexOp(*this, getLoc(), size);
}

Value GraphBuilder::compare(Predicate predicate, Size x, Size y) {
  if (isZeroInteger(y) && extents.contains(dyn_cast<Value>(x)) &&
      (predicate == Predicate::slt || predicate == Predicate::sge))
    x = y;
  Value first = valueOf(x);
  return createOrFold<arith::CmpIOp>(predicate, first, valueOf(y));
}

Size GraphBuilder::choose(Predicate predicate, Size x, Size y, Size ifTrue,
                          Size ifFalse) {
  if (ifTrue == ifFalse)
    return ifTrue;
  Value holds = compare(predicate, x, y), first = valueOf(ifTrue);
  return getAsOpFoldResult(
      createOrFold<arith::SelectOp>(holds, first, valueOf(ifFalse)));
}

void GraphBuilder::check(Predicate predicate, Size x, Size y,
                         const Twine &complaint) {
  std::optional<int64_t> knownX = getConstantIntValue(x);
  std::optional<int64_t> knownY = getConstantIntValue(y);
  if (knownX && knownY)
    return require(
        arith::applyCmpPredicate(predicate, APInt(64, *knownX),
                                 APInt(64, *knownY)),
        "{0}",
        fillCheckMessage(complaint.str(), Twine(*knownX), Twine(*knownY)));
  if (isOneInteger(compare(predicate, x, y)))
    return;
  // The message takes its numbers from these operands, which a fold may swap.
  Value first = valueOf(x), second = valueOf(y);
  cf::AssertOp::create(*this,
                       arith::CmpIOp::create(*this, predicate, first, second),
                       complaint.str());
}

template <typename Rule>
auto GraphBuilder::applyRule(Rule rule) {
  SizeAlgebra algebra(*this, getLoc(),
                      [&](Value x, Value y, const Twine &complaint) {
                        check(Predicate::eq, x, y, complaint);
                      });
  auto result = rule(algebra);
  require(algebra.violation().empty(), "{0}", algebra.violation());
  return result;
}

/// A constant as an attribute, which makes the size static in a type.
static Size folded(Size size) {
  return isa<Value>(size) ? getAsOpFoldResult(cast<Value>(size)) : size;
}

Size GraphBuilder::ceilLog2(Size x) {
  Value last = createOrFold<arith::IndexCastOp>(
      getI64Type(), valueOf(atLeastZero(subtract(x, size(1)))));
  Value zeros = createOrFold<math::CountLeadingZerosOp>(last);
  return subtract(size(64),
                  createOrFold<arith::IndexCastOp>(getIndexType(), zeros));
}

static arith::MulIOp multiplicationOf(Size size) {
  auto value = dyn_cast<Value>(size);
  return value ? value.getDefiningOp<arith::MulIOp>() : nullptr;
}

Size GraphBuilder::product(ArrayRef<Size> sizes) {
  if (llvm::any_of(sizes, isZeroInteger))
    return size(0);
  Size total = size(1);
  for (Size factor : sizes) {
    std::array<Size, 2> both{total, factor};
    arith::MulIOp earlier = products.lookup({both[0], both[1]});
    if (earlier && earlier->getBlock() == getBlock() &&
        (getInsertionPoint() == getBlock()->end() ||
         earlier->isBeforeInBlock(&*getInsertionPoint()))) {
      total = earlier.getResult();
      continue;
    }
    total = folded(
        applyRule([&](SizeAlgebra &algebra) { return algebra.product(both); }));
    if (isa<Value>(both[0]) || isa<Value>(both[1]))
      products[{both[0], both[1]}] = products[{both[1], both[0]}] =
          multiplicationOf(total);
  }
  return total;
}

Shape factorsOf(ArrayRef<Size> sizes) {
  constexpr size_t kMaxFactors = 32;
  Shape factors(sizes);
  for (size_t next = 0;
       next < factors.size() && factors.size() < kMaxFactors;) {
    if (arith::MulIOp product = multiplicationOf(factors[next])) {
      factors[next] = folded(product.getLhs());
      factors.push_back(folded(product.getRhs()));
    } else {
      ++next;
    }
  }
  return factors;
}

Size GraphBuilder::quotient(ArrayRef<Size> whole, ArrayRef<Size> part) {
  // Cancelling first keeps [?, 12, 64] / [?, 64] static, and [? * 12] / [?].
  Shape above(whole), below(part);
  auto cancel = [&] {
    for (Size factor : std::exchange(below, {})) {
      if (auto *match = llvm::find(above, factor); match != above.end())
        above.erase(match);
      else
        below.push_back(factor);
    }
  };
  cancel();
  if (llvm::any_of(below, llvm::IsaPred<Value>)) {
    above = factorsOf(above);
    below = factorsOf(below);
    cancel();
  }
  Size total = product(above), divisor = product(below);
  if (isOneInteger(divisor))
    return total;
  return folded(applyRule([&](SizeAlgebra &algebra) {
    return algebra.divide(total, divisor, size(0),
                          "{0} is not a multiple of {1}");
  }));
}

void GraphBuilder::checkNotNegative(Size x) {
  check(Predicate::sge, x, size(0), "size {0} is negative");
}

Size GraphBuilder::same(Size x, Size y, const Twine &complaint) {
  return applyRule(
      [&](SizeAlgebra &algebra) { return algebra.same(x, y, complaint); });
}

Shape GraphBuilder::broadcast(ArrayRef<Size> x, ArrayRef<Size> y) {
  Shape result(x.size() > y.size() ? x : y);
  size_t shared = std::min(x.size(), y.size());
  for (auto [size, left, right] :
       llvm::zip_equal(MutableArrayRef(result).take_back(shared),
                       x.take_back(shared), y.take_back(shared))) {
    std::pair<Size, Size> both(settled(left), settled(right));
    size = broadcasts.lookup({both.first, both.second});
    if (!size)
      size = folded(applyRule([&](SizeAlgebra &algebra) {
        return algebra.broadcast(ArrayRef(both.first), ArrayRef(both.second),
                                 "sizes {0} and {1} do not broadcast")[0];
      }));
    if (isAtTop())
      broadcasts[{both.first, both.second}] = size;
    size = settled(size);
    if (modelOf(left) == modelOf(right))
      markAlike(size, left);
  }
  return result;
}

void GraphBuilder::markAlike(Size size, Size model) {
  if (isa<Value>(size) && isa<Value>(model))
    models.try_emplace(size, modelOf(model));
}

Size GraphBuilder::settled(Size size) const {
  while (Size other = equated.lookup(size))
    size = other;
  return size;
}

void GraphBuilder::equateAlike(ArrayRef<Size> from, ArrayRef<Size> to) {
  auto sizesLike = [&](ArrayRef<Size> sizes, Size model) {
    return llvm::filter_to_vector(
        sizes, [&](Size size) { return modelOf(size) == modelOf(model); });
  };
  for (Size size : from) {
    // With several on a side, the layer may mean to swap them.
    Shape others = sizesLike(to, size);
    if (!isAtTop() || others.size() != 1 || sizesLike(from, size).size() != 1 ||
        settled(size) == settled(others[0]))
      continue;
    check(Predicate::eq, size, others[0],
          "an axis of size {0} is reshaped to {1}, though the model gives both "
          "one name" +
              kAssumptionAdvice);
    equated[settled(size)] = settled(others[0]);
  }
}

} // namespace mlir::ref::importer
