#include "Ops.h"

#include "llvm/ADT/Sequence.h"

using namespace refops;
using namespace refops::differential;
using llvm::formatv;
using llvm::StringRef;

Shape differential::numbersBelow(int64_t count) {
  auto numbers = llvm::seq(count);
  return {numbers.begin(), numbers.end()};
}

Shape differential::select(const Shape &numbers, const Shape &positions) {
  Shape selected;
  for (int64_t position : positions)
    selected.push_back(numbers[position]);
  return selected;
}

bool differential::isReal(const Value &x) { return isFloat(x.element.storage); }

bool differential::isNumber(const Value &x) {
  return !x.element.isQuantized() && x.element.storage != ElementType::Bool;
}

std::string differential::mapOf(size_t loops, const Texts &indices) {
  Texts dimensions;
  for (size_t loop : llvm::seq(loops))
    dimensions.push_back("d" + std::to_string(loop));
  return formatv("affine_map<({0}) -> ({1})>", listOf(dimensions),
                 listOf(indices));
}

std::string differential::mapOf(size_t loops, const Shape &indices) {
  Texts names;
  for (int64_t loop : indices)
    names.push_back("d" + std::to_string(loop));
  return mapOf(loops, names);
}

std::string differential::typesOf(llvm::ArrayRef<Value> values) {
  return listOf(llvm::map_to_vector(values, std::mem_fn(&Value::type)));
}

std::string differential::namesOf(llvm::ArrayRef<Value> values) {
  return listOf(llvm::map_to_vector(values, std::mem_fn(&Value::name)));
}

std::string differential::namesAndTypes(llvm::ArrayRef<Value> values) {
  return namesOf(values) + " : " + typesOf(values);
}

std::string differential::number(Writer &writer, const Element &element,
                                 double value) {
  return writer.scalar(isFloat(element.storage) ? "arith.constant {0:e8} : {1}"
                                                : "arith.constant {0:f0} : {1}",
                       value, element.text());
}

std::string differential::indexAsNumber(Writer &writer,
                                        const std::string &index,
                                        const Element &element) {
  if (isFloat(element.storage))
    return writer.scalar("arith.sitofp {0} : i32 to {1}",
                         indexAsNumber(writer, index, {ElementType::I32}),
                         element.text());
  std::string small =
      writer.scalar("arith.andi {0}, {1} : index", index, writer.index(3));
  return writer.scalar("arith.index_cast {0} : index to {1}", small,
                       element.text());
}

Value differential::filled(Writer &writer, const Value &empty, double value) {
  std::string scalar = number(writer, empty.element, value);
  return writer.define(writer.like(empty, empty.element),
                       "linalg.fill ins({0} : {1}) outs({2}) -> {3}", scalar,
                       empty.element.text(), namesAndTypes(empty),
                       empty.type());
}

Value differential::drawStart(Writer &writer, const Element &element,
                              const Shape &shape) {
  if (writer.choices.oneIn(3))
    return writer.partner(element, shape, 1);
  Value empty = writer.empty(element, shape);
  return filled(writer, empty, writer.choices.pick({0, 0, 1}));
}

Value differential::apply(Writer &writer, StringRef op, const Value &x) {
  return writer.define(writer.like(x, x.element), "{0} {1}", op,
                       namesAndTypes(x));
}

Value differential::cast(Writer &writer, StringRef op, const Value &x,
                         const Element &element) {
  Value y = writer.like(x, element);
  return writer.define(y, "{0} {1} to {2}", op, namesAndTypes(x), y.type());
}

Value differential::combine(Writer &writer, StringRef op, const Value &x,
                            const Value &other, const Shape &axes) {
  Value y = writer.like(x, x.element);
  if (axes == axesOf(x))
    return writer.define(y, "{0} {1}, {2}", op, x.name,
                         namesAndTypes(writer.castTo(other, x.declared)));
  Value empty = writer.emptyOf(x.element, x, axesOf(x));
  return writer.define(
      y,
      "linalg.generic {{indexing_maps = [{0}, {1}, {0}], iterator_types = "
      "[{2}]}\n      ins({3}) outs({4}) {{\n"
      "  ^bb0(%a: {5}, %b: {5}, %unused: {5}):\n"
      "    %c = {6} %a, %b : {5}\n"
      "    linalg.yield %c : {5}\n"
      "  } -> {7}",
      mapOf(x.rank(), axesOf(x)), mapOf(x.rank(), axes),
      listOf(Texts(x.rank(), "\"parallel\"")), namesAndTypes({x, other}),
      namesAndTypes(empty), x.element.text(), op, x.type());
}

