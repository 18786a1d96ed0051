#include "Import/Builders/Loop.h"

#include "Import/Builders/Branch.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Sequence.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "Target/Loops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/ScopeExit.h"

namespace mlir::ref::importer {

/// Exporters write such a limit for none, so nothing is laid out for it.
constexpr int64_t kEndless = INT32_MAX;

static Value flagOf(GraphBuilder &b, Value condition) {
  if (!condition)
    return integerConstant(b, b.getI1Type(), 1);
  return onlyElementOf(b, asBoolean(b, condition));
}

static bool isTrue(Value flag) {
  return getConstantIntValue(flag).value_or(0) != 0;
}

namespace {

/// One tensor that is carried.
class Part {
public:
  Part(GraphBuilder &b, Value first) : first(first), shape(b.shapeOf(first)) {}

  /// Notes the sizes that a trip changes, and returns whether any is new.
  bool widenFor(GraphBuilder &b, Value next) {
    require(elementOf(next) == elementOf(first) &&
                rankOf(next) == rankOf(first),
            "a trip must keep the type and rank of what it carries, but turns "
            "{0} into {1}",
            describe(first.getType()), describe(next.getType()));
    Shape before = shape;
    for (auto [size, given] : llvm::zip(shape, b.shapeOf(next)))
      if (size && !isEqualConstantIntOrValue(size, given))
        size = {};
    return shape != before;
  }

  void lengthen() { shape[0] = {}; }

  bool resizes() const { return llvm::is_contained(shape, Size()); }

  /// As the loop carries it. A counter or a flag is a scalar.
  Type type() const {
    Type element = storageType(elementOf(first));
    if (!resizes() && element.isInteger() && llvm::all_of(shape, isOneInteger))
      return element;
    Integers sizes(typeOf(first).getShape());
    for (auto [size, kept] : llvm::zip(sizes, shape))
      size = kept ? size : ShapedType::kDynamic;
    return tensorType(sizes, element);
  }

  Value passed(GraphBuilder &b, Value tensor) const {
    return isa<TensorType>(type())
               ? b.createOrFold<tensor::CastOp>(type(), b.storageOf(tensor))
               : onlyElementOf(b, tensor);
  }

  Value received(GraphBuilder &b, Value value) const {
    if (!isa<TensorType>(value.getType()))
      value = tensor::SplatOp::create(b, value, Integers(shape.size(), 1));
    Shape sizes = shape;
    for (auto [axis, size] : llvm::enumerate(sizes))
      if (!size)
        size = tensor::DimOp::create(b, value, axis).getResult();
    return b.retype(b.shaped(value, sizes), elementOf(first));
  }

  Value first;

private:
  /// Null where it changes.
  Shape shape;
};

/// A tensor or a sequence that is carried.
struct Carried {
  Carried(GraphBuilder &b, Value first) : first(first) {
    for (Value part : partsOf(first))
      parts.emplace_back(b, part);
  }

  /// From the next of `values`.
  Value received(GraphBuilder &b, function_ref<Value(Type)> next) const {
    Values tensors;
    for (const Part &part : parts)
      tensors.push_back(part.received(b, next(part.type())));
    ArrayRef<Value> all = tensors;
    return withParts(b, first, all);
  }

  Value first;
  SmallVector<Part, 1> parts;
};

/// Builds a trip in an op of no meaning, until it shows which loop is needed.
class LoopBuilder {
public:
  LoopBuilder(GraphBuilder &b, Size limit, Value starts, ArrayRef<Value> first)
      : b(b), loc(b.getLoc()), limit(limit), starts(flagOf(b, starts)) {
    for (Value value : first)
      carried.emplace_back(b, value);
  }

  /// Empty if it has to be built again.
  std::optional<Values> attempt(TripFn build) {
    draft = scf::ExecuteRegionOp::create(b, TypeRange());
    llvm::scope_exit abandon([&] {
      draft->dropAllReferences();
      draft->remove();
      b.abandoned.emplace_back(draft);
    });
    body = &draft.getRegion().emplaceBlock();
    Values given;
    Trip trip = within([&] {
      Value number = body->addArgument(b.getI64Type(), loc);
      for (const Carried &one : carried)
        given.push_back(argumentFor(one));
      // As a splat, it is known to change from trip to trip.
      return build(tensor::SplatOp::create(b, number, Integers()), given);
    });
    b.setLoc(loc);
    require(trip.carried.size() == carried.size(),
            "its body takes {0} values, but gives {1}", carried.size(),
            trip.carried.size());
    if (llvm::is_contained(trip.rows, Value()))
      return Values(carried.size() + trip.rows.size());
    bool isSettled = true;
    for (auto [one, next, same] : llvm::zip(carried, trip.carried, given)) {
      next = next ? next : same;
      isSettled &= settle(one, next);
    }
    if (!isSettled)
      return std::nullopt;

    Value goesOn = within([&] { return flagOf(b, trip.goesOn); });
    bool isCounted = isTrue(starts) && isTrue(goesOn) && limit &&
                     !b.dependsOnValues(limit) &&
                     getConstantIntValue(limit).value_or(0) < kEndless;
    for (Value row : trip.rows)
      trip.carried.push_back(collect(row, isCounted));
    return finish(trip.carried, isCounted ? Value() : goesOn);
  }

private:
  template <typename Build>
  std::invoke_result_t<Build> within(const Build &build) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(body);
    return build();
  }

  Value argumentFor(const Carried &one) {
    return one.received(
        b, [&](Type type) { return body->addArgument(type, loc); });
  }

