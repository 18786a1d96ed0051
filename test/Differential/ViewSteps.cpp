// The ops that only move elements about.

#include "Ops.h"
#include "Steps.h"

using namespace refops;
using namespace refops::differential;
using llvm::formatv;

Value differential::transpose(Writer &writer, const Value &x) {
  if (x.rank() < 2)
    return x;
  Shape axes = axesOf(x);
  std::swap(axes[x.rank() - 1], axes[x.rank() - 2]);
  if (x.rank() > 2)
    writer.choices.shuffle(axes);
  return permute(writer, x, axes);
}

Value differential::broadcast(Writer &writer, const Value &x) {
  if (x.rank() > 4)
    return x;
  int64_t axis = writer.choices.below(x.rank() + 1);
  return repeat(writer, x, axis, writer.drawSize(writer.roomFor(x.shape)));
}

namespace {

struct Slice {
  /// "[offsets] [sizes] [strides]".
  std::string text;
  /// Yet to be defined.
  Value part;
};

} // namespace

/// With `wanted`, the slice has those sizes, and keeps every axis.
static Slice drawSlice(Writer &writer, const Value &x,
                       std::optional<Shape> wanted = std::nullopt) {
  Choices &choices = writer.choices;
  Texts offsets, sizes, strides;
  Value part = writer.fresh(x.element, {}, {});
  for (auto [axis, whole] : llvm::enumerate(x.shape)) {
    int64_t size = whole;
    if (wanted)
      size = (*wanted)[axis];
    else if (whole > 0 && choices.oneIn(2))
      size = choices.oneIn(2)    ? 1
             : choices.oneIn(20) ? 0
                                 : choices.between(1, whole);
    int64_t stride = choices.pick({1, 1, 2, 3});
    if ((size - 1) * stride >= whole || size == 0)
      stride = 1;
    offsets.push_back(writer.offset(std::max<int64_t>(
        whole - 1 - std::max<int64_t>(size - 1, 0) * stride, 0)));
    strides.push_back(choices.oneIn(10)
                          ? writer.scalarArgument(ElementType::I64, "index",
                                                  static_cast<double>(stride))
                          : std::to_string(stride));
    // The verifier wants a static slice to start inside its source.
    sizes.push_back(whole == 0 ? writer.index(0) : writer.size(size));
    if (whole == 0)
      offsets.back() = writer.index(0);
    if (sizes.back() == "1" && !wanted && choices.oneIn(2))
      continue;
    part.shape.push_back(size);
    part.declared.push_back(sizes.back()[0] == '%' ? kDynamic : size);
  }
  return {formatv("[{0}] [{1}] [{2}]", listOf(offsets), listOf(sizes),
                  listOf(strides)),
          part};
}

static Value extract(Writer &writer, const Value &x, const Slice &slice) {
  return writer.define(slice.part, "tensor.extract_slice {0}{1} : {2} to {3}",
                       x.name, slice.text, x.type(), slice.part.type());
}

static Value insert(Writer &writer, const Value &part, const Value &x,
                    const Slice &slice) {
  Value typed = writer.castTo(part, slice.part.declared);
  return writer.define(writer.like(x, x.element),
                       "tensor.insert_slice {0} into {1}{2} : {3} into {4}",
                       typed.name, x.name, slice.text, typed.type(), x.type());
}

Value differential::slice(Writer &writer, const Value &x) {
  return x.rank() == 0 ? x : extract(writer, x, drawSlice(writer, x));
}

Value differential::gatherOne(Writer &writer, const Value &x) {
  if (x.rank() == 0 || countOf(x.shape) == 0 || !isNumber(x))
    return x;
  int64_t axis = writer.choices.below(x.rank());
  Shape kept = axesOf(x);
  kept.erase(kept.begin() + axis);
  // Past a shorter axis, vector code reads the last element and cannot fail.
  writer.needsItsSizes = true;
  Value position = writer.fresh({ElementType::I64}, {}, {});
  writer.line("{0} = tensor.from_elements {1} : {2}", position.name,
              writer.scalarArgument(
                  ElementType::I64, "i64",
                  static_cast<double>(writer.choices.below(x.shape[axis]))),
              position.type());
  Value empty = writer.emptyOf(x.element, x, kept),
        result = writer.like(empty, x.element);
  std::string element = writer.freshName();
  writer.line("{0} = linalg.generic {{indexing_maps = [{1}, {2}], "
              "iterator_types = [{3}]} ins({4}) outs({5}) {{",
              result.name, mapOf(kept.size(), Shape()),
              mapOf(kept.size(), axesOf(empty)),
              listOf(Texts(kept.size(), "\"parallel\"")),
              namesAndTypes(position), namesAndTypes(empty));
  writer.line("^bb0({0}: i64, {1}: {2}):", element, writer.freshName(),
              x.element.text());
  Texts indices;
  for (int64_t loop : axesOf(empty))
    indices.push_back(writer.scalar("linalg.index {0} : index", loop));
  indices.insert(indices.begin() + axis,
                 writer.scalar("arith.index_cast {0} : i64 to index", element));
  writer.line("linalg.yield {0} : {1}",
              writer.scalar("tensor.extract {0}[{1}] : {2}", x.name,
                            listOf(indices), x.type()),
              x.element.text());
  writer.line("} -> {0}", result.type());
  return writer.offer(result);
}

Value differential::updateSlice(Writer &writer, const Value &x) {
  if (x.rank() == 0)
    return x;
  Choices &choices = writer.choices;
  Slice slice = drawSlice(writer, x);
  if (choices.oneIn(3))
    return insert(writer,
                  writer.partner(x.element, slice.part.shape, kMagnitude), x,
                  slice);
  Value part = extract(writer, x, slice);
  return insert(writer, drawTypeKeepingStep(writer, part), x, slice);
}

