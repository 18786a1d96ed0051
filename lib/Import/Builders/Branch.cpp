#include "Import/Builders/Branch.h"

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Sequence.h"
#include "Import/Builders/Shapes.h"
#include "Sizes/Sources.h"
#include "Target/Assumptions.h"

namespace mlir::ref::importer {

Value asBoolean(GraphBuilder &b, Value condition) {
  return convert(b, reshape(b, condition, {}), b.getI1Type());
}

static Size flagOf(GraphBuilder &b, Value condition) {
  return sizesOf(b, convert(b, asBoolean(b, condition), b.getI64Type()),
                 "condition")[0];
}

std::optional<bool> knownCondition(GraphBuilder &b, Value condition) {
  std::optional<int64_t> known = getConstantIntValue(flagOf(b, condition));
  return known ? std::optional(*known != 0) : std::nullopt;
}

Fork::Fork(GraphBuilder &b, LayerLog &log, Value condition)
    : b(b), log(log), flag(flagOf(b, condition)),
      draft(scf::IfOp::create(b, onlyElementOf(b, asBoolean(b, condition)),
                              /*withElseRegion=*/true)),
      wantsSizes(!b.dependsOnValues(flag)) {}

Fork::~Fork() {
  draft->dropAllReferences();
  draft->remove();
  b.abandoned.emplace_back(draft);
}

void Fork::extend(bool holds, function_ref<void()> build) {
  if (isRefused(holds))
    return;
  // It follows whatever has been built meanwhile.
  draft->moveBefore(b.getBlock(), b.getInsertionPoint());
  OpBuilder::InsertionGuard guard(b);
  Location loc = b.getLoc();
  b.setInsertionPoint(side(holds)->getTerminator());
  bool wanted = std::exchange(b.wantsFixedSizes, false);
  refusals[holds] = log.apart(build);
  if (isRefused(holds))
    wantsSizes |= std::exchange(b.wantsFixedSizes, false);
  b.wantsFixedSizes |= wanted;
  b.setLoc(loc);
}

static bool differInRank(Value x, Value y) {
  return x && y && !isSequence(x) && !isSequence(y) && rankOf(x) != rankOf(y);
}

/// Whether it is made of scalars, as a shape is.
static bool isSpelledOut(Value x) {
  return x && !isSequence(x) && isKnown(x) && !elementOf(x).isFloat() &&
         (dataOf(x) || withoutCasts(x).getDefiningOp<tensor::FromElementsOp>());
}

bool Fork::meetsAt(const Results &results) const {
  return isRefused(false) || isRefused(true) ||
         llvm::none_of(llvm::zip(results[0], results[1]), [](auto both) {
           auto [x, y] = both;
           return differInRank(x, y) || (isSpelledOut(x) && isSpelledOut(y) &&
                                         x.getType() != y.getType());
         });
}

Values Fork::takeOnly(bool holds, Values results) {
  // Braces have a meaning in a check's message.
  std::string complaint = kRefusedBranch.str();
  for (char letter : refusals[!holds])
    complaint.append(letter == '{' ? 2 : 1, letter == '\n' ? ' ' : letter);
  b.check(Predicate::eq, flag, b.size(holds),
          complaint + (wantsSizes ? kAssumptionAdvice.str() : ""));
  for (Operation &op :
       llvm::make_early_inc_range(side(holds)->without_terminator()))
    op.moveBefore(b.getBlock(), b.getInsertionPoint());
  return results;
}

/// Null if only the side itself can tell. Serves for any scalars.
Size Fork::joinSizes(Size ifFalse, Size ifTrue) {
  for (Size size : {ifFalse, ifTrue})
    if (isa<Value>(size) && !hoistOutOf(draft, cast<Value>(size)))
      return {};
  if (isEqualConstantIntOrValue(ifFalse, ifTrue))
    return ifTrue;
  Value first = b.valueOf(ifTrue);
  return b.createOrFold<arith::SelectOp>(draft.getCondition(), first,
                                         b.valueOf(ifFalse));
}

/// A result that need not pass through the branch, or null.
Value Fork::joinKnown(Value ifFalse, Value ifTrue) {
  if (ifFalse == ifTrue)
    return ifTrue;
  if (!isSpelledOut(ifFalse) || !isSpelledOut(ifTrue) ||
      ifFalse.getType() != ifTrue.getType())
    return {};
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(draft);
  Values elements = elementsOf(b, ifFalse);
  for (auto [element, other] : llvm::zip(elements, elementsOf(b, ifTrue))) {
    Size either = joinSizes(element, other);
    if (!either)
      return {};
    element = cast<Value>(either);
  }
  return fromElements(b, b.shapeOf(ifTrue), elementOf(ifTrue), elements);
}

Values Fork::joinTensors(const Results &results) {
  Values joined;
  SmallVector<std::pair<size_t, Shape>> passed;
  SmallVector<Type> types;
  for (auto [index, x, y] : llvm::enumerate(results[0], results[1])) {
    require(!x || !y || (elementOf(x) == elementOf(y) && !differInRank(x, y)),
            "its branches must give results of one type and rank");
    if (joined.emplace_back(joinKnown(x, y)) || !x || !y)
      continue;
    Shape shapes[2];
    for (bool holds : {false, true}) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPoint(side(holds)->getTerminator());
      shapes[holds] = b.shapeOf(results[holds][index]);
    }
    for (auto [size, other] : llvm::zip(shapes[0], shapes[1]))
      size = joinSizes(size, other);
    types.push_back(tensorType(shapes[0], storageType(elementOf(x))));
    passed.emplace_back(index, shapes[0]);
  }