  /// Whether `one` can hold `next`. If not, it is changed so that it may.
  bool settle(Carried &one, Value &next) {
    if (Value first = inCommonForm(b, one.first, next, draft);
        first != one.first) {
      one = Carried(b, first);
      return false;
    }
    return within([&] {
      next = inCommonForm(b, next, one.first, draft);
      bool widens = false;
      for (auto [part, tensor] : llvm::zip_equal(one.parts, partsOf(next)))
        widens |= part.widenFor(b, tensor);
      return !widens;
    });
  }

  /// Carries one sequence more, and gives it with the row in it.
  Value collect(Value row, bool isCounted) {
    require(!isSequence(row), "it cannot collect a sequence from each trip");
    Value first = emptyFor(b, row, draft);
    if (isCounted && partsOf(first).size() == 1) {
      Shape shape = b.shapeOf(partsOf(first)[0]),
            offsets(shape.size(), b.size(0));
      shape[0] = b.atLeastZero(limit);
      Value all =
          tensor::EmptyOp::create(b, shape, storageType(elementOf(row)));
      carried.emplace_back(
          b, unstack(b, b.retype(b.shaped(all, shape), elementOf(row))));
      return within([&] {
        offsets[0] = convertElements(b, body->getArgument(0), b.getIndexType());
        return unstack(b,
                       insertSlice(b, partsOf(argumentFor(carried.back()))[0],
                                   unsqueeze(b, row, 0), offsets));
      });
    }
    Carried &one = carried.emplace_back(b, first);
    for (Part &part : one.parts)
      part.lengthen();
    return within([&] { return insert(b, argumentFor(one), row); });
  }

  /// With a condition, an scf.while; else an scf.for.
  Values finish(ArrayRef<Value> next, Value goesOn) {
    Values inits, yielded;
    Integers resized;
    if (goesOn)
      inits.push_back(trips(b.size(0)));
    for (auto [one, value] : llvm::zip_equal(carried, next)) {
      for (auto [part, tensor] : llvm::zip_equal(one.parts, partsOf(value))) {
        if (part.resizes())
          resized.push_back(static_cast<int64_t>(inits.size()));
        inits.push_back(part.passed(b, part.first));
        OpBuilder::InsertionGuard guard(b);
        b.setInsertionPointToEnd(body);
        yielded.push_back(part.passed(b, tensor));
      }
    }
    Operation *op = goesOn ? buildWhile(inits) : buildFor(inits);
    op->getRegions().back().takeBody(draft.getRegion());
    within([&] {
      if (goesOn)
        yielded.insert(yielded.begin(),
                       {goesOn, arith::AddIOp::create(b, body->getArgument(0),
                                                      trips(b.size(1)))});
      return scf::YieldOp::create(b, yielded);
    });
    if (!resized.empty())
      op->setAttr(kResizesAttr, b.getDenseI64ArrayAttr(resized));
    unsigned position = goesOn ? 1 : 0;
    return llvm::map_to_vector<2>(carried, [&](const Carried &one) {
      return one.received(b, [&](Type) { return op->getResult(position++); });
    });
  }

  /// As an i64, since an index may have 32 bits.
  Value trips(Size count) {
    return b.createOrFold<arith::IndexCastOp>(b.getI64Type(), b.valueOf(count));
  }

  Operation *buildFor(ArrayRef<Value> inits) {
    Value begin = trips(b.size(0)), end = trips(limit);
    return scf::ForOp::create(b, begin, end, trips(b.size(1)), inits);
  }

  /// It carries the condition ahead of the rest.
  Operation *buildWhile(Values inits) {
    SmallVector<Type> types(ValueRange(inits).getTypes());
    inits.insert(inits.begin(), starts);
    return scf::WhileOp::create(
        b, types, inits,
        [&](OpBuilder &, Location, ValueRange all) {
          Value holds = all[0];
          if (limit)
            holds = arith::AndIOp::create(
                b, holds,
                arith::CmpIOp::create(b, Predicate::slt, all[1], trips(limit)));
          scf::ConditionOp::create(b, holds, all.drop_front());
        },
        nullptr);
  }

  GraphBuilder &b;
  Location loc;
  Size limit;
  Value starts;
  SmallVector<Carried, 0> carried;
  scf::ExecuteRegionOp draft;
  Block *body = nullptr;
};

} // namespace

Values loop(GraphBuilder &b, Size limit, Value starts, Values initial,
            TripFn build) {
  if (llvm::is_contained(initial, Value()))
    return Values(initial.size());
  LoopBuilder builder(b, limit, starts, initial);
  std::optional<Values> results;
  while (!results)
    results = builder.attempt(build);
  return *results;
}

Value concatSequence(GraphBuilder &b, Value sequence, int64_t axis,
                     bool isNew) {
  if (Value all = concatAtOnce(b, sequence, axis, isNew))
    return all;
  auto at = [&](Size position) {
    Value x = tensorAt(b, sequence, position);
    return x && isNew ? unsqueeze(b, x, axis) : x;
  };
  Value first = at(b.size(0));
  if (!first)
    return {};
  return loop(b, b.subtract(lengthOf(b, sequence), b.size(1)), {}, {first},
              [&](Value number, Values all) -> Trip {
                Size position = b.add(sizesOf(b, number, "trip")[0], b.size(1));
                return {{concat(b, {all[0], at(position)}, axis)}};
              })[0];
}

} // namespace mlir::ref::importer
