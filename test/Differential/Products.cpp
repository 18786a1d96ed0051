#include "Products.h"

#include "Ops.h"

using namespace refops;
using namespace refops::differential;

Spelling differential::drawSpelling(Choices &choices) {
  return choices.pick({Spelling::Ref, Spelling::Ref, Spelling::Ref,
                       Spelling::Named, Spelling::Contract, Spelling::Generic});
}

static Shape resultShapeOf(const Product &product) {
  Shape shape = product.lhs.shape;
  shape.back() = product.rhs.shape.end()[product.isTransposed ? -2 : -1];
  return shape;
}

static bool broadcastsBatch(const Product &product) {
  return product.rhs.rank() > 2 &&
         llvm::ArrayRef(product.lhs.shape).drop_back(2) !=
             llvm::ArrayRef(product.rhs.shape).drop_back(2);
}

static Value withBias(Writer &writer, const Value &y, const Product &product) {
  return product.bias
             ? combine(writer, "arith.addf", y, *product.bias, {y.rank() - 1})
             : y;
}

static Value inRef(Writer &writer, const Product &product) {
  const auto &[lhs, rhs, isTransposed, bias] = product;
  Shape shape = resultShapeOf(product);
  Value y = writer.fresh(lhs.element, shape, writer.hideSizes(shape));
  if (lhs.rank() > 1 && (rhs.rank() > 2 || writer.choices.oneIn(4)))
    return withBias(writer,
                    writer.define(y,
                                  "ref.batch_matmul {0}, {1} {{{2}} : ({3}) -> "
                                  "{4}",
                                  lhs.name, rhs.name,
                                  isTransposed ? "transpose_rhs" : "",
                                  typesOf({lhs, rhs}), y.type()),
                    product);
  std::vector<Value> operands{lhs, rhs};
  if (bias)
    operands.push_back(*bias);
  return writer.define(
      y, "ref.fully_connected {0} {{keep_dims{1}} : ({2}) -> {3}",
      namesOf(operands), isTransposed ? ", transpose_weights" : "",
      typesOf(operands), y.type());
}

/// The loops are (batch..., m, n, k).
static std::string mapsOf(const Product &product) {
  int64_t n = product.lhs.rank() - 1, k = n + 1;
  Shape lhs = axesOf(product.lhs);
  lhs.back() = k;
  Texts rhs;
  for (int64_t axis : llvm::seq(product.rhs.rank() - 2))
    rhs.push_back(product.rhs.shape[axis] == product.lhs.shape[axis]
                      ? "d" + std::to_string(axis)
                      : "0");
  for (int64_t loop : product.isTransposed ? Shape{n, k} : Shape{k, n})
    rhs.push_back("d" + std::to_string(loop));
  return llvm::formatv("indexing_maps = [{0}, {1}, {2}]", mapOf(k + 1, lhs),
                       mapOf(k + 1, rhs), mapOf(k + 1, numbersBelow(k)));
}

/// `op` is "generic", or a named op that takes indexing maps.
static Value inLinalg(Writer &writer, llvm::StringRef op,
                      const Product &product) {
  const Element &element = product.lhs.element;
  Shape shape = resultShapeOf(product);
  auto n = static_cast<int64_t>(shape.size()) - 1;
  bool startsAsBias = product.bias && n > 0 && writer.choices.oneIn(2);
  Value start;
  if (startsAsBias) {
    Value empty = writer.empty(element, shape);
    Value bias = writer.castTo(*product.bias, {empty.declared.back()});
    start = writer.define(
        writer.like(empty, element),
        "linalg.broadcast ins({0}) outs({1}) dimensions = [{2}]",
        namesAndTypes(bias), namesAndTypes(empty), listOf(numbersBelow(n)));
  } else {
    start = drawStart(writer, element, shape);
  }

  std::string attributes = mapsOf(product), body;
  if (op == "generic") {
    Texts kinds(n + 1, "\"parallel\"");
    kinds.emplace_back("\"reduction\"");
    attributes =
        "{" + attributes + ", iterator_types = [" + listOf(kinds) + "]}";
    body = llvm::formatv(
        " {{\n  ^bb0(%a: {0}, %b: {0}, %sum: {0}):\n"
        "    %term = arith.mulf {1} : {0}\n"
        "    %next = arith.addf {2} : {0}\n"
        "    linalg.yield %next : {0}\n  }",
        element.text(), writer.choices.oneIn(4) ? "%b, %a" : "%a, %b",
        writer.choices.oneIn(4) ? "%term, %sum" : "%sum, %term");
  }
  Value y = writer.define(writer.like(start, element),
                          "linalg.{0} {1} ins({2}) outs({3}){4} -> {5}", op,
                          attributes, namesAndTypes({product.lhs, product.rhs}),
                          namesAndTypes(start), body, start.type());
  return startsAsBias ? y : withBias(writer, y, product);
}

/// As a matmul or a batch_matmul, between reshapes.
static Value inNamedOp(Writer &writer, Product product) {
  Shape shape = resultShapeOf(product);
  int64_t rank = std::min<int64_t>(product.rhs.rank(), 3);
  for (Value *operand : {&product.lhs, &product.rhs})
    while (operand->rank() > rank)
      *operand = merge(writer, *operand, 0);
  Value y = inLinalg(writer, rank == 2 ? "matmul" : "batch_matmul", product);
  for (int64_t axis = 0; y.shape.size() < shape.size(); ++axis)
    y = split(writer, y, axis, shape[axis]);
  return y;
}

Value differential::multiply(Writer &writer, Spelling spelling,
                             const Product &product) {
  if (spelling == Spelling::Ref)
    return inRef(writer, product);
  if (spelling == Spelling::Generic || broadcastsBatch(product))
    return inLinalg(writer, "generic", product);
  if (spelling == Spelling::Contract || product.lhs.rank() < 2 ||
      countOf(product.lhs.shape) == 0)
    return inLinalg(writer, "contract", product);
  return inNamedOp(writer, product);
}