Value differential::reduceInto(Writer &writer, StringRef op, const Value &x,
                               const Value &start, const Shape &reduced) {
  return writer.define(
      writer.like(start, x.element),
      "linalg.reduce {{ {0} } ins({1}) outs({2}) dimensions = [{3}]", op,
      namesAndTypes(x), namesAndTypes(start), listOf(reduced));
}

Value differential::softmaxAlong(Writer &writer, const Value &x, int64_t axis) {
  Value empty = writer.emptyOf(x.element, x, axesOf(x));
  return writer.define(
      writer.like(x, x.element),
      "linalg.softmax dimension({0}) ins({1}) outs({2}) -> {3}", axis,
      namesAndTypes(x), namesAndTypes(empty), x.type());
}

Value differential::permute(Writer &writer, const Value &x, const Shape &axes) {
  Value empty = writer.emptyOf(x.element, x, axes);
  return writer.define(
      writer.like(empty, x.element),
      "linalg.transpose ins({0}) outs({1}) permutation = [{2}]",
      namesAndTypes(x), namesAndTypes(empty), listOf(axes));
}

/// A value like `x`, yet to be defined.
static Value withNewAxis(Writer &writer, const Value &x, int64_t axis,
                         int64_t size) {
  Value y = writer.like(x, x.element);
  y.shape.insert(y.shape.begin() + axis, size);
  y.declared.insert(y.declared.begin() + axis, size);
  return y;
}

Value differential::repeat(Writer &writer, const Value &x, int64_t newAxis,
                           int64_t times) {
  Texts sizes;
  for (int64_t axis : axesOf(x))
    if (x.declared[axis] == kDynamic)
      sizes.push_back(writer.sizeOf(x, axis));
  Value empty = withNewAxis(writer, x, newAxis, times);
  writer.line("{0} = tensor.empty({1}) : {2}", empty.name, listOf(sizes),
              empty.type());
  return writer.define(writer.like(empty, x.element),
                       "linalg.broadcast ins({0}) outs({1}) dimensions = [{2}]",
                       namesAndTypes(x), namesAndTypes(empty), newAxis);
}

Value differential::join(Writer &writer, const Value &first,
                         const Value &second, int64_t axis) {
  Value y = writer.like(first, first.element);
  y.shape[axis] += second.shape[axis];
  for (int64_t each : axesOf(y)) {
    int known = (first.declared[each] != kDynamic) +
                (second.declared[each] != kDynamic);
    y.declared[each] =
        known > (each == axis ? 1 : 0) ? y.shape[each] : kDynamic;
  }
  return writer.define(y, "tensor.concat dim({0}) {1}, {2} : ({3}) -> {4}",
                       axis, first.name, second.name, typesOf({first, second}),
                       y.type());
}

/// The axes of a tensor of rank `rank + 1`, with `axis` and the next together.
static std::string groupsOf(int64_t rank, int64_t axis) {
  Texts groups;
  for (int64_t each : llvm::seq(rank))
    groups.push_back(each == axis
                         ? formatv("[{0}, {1}]", each, each + 1).str()
                         : formatv("[{0}]", each + (each > axis)).str());
  return listOf(groups);
}

Value differential::merge(Writer &writer, const Value &x, int64_t axis) {
  Value y = writer.like(x, x.element);
  y.shape[axis] *= y.shape[axis + 1];
  if (y.declared[axis] != kDynamic)
    y.declared[axis] =
        y.declared[axis + 1] == kDynamic ? kDynamic : y.shape[axis];
  y.shape.erase(y.shape.begin() + axis + 1);
  y.declared.erase(y.declared.begin() + axis + 1);
  return writer.define(y, "tensor.collapse_shape {0} [{1}] : {2} into {3}",
                       x.name, groupsOf(y.rank(), axis), x.type(), y.type());
}

Value differential::split(Writer &writer, const Value &x, int64_t axis,
                          int64_t outer) {
  Texts sizes;
  for (int64_t each : axesOf(x))
    sizes.push_back(writer.sizeOf(x, each));
  Value y = withNewAxis(writer, x, axis, outer);
  int64_t inner = y.shape[axis + 1] /= outer;
  std::string whole = sizes[axis];
  sizes[axis] = std::to_string(inner);
  sizes.insert(sizes.begin() + axis, std::to_string(outer));
  y.declared[axis + 1] = inner;
  if (x.declared[axis] == kDynamic) {
    bool isOuter = inner != 0 && writer.choices.oneIn(2);
    int64_t unknown = isOuter ? axis : axis + 1;
    y.declared[unknown] = kDynamic;
    sizes[unknown] = writer.scalar("arith.divui {0}, {1} : index", whole,
                                   writer.index(isOuter ? inner : outer));
  }
  return writer.define(
      y, "tensor.expand_shape {0} [{1}] output_shape [{2}] : {3} into {4}",
      x.name, groupsOf(x.rank(), axis), listOf(sizes), x.type(), y.type());
}