  auto op = scf::IfOp::create(b, types, draft.getCondition());
  for (bool holds : {false, true}) {
    OpBuilder::InsertionGuard guard(b);
    Operation *yield = side(holds)->getTerminator();
    b.setInsertionPoint(yield);
    for (auto [result, type] : llvm::zip(passed, types))
      yield->insertOperands(
          yield->getNumOperands(),
          b.createOrFold<tensor::CastOp>(
              type, b.storageOf(results[holds][result.first])));
  }
  for (auto [from, to] : llvm::zip(draft->getRegions(), op->getRegions()))
    to.takeBody(from);
  for (auto [result, tensor] : llvm::zip(passed, op.getResults())) {
    auto &[index, shape] = result;
    for (auto [axis, size] : llvm::enumerate(shape))
      if (!size)
        size = tensor::DimOp::create(b, tensor, axis).getResult();
    joined[index] =
        b.retype(b.shaped(tensor, shape), elementOf(results[0][index]));
  }
  return joined;
}

Values Fork::join(Results results) {
  draft->moveBefore(b.getBlock(), b.getInsertionPoint());
  if (isRefused(false) && isRefused(true)) {
    b.wantsFixedSizes |= wantsSizes;
    refuse("in a branch, {0}\n  and in the other, {1}", refusals[true],
           refusals[false]);
  }
  // Exporters put the rare case first, such as a batch of one that is squeezed.
  if (!isRefused(false) && !isRefused(true) && !b.dependsOnValues(flag) &&
      !llvm::equal(results[0], results[1], std::not_fn(differInRank)))
    refusals[true] = "its results have other ranks";
  // PyTorch writes a constant of rank 0 for a side that raises an exception.
  for (bool holds : {false, true})
    for (auto [own, other] : llvm::zip(results[holds], results[!holds]))
      if (!isRefused(!holds) && differInRank(own, other) && dataOf(own) &&
          rankOf(own) == 0)
        refusals[holds] = "it gives a mere number where the other has a tensor";
  if (isRefused(false) || isRefused(true))
    return takeOnly(isRefused(false), results[isRefused(false)]);

  require(results[0].size() == results[1].size(),
          "its branches have {0} and {1} results", results[1].size(),
          results[0].size());
  // Each sequence is passed on as its parts.
  Results parts;
  Values joined;
  for (bool holds : {false, true}) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(side(holds)->getTerminator());
    joined.clear();
    for (auto [own, other] : llvm::zip(results[holds], results[!holds]))
      parts[holds].append(
          partsOf(joined.emplace_back(inCommonForm(b, own, other, draft))));
  }
  Values tensors = joinTensors(parts);
  ArrayRef<Value> rest = tensors;
  for (Value &result : joined)
    result = withParts(b, result, rest);
  return joined;
}

Values branch(GraphBuilder &b, LayerLog &log, Value condition,
              function_ref<Values(bool holds)> build) {
  if (std::optional<bool> holds = knownCondition(b, condition))
    return build(*holds);
  Fork fork(b, log, condition);
  Fork::Results results;
  for (bool holds : {true, false})
    fork.extend(holds, [&] { results[holds] = build(holds); });
  return fork.join(results);
}

} // namespace mlir::ref::importer
