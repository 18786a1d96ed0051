// Builds the function of one graph, and knows each tensor's sizes on the way.
//
// Between layers, a tensor has the element type that the model gives it: it may
// be unsigned or quantized. Upstream ops work on its signless storage.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_GRAPHBUILDER_H
#define REFOPS_LIB_IMPORT_BUILDERS_GRAPHBUILDER_H

#include "Conversion/Arithmetic.h"
#include "Dialect/Sizes.h"
#include "IR/Blocks.h"
#include "Import/Refusal.h"
#include "Sizes/SizeAnalysis.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ref::importer {

using Values = SmallVector<Value, 2>;
using Integers = SmallVector<int64_t>;
using Predicate = arith::CmpIPredicate;

inline RankedTensorType typeOf(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}
inline Type elementOf(Value tensor) { return typeOf(tensor).getElementType(); }
inline int64_t rankOf(Value tensor) { return typeOf(tensor).getRank(); }

/// The signless integer behind an unsigned or quantized type; any other type
/// itself.
Type storageType(Type element);

/// The tensor of storage values that `tensor` is a cast of, or else itself.
Value withoutCasts(Value tensor);

/// The tensor that `tensor` is a reshape of, or else itself.
Value withoutReshapes(Value tensor);

/// Refuses a shape past the limits. Sizes may be ShapedType::kDynamic.
RankedTensorType tensorType(ArrayRef<int64_t> shape, Type element);
RankedTensorType tensorType(ArrayRef<Size> shape, Type element);

/// A position among `count` axes; a negative one counts from the end.
int64_t axisOf(int64_t axis, int64_t count);

/// The set of `axes` among `count`.
llvm::SmallBitVector axesOf(ArrayRef<int64_t> axes, int64_t count);

/// A type as messages show it.
std::string describe(Type type);

void requireRank(Value tensor, int64_t rank, StringRef role);

/// The verifier's complaint, or nothing.
std::string faultOf(Operation *op);
void requireValid(Operation *op);

/// The sizes, with each product of others taken apart.
Shape factorsOf(ArrayRef<Size> sizes);

class GraphBuilder : public OpsBuilder {
public:
  /// Adds a function without arguments or results to the module.
  GraphBuilder(ModuleOp module, StringRef name);

  func::FuncOp function() const { return entry; }
  Value addArgument(RankedTensorType type, StringRef name,
                    ArrayRef<StringRef> dimensions);

  /// Names the location of the ops that follow.
  void beginLayer(StringRef name, StringRef type);

  /// What the graph's own layers have given so far, by name.
  std::vector<std::pair<StringRef, Value>> layerResults;

  /// Two `?` that are known to be equal are the same Size, so most dynamic
  /// tensors need neither a check nor a broadcast.
  Shape shapeOf(Value tensor);
  /// Records the sizes of a new tensor, and returns it.
  Value shaped(Value tensor, ArrayRef<Size> shape);

  /// Whether only a call can know it.
  bool dependsOnValues(Size size) {
    auto value = dyn_cast<Value>(size);
    return value && analysis.lastReadFor(value);
  }

  /// The size as a number. `role` names it in the refusal of a `?`.
  int64_t fixed(Size size, StringRef role);
  /// Whether a refusal may go away once the inputs' sizes are fixed.
  bool wantsFixedSizes = false;
  /// Whether a layer may build its usual case alone, under a check that carries
  /// kAssumptionAdvice.
  bool mayAssume = true;

  /// The element at a row-major position of a static tensor. Asking twice gives
  /// one value, so that a difference of two sums can cancel.
  Value elementAt(Value tensor, int64_t position);

  /// The same bits as another element type of the same storage.
  Value retype(Value tensor, Type element);
  Value storageOf(Value tensor) {
    return retype(tensor, storageType(elementOf(tensor)));
  }

