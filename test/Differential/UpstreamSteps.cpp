// The upstream ops that compute between the layers of real networks.

#include "Ops.h"
#include "Steps.h"

using namespace refops;
using namespace refops::differential;

Value differential::unary(Writer &writer, const Value &x) {
  if (!isReal(x))
    return x;
  llvm::StringRef op = writer.choices.pick(
      {"arith.negf", "math.absf", "math.tanh", "math.erf", "math.floor",
       "math.roundeven", "math.exp", "math.sqrt", "math.log1p"});
  if (op == "math.exp")
    return apply(writer, op,
                 apply(writer, "arith.negf", apply(writer, "math.absf", x)));
  if (op == "math.sqrt" || op == "math.log1p")
    return apply(writer, op, apply(writer, "math.absf", x));
  return apply(writer, op, x);
}

Value differential::binary(Writer &writer, const Value &x) {
  if (x.element.isQuantized())
    return x;
  Choices &choices = writer.choices;
  const char *op = isReal(x)
                       ? choices.pick({"arith.addf", "arith.subf", "arith.mulf",
                                       "arith.maximumf", "arith.minimumf"})
                       : choices.pick({"arith.xori", "arith.andi", "arith.ori",
                                       "arith.addi", "arith.subi"});
  bool broadcasts = choices.oneIn(3);
  Shape axes;
  for (int64_t axis : axesOf(x))
    if (!broadcasts || !choices.oneIn(2))
      axes.push_back(axis);
  return combine(writer, op, x,
                 writer.partner(x.element, select(x.shape, axes), 1), axes);
}

Value differential::choose(Writer &writer, const Value &x) {
  if (x.element.isQuantized())
    return x;
  Value other =
      writer.castTo(writer.partner(x.element, x.shape, 1), x.declared);
  Value y = writer.like(x, x.element);
  if (writer.choices.oneIn(2))
    return writer.define(y, "arith.select {0}, {1}, {2}", writer.condition(),
                         x.name, namesAndTypes(other));
  Value mask = writer.castTo(writer.partner({ElementType::Bool}, x.shape, 1),
                             x.declared);
  return writer.define(y, "arith.select {0}, {1}, {2} : {3}", mask.name, x.name,
                       other.name, typesOf({mask, x}));
}

Value differential::convert(Writer &writer, const Value &x) {
  Choices &choices = writer.choices;
  Element f32{ElementType::F32};
  if (x.element.isQuantized())
    return cast(writer, "quant.dcast", x, f32);
  if (x.element.storage == ElementType::Bool)
    return cast(writer, "arith.uitofp", x, f32);
  // Later floats must not overflow, which they may do in one order only.
  if (x.element.storage == ElementType::I32)
    return cast(writer, "arith.trunci", x, {ElementType::I8});
  if (x.element.storage != ElementType::F32)
    return cast(writer, isReal(x) ? "arith.extf" : "arith.sitofp", x, f32);

  ElementType storage =
      choices.pick({ElementType::I8, ElementType::U8, ElementType::I16,
                    ElementType::F16, ElementType::BF16, ElementType::Bool});
  if (isFloat(storage))
    return cast(writer, "arith.truncf", x, {storage});
  if (storage == ElementType::Bool) {
    Value other = writer.castTo(writer.operand(f32, x.shape, 1), x.declared);
    return writer.define(writer.like(x, {storage}), "arith.cmpf {0}, {1}, {2}",
                         choices.pick({"ogt", "ule"}), x.name,
                         namesAndTypes(other));
  }
  int64_t axis = choices.below(x.rank() + 1) - 1;
  if (axis < 0 || x.shape[axis] == 0 || !choices.oneIn(3))
    return cast(writer, "quant.qcast", x,
                writer.drawQuantized(storage, kMagnitude));
  Element perAxis =
      writer.drawQuantized(storage, kMagnitude, axis, x.shape[axis]);
  return cast(writer, "quant.dcast", cast(writer, "quant.qcast", x, perAxis),
              f32);
}

Value differential::reduce(Writer &writer, const Value &x) {
  if (x.element.isQuantized() || x.rank() == 0)
    return x;
  Choices &choices = writer.choices;
  Shape kept, reduced;
  int64_t surely = choices.below(x.rank());
  for (int64_t axis : axesOf(x))
    (axis == surely || choices.oneIn(4) ? reduced : kept).push_back(axis);
  const char *op = isReal(x)
                       ? choices.pick({"arith.addf", "arith.addf",
                                       "arith.maximumf", "arith.minimumf"})
                       : choices.pick({"arith.ori", "arith.addi"});
  Value start =
      writer.castTo(drawStart(writer, x.element, select(x.shape, kept)),
                    select(x.declared, kept));
  return reduceInto(writer, op, x, start, reduced);
}

Value differential::softmax(Writer &writer, const Value &x) {
  if (!isReal(x) || x.rank() == 0)
    return x;
  return softmaxAlong(writer, x, x.rank() - 1 - writer.choices.below(x.rank()));
}
