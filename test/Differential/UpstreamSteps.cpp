// The upstream ops that stand between the layers of real networks.

#include "Steps.h"

#include "llvm/ADT/Sequence.h"

using namespace refops;
using namespace refops::differential;
using llvm::formatv;

static Shape axesOf(const Value &x) {
  auto axes = llvm::seq(x.rank());
  return {axes.begin(), axes.end()};
}

static bool isReal(const Value &x) { return isFloat(x.element.storage); }

static std::string mapOf(const Value &x, const Shape &axes) {
  auto names = [](const Shape &numbers) {
    std::vector<std::string> dimensions;
    for (int64_t number : numbers)
      dimensions.push_back("d" + std::to_string(number));
    return listOf(dimensions);
  };
  return formatv("affine_map<({0}) -> ({1})>", names(axesOf(x)), names(axes));
}

static Value apply(Writer &writer, llvm::StringRef op, const Value &x) {
  Value y = writer.like(x, x.element);
  writer.line("{0} = {1} {2} : {3}", y.name, op, x.name, x.type());
  return y;
}

static Value cast(Writer &writer, llvm::StringRef op, const Value &x,
                  const Element &element) {
  Value y = writer.like(x, element);
  writer.line("{0} = {1} {2} : {3} to {4}", y.name, op, x.name, x.type(),
              y.type());
  return y;
}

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
  const char *op =
      isReal(x) ? choices.pick({"arith.addf", "arith.subf", "arith.mulf",
                                "arith.maximumf", "arith.minimumf"})
                : choices.pick({"arith.xori", "arith.andi", "arith.ori"});
  bool broadcasts = choices.oneIn(2);
  Shape axes, shape, declared;
  for (int64_t axis : axesOf(x))
    if (!broadcasts || !choices.oneIn(2)) {
      axes.push_back(axis);
      shape.push_back(x.shape[axis]);
      declared.push_back(x.declared[axis]);
    }
  Value other = writer.castTo(writer.operand(x.element, shape, 1), declared);
  Value y = writer.like(x, x.element);
  if (!broadcasts) {
    writer.line("{0} = {1} {2}, {3} : {4}", y.name, op, x.name, other.name,
                x.type());
    return y;
  }
  Value empty = writer.emptyOf(x.element, x, axesOf(x));
  writer.line("{0} = linalg.generic {{indexing_maps = [{1}, {2}, {1}], "
              "iterator_types = [{3}]}",
              y.name, mapOf(x, axesOf(x)), mapOf(x, axes),
              listOf(std::vector<std::string>(x.rank(), "\"parallel\"")));
  writer.line("    ins({0}, {1} : {2}, {3}) outs({4} : {2}) {{", x.name,
              other.name, x.type(), other.type(), empty.name);
  writer.line("^bb0(%a: {0}, %b: {0}, %unused: {0}):", x.element.text());
  writer.line("  %c = {0} %a, %b : {1}", op, x.element.text());
  writer.line("  linalg.yield %c : {0}", x.element.text());
  writer.line("} -> {0}", x.type());
  return y;
}