  /// A layer may absorb the op that gave its input only if nothing else reads
  /// that input. Otherwise the op would run twice.
  void markShared(Value tensor) {
    shared.insert(tensor);
    shared.insert(unrounded.lookup_or(tensor, tensor));
  }
  bool isShared(Value tensor) const { return shared.contains(tensor); }

  /// The f32 that each computed f16 was rounded from. Later arithmetic goes on
  /// from that, or a norm that is spelled out would overflow in its squares.
  DenseMap<Value, Value> unrounded;
  /// The integers behind the real result of a quantized convolution.
  DenseMap<Value, QuantizedSums> sumsBehind;
  /// Branches that were refused. They are kept, since their values are keys
  /// here.
  SmallVector<OwningOpRef<Operation *>> abandoned;

  /// What stands behind each result of fromBlocks.
  DenseMap<Value, Blocks> inBlocks;

  // Arithmetic on sizes, folded where they are static.

  Size size(int64_t value) { return getIndexAttr(value); }
  Value valueOf(Size size);
  template <typename Op>
  Size compute(Size x, Size y) {
    Value first = valueOf(x);
    return getAsOpFoldResult(createOrFold<Op>(first, valueOf(y)));
  }
  /// `x predicate y ? ifTrue : ifFalse`
  Size choose(Predicate predicate, Size x, Size y, Size ifTrue, Size ifFalse);
  Size atLeastZero(Size x) {
    return choose(Predicate::slt, x, size(0), size(0), x);
  }
  Size add(Size x, Size y) { return compute<arith::AddIOp>(x, y); }
  Size subtract(Size x, Size y) { return compute<arith::SubIOp>(x, y); }
  /// A negative index counts from the end of an axis of `size`.
  Size wrapped(Size index, Size size) {
    return choose(Predicate::slt, index, this->size(0), add(index, size),
                  index);
  }
  /// The least n for which 2^n reaches `x`.
  Size ceilLog2(Size x);
  /// The same factors give the same size.
  Size product(ArrayRef<Size> sizes);
  /// The size that gives `part` as many elements as `whole`.
  Size quotient(ArrayRef<Size> whole, ArrayRef<Size> part);

  // Each of these refuses static sizes that break its rule, and has dynamic
  // ones checked at run time. In a complaint, {0} and {1} are the two sizes.

  void check(Predicate predicate, Size x, Size y, const Twine &complaint);
  void checkNotNegative(Size x);
  Size same(Size x, Size y, const Twine &complaint);
  Shape broadcast(ArrayRef<Size> x, ArrayRef<Size> y);

  // Sizes may be alike without being equal: dimensions of one name, and what
  // broadcasts or cuts a table to them. Exporters name carelessly, so they are
  // held to be equal only where a layer makes no sense otherwise.

  void markAlike(Size size, Size model);
  /// Checks each `?` of `from` against one of `to` that it is alike, and from
  /// then on takes it for that one.
  void equateAlike(ArrayRef<Size> from, ArrayRef<Size> to);
  /// The size that `size` has been equated with, or itself.
  Size settled(Size size) const;

private:
  Size modelOf(Size size) const { return models.lookup_or(size, size); }
  /// Whether what is built here is there for all later layers.
  bool isAtTop() { return getBlock() == &entry.front(); }

  template <typename Rule>
  auto applyRule(Rule rule);
  /// `x predicate y`, as an i1.
  Value compare(Predicate predicate, Size x, Size y);

  func::FuncOp entry;
  SizeAnalysis analysis;
  /// The run-time sizes of tensors, none of which is negative.
  DenseSet<Value> extents;
  using SizeKey = PointerUnion<Attribute, Value>;
  DenseMap<SizeKey, Size> models, equated;
  llvm::StringMap<Size> namedSizes;
  DenseMap<std::pair<SizeKey, SizeKey>, Size> broadcasts;
  DenseMap<std::pair<SizeKey, SizeKey>, arith::MulIOp> products;
  DenseSet<Value> shared;
  DenseMap<std::pair<Value, int64_t>, Value> elements;
};

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_GRAPHBUILDER_H