Value differential::overlay(Writer &writer, const Value &x, Value patch) {
  if (patch.element.text() != x.element.text() || x.rank() == 0)
    return x;
  while (patch.rank() > x.rank())
    patch = merge(writer, patch, writer.choices.below(patch.rank() - 1));
  while (patch.rank() < x.rank())
    patch = repeat(writer, patch, 0, 1);
  Shape common;
  for (auto [a, b] : llvm::zip(x.shape, patch.shape))
    common.push_back(std::min(a, b));
  patch = extract(writer, patch, drawSlice(writer, patch, common));
  return insert(writer, patch, x, drawSlice(writer, x, common));
}

Value differential::updateElement(Writer &writer, const Value &x) {
  if (countOf(x.shape) == 0 || x.element.isQuantized())
    return x;
  auto drawIndices = [&] {
    Texts indices;
    for (int64_t size : x.shape) {
      std::string offset = writer.offset(size - 1);
      indices.push_back(offset[0] == '%' ? offset
                                         : writer.index(std::stoll(offset)));
    }
    return listOf(indices);
  };
  auto read = [&](const Value &source) {
    return writer.scalar("tensor.extract {0}[{1}] : {2}", source.name,
                         drawIndices(), source.type());
  };
  std::string first = read(x);
  std::string second = read(writer.partner(x.element, x.shape, 1));
  std::string sum = writer.scalar("{0} {1}, {2} : {3}",
                                  isReal(x) ? "arith.addf" : "arith.addi",
                                  first, second, x.element.text());
  std::string indices = drawIndices();
  return writer.define(writer.like(x, x.element),
                       "tensor.insert {0} into {1}[{2}] : {3}", sum, x.name,
                       indices, x.type());
}

Value differential::padBy(Writer &writer, const Value &x, const Shape &before,
                          const Shape &after, double value) {
  Choices &choices = writer.choices;
  Value y = writer.like(x, x.element);
  Texts low, high, indices;
  for (auto [axis, size, declared] : llvm::enumerate(y.shape, y.declared)) {
    for (Texts *side : {&low, &high}) {
      int64_t added = (side == &low ? before : after)[axis];
      side->push_back(writer.size(added));
      size += added;
      declared =
          declared == kDynamic || side->back()[0] == '%' ? kDynamic : size;
    }
    indices.push_back(writer.freshName());
  }
  std::string element = x.element.text();
  std::string padding = number(writer, x.element, value);
  writer.line("{0} = tensor.pad {1} {2}low[{3}] high[{4}] {{", y.name, x.name,
              choices.oneIn(4) ? "nofold " : "", listOf(low), listOf(high));
  writer.line("^bb0({0:$[: index, ]}: index):",
              llvm::make_range(indices.begin(), indices.end()));
  if (choices.oneIn(4))
    padding = indexAsNumber(writer, indices.back(), x.element);
  writer.line("tensor.yield {0} : {1}", padding, element);
  writer.line("} : {0} to {1}", x.type(), y.type());
  return writer.offer(y);
}

Value differential::pad(Writer &writer, const Value &x) {
  if (!isNumber(x) || x.rank() == 0 || writer.roomFor(x.shape) < 2)
    return x;
  Shape before(x.rank()), after(x.rank());
  for (int64_t &added : llvm::concat<int64_t>(before, after))
    added = writer.choices.pick({0, 0, 0, 1, 2, 3});
  return padBy(writer, x, before, after, writer.choices.pick({0, 3}));
}

Value differential::concat(Writer &writer, const Value &x) {
  if (x.rank() == 0 || writer.roomFor(x.shape) < 2)
    return x;
  Choices &choices = writer.choices;
  int64_t axis = choices.below(x.rank());
  Shape shape = x.shape;
  if (choices.oneIn(2))
    shape[axis] = writer.drawSize(x.shape[axis] + 2);
  Value other = writer.partner(x.element, shape, kMagnitude);
  return choices.oneIn(2) ? join(writer, other, x, axis)
                          : join(writer, x, other, axis);
}

/// By tensor.reshape, to the same sizes in another order.
static Value reorderSizes(Writer &writer, const Value &x) {
  Shape axes = axesOf(x);
  writer.choices.shuffle(axes);
  Texts sizes;
  for (int64_t axis : axes)
    sizes.push_back(x.declared[axis] == kDynamic ? writer.sizeOf(x, axis)
                                                 : writer.index(x.shape[axis]));
  std::string type = formatv("tensor<{0}xindex>", x.rank());
  std::string shape =
      writer.scalar("tensor.from_elements {0} : {1}", listOf(sizes), type);
  Value y =
      writer.fresh(x.element, select(x.shape, axes), select(x.declared, axes));
  return writer.define(y, "tensor.reshape {0}({1}) : ({2}, {3}) -> {4}", x.name,
                       shape, x.type(), type, y.type());
}

Value differential::reshape(Writer &writer, const Value &x) {
  if (x.rank() == 0)
    return x;
  Choices &choices = writer.choices;
  if (choices.oneIn(6))
    return reorderSizes(writer, x);
  if (choices.oneIn(8))
    return writer.castTo(x, writer.hideSizes(x.shape));
  int64_t axis = choices.below(x.rank());
  if (axis + 1 < x.rank() && (x.rank() > 4 || choices.oneIn(2)))
    return merge(writer, x, axis);
  int64_t size = x.shape[axis], factor = choices.between(1, 4);
  if (size % factor != 0)
    factor = 1;
  return split(writer, x, axis,
               size > 0 && choices.oneIn(2) ? size / factor : factor);
}