Value differential::convert(Writer &writer, const Value &x) {
  Choices &choices = writer.choices;
  Element f32{ElementType::F32};
  if (x.element.isQuantized())
    return cast(writer, "quant.dcast", x, f32);
  if (x.element.storage == ElementType::Bool)
    return cast(writer, "arith.uitofp", x, f32);
  if (x.element.storage != ElementType::F32)
    return cast(writer, isReal(x) ? "arith.extf" : "arith.sitofp", x, f32);

  ElementType storage =
      choices.pick({ElementType::I8, ElementType::U8, ElementType::I16,
                    ElementType::F16, ElementType::BF16, ElementType::Bool});
  if (isFloat(storage))
    return cast(writer, "arith.truncf", x, {storage});
  if (storage == ElementType::Bool) {
    Value other = writer.castTo(writer.operand(f32, x.shape, 1), x.declared);
    Value y = writer.like(x, {storage});
    writer.line("{0} = arith.cmpf {1}, {2}, {3} : {4}", y.name,
                choices.pick({"ogt", "ule"}), x.name, other.name, x.type());
    return y;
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
  // A long sum in half precision may be anything.
  const char *op = isReal(x)
                       ? choices.pick({"arith.maximumf", "arith.minimumf"})
                       : choices.pick({"arith.ori", "arith.addi"});
  if (x.element.storage == ElementType::F32 && choices.below(3) != 0)
    op = "arith.addf";

  Value init = writer.emptyOf(x.element, x, kept);
  if (choices.oneIn(3)) {
    init =
        writer.castTo(writer.operand(x.element, init.shape, 1), init.declared);
  } else {
    std::string zero = writer.freshName(), empty = init.name;
    init.name = writer.freshName();
    writer.line("{0} = arith.constant {1} : {2}", zero, isReal(x) ? "0.0" : "0",
                x.element.text());
    writer.line("{0} = linalg.fill ins({1} : {2}) outs({3} : {4}) -> {4}",
                init.name, zero, x.element.text(), empty, init.type());
  }
  Value y = writer.like(init, x.element);
  writer.line("{0} = linalg.reduce {{ {1} } ins({2} : {3}) outs({4} : {5}) "
              "dimensions = [{6}]",
              y.name, op, x.name, x.type(), init.name, init.type(),
              listOf(reduced));
  return y;
}

Value differential::softmax(Writer &writer, const Value &x) {
  if (x.element.storage != ElementType::F32 || x.rank() == 0)
    return x;
  Value empty = writer.emptyOf(x.element, x, axesOf(x));
  Value y = writer.like(x, x.element);
  writer.line("{0} = linalg.softmax dimension({1}) ins({2} : {3}) "
              "outs({4} : {3}) -> {3}",
              y.name, x.rank() - 1 - writer.choices.below(x.rank()), x.name,
              x.type(), empty.name);
  return y;
}

Value differential::transpose(Writer &writer, const Value &x) {
  if (x.rank() < 2)
    return x;
  Shape axes = axesOf(x);
  std::swap(axes[x.rank() - 1], axes[x.rank() - 2]);
  for (int64_t axis : llvm::seq(x.rank() - 2))
    std::swap(axes[axis], axes[axis + writer.choices.below(x.rank() - axis)]);
  Value empty = writer.emptyOf(x.element, x, axes);
  Value y = writer.like(empty, x.element);
  writer.line("{0} = linalg.transpose ins({1} : {2}) outs({3} : {4}) "
              "permutation = [{5}]",
              y.name, x.name, x.type(), empty.name, y.type(), listOf(axes));
  return y;
}

Value differential::slice(Writer &writer, const Value &x) {
  if (x.rank() == 0 || countOf(x.shape) == 0)
    return x;
  Choices &choices = writer.choices;
  int64_t axis = choices.below(x.rank());
  Shape offsets(x.rank(), 0), strides(x.rank(), 1);
  Value y = writer.like(x, x.element);
  offsets[axis] = choices.below(x.shape[axis]);
  strides[axis] = choices.pick({1, 1, 2, 3});
  int64_t most = (x.shape[axis] - offsets[axis] - 1) / strides[axis] + 1;
  y.declared[axis] = y.shape[axis] = most - choices.below(most);
  std::vector<std::string> sizes;
  for (int64_t each : axesOf(x))
    sizes.push_back(writer.sizeOf(each == axis ? y : x, each));
  writer.line("{0} = tensor.extract_slice {1}[{2}] [{3}] [{4}] : {5} to {6}",
              y.name, x.name, listOf(offsets), listOf(sizes), listOf(strides),
              x.type(), y.type());
  return y;
}

Value differential::concat(Writer &writer, const Value &x) {
  if (x.rank() == 0)
    return x;
  Choices &choices = writer.choices;
  int64_t axis = choices.below(x.rank());
  Shape shape = x.shape;
  shape[axis] = writer.drawSize(x.shape[axis] + 2);
  Value first = x;
  Value second =
      choices.oneIn(4) ? x : writer.operand(x.element, shape, kMagnitude);
  if (choices.oneIn(2))
    std::swap(first, second);
  Value y = writer.like(x, x.element);
  y.shape[axis] = first.shape[axis] + second.shape[axis];
  for (int64_t each : axesOf(x)) {
    int known = (first.declared[each] != kDynamic) +
                (second.declared[each] != kDynamic);
    y.declared[each] =
        known > (each == axis ? 1 : 0) ? y.shape[each] : kDynamic;
  }
  writer.line("{0} = tensor.concat dim({1}) {2}, {3} : ({4}, {5}) -> {6}",
              y.name, axis, first.name, second.name, first.type(),
              second.type(), y.type());
  return y;
}

/// The axes of a tensor of rank `rank + 1`, with `axis` and the next together.
static std::string groupsOf(int64_t rank, int64_t axis) {
  std::vector<std::string> groups;
  for (int64_t each : llvm::seq(rank))
    groups.push_back(each == axis
                         ? formatv("[{0}, {1}]", each, each + 1).str()
                         : formatv("[{0}]", each + (each > axis)).str());
  return listOf(groups);
}

Value differential::reshape(Writer &writer, const Value &x) {
  if (x.rank() == 0)
    return x;
  Choices &choices = writer.choices;
  int64_t axis = choices.below(x.rank());
  Value y = writer.like(x, x.element);
  if (axis + 1 < x.rank() && choices.oneIn(2)) {
    y.shape[axis] *= y.shape[axis + 1];
    if (y.declared[axis] != kDynamic)
      y.declared[axis] =
          y.declared[axis + 1] == kDynamic ? kDynamic : y.shape[axis];
    y.shape.erase(y.shape.begin() + axis + 1);
    y.declared.erase(y.declared.begin() + axis + 1);
    writer.line("{0} = tensor.collapse_shape {1} [{2}] : {3} into {4}", y.name,
                x.name, groupsOf(y.rank(), axis), x.type(), y.type());
    return y;
  }

  int64_t factor = choices.between(1, 4);
  if (x.declared[axis] == kDynamic || x.shape[axis] % factor != 0)
    factor = 1;
  if (factor != 1)
    y.declared[axis] = y.shape[axis] /= factor;
  std::vector<std::string> sizes;
  for (int64_t each : axesOf(x))
    sizes.push_back(writer.sizeOf(x.declared[each] == kDynamic ? x : y, each));
  int64_t position = axis + choices.below(2);
  y.shape.insert(y.shape.begin() + position, factor);
  y.declared.insert(y.declared.begin() + position, factor);
  sizes.insert(sizes.begin() + position, std::to_string(factor));
  writer.line(
      "{0} = tensor.expand_shape {1} [{2}] output_shape [{3}] : {4} into {5}",
      y.name, x.name, groupsOf(x.rank(), axis), listOf(sizes), x.type(),
      y.type());
  return y;
}

/// Up to two steps that keep the type, and the scf.yield.
static void writeBody(Writer &writer, Value x) {
  for (int64_t steps = writer.choices.below(3); steps > 0; --steps)
    x = writer.choices.pick<Step>(
        {recurrentLayer, recurrentLayer, unary, binary})(writer, x);
  writer.line("scf.yield {0} : {1}", x.name, x.type());
}

Value differential::loop(Writer &writer, const Value &x) {
  int64_t trips = writer.choices.pick({2, 3, 1, 0});
  std::string end = writer.choices.oneIn(2)
                        ? writer.scalarArgument(ElementType::I64, "index",
                                                static_cast<double>(trips))
                        : writer.index(trips);
  std::string begin = writer.index(0), step = writer.index(1);
  Value y = writer.like(x, x.element), carried = writer.like(x, x.element);
  writer.line("{0} = scf.for {1} = {2} to {3} step {4} iter_args({5} = {6}) "
              "-> {7} {{",
              y.name, writer.freshName(), begin, end, step, carried.name,
              x.name, x.type());
  writeBody(writer, carried);
  writer.line("}");
  return y;
}

Value differential::branch(Writer &writer, const Value &x) {
  std::string condition =
      writer.scalarArgument(ElementType::Bool, "i1", writer.choices.oneIn(2));
  Value y = writer.like(x, x.element);
  writer.line("{0} = scf.if {1} -> {2} {{", y.name, condition, x.type());
  writeBody(writer, x);
  writer.line("} else {{");
  writeBody(writer, x);
  writer.line("}");
  return y;
}
