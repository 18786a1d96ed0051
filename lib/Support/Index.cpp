#include "Support/Index.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ref {

constexpr auto kNoWrap = arith::IntegerOverflowFlags::nsw;

Index::Index(OpsBuilder &b, OpFoldResult value) : builder(&b) {
  if (std::optional<int64_t> number = getConstantIntValue(value))
    constant = *number;
  else
    variable = cast<Value>(value);
}

Value Index::build(OpsBuilder &b) const {
  if (variable && constant == 0)
    return variable;
  Value number = arith::ConstantIndexOp::create(b, constant);
  return variable ? arith::AddIOp::create(b, variable, number, kNoWrap)
                  : number;
}

template <typename Op>
Index Index::apply(const Index &x, const Index &y) {
  OpsBuilder &b = *(x.variable ? x : y).builder;
  Value first = x.build(b);
  auto op = Op::create(b, first, y.build(b));
  if constexpr (llvm::is_one_of<Op, arith::SubIOp, arith::MulIOp>::value)
    op.setOverflowFlags(kNoWrap);
  return {b, op.getResult()};
}

Index operator+(const Index &x, const Index &y) {
  Index sum = x.variable ? x : y;
  if (x.variable && y.variable)
    sum.variable =
        arith::AddIOp::create(*x.builder, x.variable, y.variable, kNoWrap);
  sum.constant = x.constant + y.constant;
  return sum;
}

Index operator-(const Index &x, const Index &y) {
  if (x.variable == y.variable)
    return x.constant - y.constant;
  return y.variable ? Index::apply<arith::SubIOp>(x, y) : x + -y.constant;
}

Index operator*(const Index &x, const Index &y) {
  if (x.variable && y.variable)
    return Index::apply<arith::MulIOp>(x, y);
  if (y.variable)
    return y * x;
  if (!x.variable || y.constant == 0)
    return x.constant * y.constant;
  if (y.constant == 1)
    return x;
  return Index::apply<arith::MulIOp>(x + -x.constant, y) +
         x.constant * y.constant;
}

Index operator/(const Index &x, const Index &y) {
  if (y.is(1) || x.is(0))
    return x;
  if (x.variable || y.variable)
    return Index::apply<arith::DivUIOp>(x, y);
  return x.constant / y.constant;
}

Index operator%(const Index &x, const Index &y) {
  if (y.is(1) || x.is(0))
    return 0;
  if (x.variable || y.variable)
    return Index::apply<arith::RemUIOp>(x, y);
  return x.constant % y.constant;
}

Index min(const Index &x, const Index &y) {
  if (x.variable == y.variable)
    return x.constant < y.constant ? x : y;
  return Index::apply<arith::MinSIOp>(x, y);
}

Index max(const Index &x, const Index &y) {
  if (x.variable == y.variable)
    return x.constant > y.constant ? x : y;
  return Index::apply<arith::MaxSIOp>(x, y);
}

SmallVector<Index> delinearize(Index flat, ArrayRef<Index> counts) {
  SmallVector<Index> indices(counts.size());
  const auto *outermost =
      llvm::find_if(counts, [](const Index &count) { return !count.is(1); });
  for (size_t i = counts.size(); i-- > 0;) {
    if (&counts[i] == outermost) {
      indices[i] = flat;
      break;
    }
    indices[i] = flat % counts[i];
    flat = flat / counts[i];
  }
  return indices;
}

Extent Extent::slice(int64_t first, int64_t limit) const {
  Extent part{std::min(limit, width - first)};
  if (count)
    part.count = min(max(*count - first, 0), part.width);
  return part;
}

Values forEach(OpsBuilder &b, const Interval &range, int64_t step, Values state,
               function_ref<Values(const Index &, Values)> body) {
  std::optional<int64_t> length = (range.end - range.begin).known();
  if (length && *length <= 0)
    return state;
  if (length && *length <= step)
    return body(range.begin, std::move(state));
  Value begin = range.begin.build(b), end = range.end.build(b);
  return scf::ForOp::create(
             b, begin, end, Index(step).build(b), state,
             [&](OpBuilder &, Location, Value position, ValueRange carried) {
               scf::YieldOp::create(b, body({b, position}, carried));
             })
      .getResults();
}

void forEach(OpsBuilder &b, const Interval &range, int64_t step,
             function_ref<void(const Index &)> body) {
  forEach(b, range, step, {}, [&](const Index &position, Values none) {
    body(position);
    return none;
  });
}

Interval Share::byWork(OpsBuilder &b, const Index &total,
                       function_ref<Index(const Index &)> workOf) const {
  Value zero = Index(0).build(b);
  Index all(b, forEach(b, {0, total}, 1, {zero},
                       [&](const Index &item, const Values &before) {
                         return Values{
                             (Index(b, before[0]) + workOf(item)).build(b)};
                       })[0]);
  // Each item goes to the share that holds its middle.
  Values counts = forEach(
      b, {0, total}, 1, Values(3, zero),
      [&](const Index &item, const Values &before) {
        Index done(b, before[2]), work = workOf(item);
        Index owner = (done * 2 + work) * parts / (all * 2);
        auto count = [&](int64_t side) {
          return (Index(b, before[side]) + min(max(part + side - owner, 0), 1))
              .build(b);
        };
        return Values{count(0), count(1), (done + work).build(b)};
      });
  return {{b, counts[0]}, {b, counts[1]}};
}

Values ifEqual(OpsBuilder &b, const Index &x, const Index &y,
               function_ref<Values()> then, function_ref<Values()> otherwise) {
  if (x.known() && y.known())
    return x.known() == y.known() ? then() : otherwise();
  Value left = x.build(b), right = y.build(b);
  return scf::IfOp::create(
             b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, left, right),
             [&](OpBuilder &, Location) { scf::YieldOp::create(b, then()); },
             [&](OpBuilder &, Location) {
               scf::YieldOp::create(b, otherwise());
             })
      .getResults();
}

} // namespace mlir::ref
