#include "Import/Builders/Einsum.h"

#include "Import/Builders/Broadcast.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Products.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Shapes.h"

#include "llvm/ADT/StringExtras.h"

namespace mlir::ref::importer {

namespace {

/// Letters label axes as their character codes. The axes of an ellipsis count
/// up to -1.
struct Term {
  Value tensor;
  Integers labels;

  bool has(int64_t label) const { return llvm::is_contained(labels, label); }
  int64_t axisOf(int64_t label) const {
    return llvm::find(labels, label) - labels.begin();
  }
};

} // namespace

/// `open` is how many axes an ellipsis stands for.
static Integers labelsOf(StringRef text, int64_t open) {
  Integers labels;
  for (bool hasEllipsis = false; !text.empty();) {
    if (!hasEllipsis && text.consume_front("...")) {
      hasEllipsis = true;
      llvm::append_range(labels, llvm::seq<int64_t>(-open, 0));
      continue;
    }
    require(llvm::isAlpha(text.front()), "its equation cannot have {0} there",
            quoted(text.take_front()));
    labels.push_back(text.front());
    text = text.drop_front();
  }
  return labels;
}

/// Leaves each label once.
static Term diagonalOf(GraphBuilder &b, const Term &term) {
  Term result;
  Shape shape;
  SmallVector<AffineExpr> loops;
  for (auto [label, size] : llvm::zip(term.labels, b.shapeOf(term.tensor))) {
    if (!result.has(label)) {
      result.labels.push_back(label);
      shape.push_back(size);
    }
    Size &own = shape[result.axisOf(label)];
    own = b.same(own, size, "sizes {0} and {1} have one label");
    loops.push_back(b.getAffineDimExpr(result.axisOf(label)));
  }
  if (result.labels == term.labels)
    return term;
  Value storage = b.storageOf(term.tensor);
  Indexed input{storage,
                AffineMap::get(shape.size(), 0, loops, b.getContext())};
  Value diagonal = mapElements(b, shape, elementOf(storage), input,
                               [](ValueRange in) { return in[0]; });
  result.tensor = withTypeOf(b, b.shaped(diagonal, shape), term.tensor);
  return result;
}

static Term sumAllBut(GraphBuilder &b, const Term &term,
                      function_ref<bool(int64_t)> isKept) {
  Term result;
  Integers axes;
  for (auto [axis, label] : llvm::enumerate(term.labels))
    if (isKept(label))
      result.labels.push_back(label);
    else
      axes.push_back(static_cast<int64_t>(axis));
  result.tensor = reduce(b, Binary::Add, term.tensor, axes, /*keepDims=*/false);
  return result;
}

static Value arranged(GraphBuilder &b, const Term &term,
                      ArrayRef<int64_t> labels) {
  return transpose(b, term.tensor,
                   llvm::map_to_vector(labels, [&](int64_t label) {
                     return term.axisOf(label);
                   }));
}

/// Sums over the labels that both have and nothing later needs.
static Term contract(GraphBuilder &b, const Term &x, const Term &y,
                     function_ref<bool(int64_t)> isKept) {
  Integers batch, rows, columns, summed;
  for (int64_t label : x.labels)
    (!y.has(label) ? rows : isKept(label) ? batch : summed).push_back(label);
  for (int64_t label : y.labels)
    if (!x.has(label))
      columns.push_back(label);
  auto sizesOf = [&](const Term &term, ArrayRef<int64_t> labels) {
    Shape shape = b.shapeOf(term.tensor);
    return llvm::map_to_vector(
        labels, [&](int64_t label) { return shape[term.axisOf(label)]; });
  };
  auto joined = [&](ArrayRef<int64_t> first, ArrayRef<int64_t> second) {
    return llvm::to_vector(
        llvm::concat<const int64_t>(ArrayRef(batch), first, second));
  };

  // Both are read along the summed axes, which a product takes as they are.
  Shape depth = b.broadcast(sizesOf(x, summed), sizesOf(y, summed));
  auto matricesOf = [&](const Term &term, ArrayRef<int64_t> own) {
    Shape shape = sizesOf(term, batch);
    shape.append({b.product(sizesOf(term, own)), b.product(depth)});
    return reshape(b, expand(b, arranged(b, term, joined(own, summed)), depth),
                   shape);
  };
  Value lhs = matricesOf(x, rows), rhs = matricesOf(y, columns), product;
  if (summed.empty()) {
    product = binary(b, Binary::Mul, lhs, moveAxis(b, rhs, -1, -2));
  } else {
    BatchMatmulOptions options;
    options.transposeRhs = true;
    product = matmul(b, lhs, rhs, options);
  }

  Shape shape(ArrayRef<Size>(b.shapeOf(product)).drop_back(2));
  shape.append(sizesOf(x, rows));
  shape.append(sizesOf(y, columns));
  return {reshape(b, product, shape), joined(rows, columns)};
}

/// Without an arrow, the result has the labels that occur once, sorted.
static Integers impliedLabels(ArrayRef<Term> terms) {
  std::map<int64_t, int64_t> counts;
  for (const Term &term : terms)
    for (int64_t label : term.labels)
      ++counts[label];
  Integers labels;
  for (auto [label, count] : counts)
    if (label < 0 || count == 1)
      labels.push_back(label);
  return labels;
}

Value einsum(GraphBuilder &b, StringRef equation, ArrayRef<Value> operands) {
  requireSameElements(operands);
  std::string text = equation.str();
  llvm::erase(text, ' ');
  auto [left, right] = StringRef(text).split("->");
  SmallVector<StringRef> parts;
  left.split(parts, ',');
  require(parts.size() == operands.size(),
          "its equation has {0} terms for {1} inputs", parts.size(),
          operands.size());

  SmallVector<Term> terms;
  int64_t mostOpen = 0;
  for (auto [part, operand] : llvm::zip(parts, operands)) {
    int64_t open =
        std::max<int64_t>(0, rankOf(operand) - labelsOf(part, 0).size());
    terms.push_back({widened(b, operand), labelsOf(part, open)});
    require(static_cast<int64_t>(terms.back().labels.size()) == rankOf(operand),
            "the term {0} does not fit an input of rank {1}", quoted(part),
            rankOf(operand));
    mostOpen = std::max(mostOpen, open);
  }
  Integers wanted = left.size() == text.size() ? impliedLabels(terms)
                                               : labelsOf(right, mostOpen);

  DenseMap<int64_t, size_t> lastUse;
  for (auto [index, term] : llvm::enumerate(terms))
    for (int64_t label : term.labels)
      lastUse[label] = index;
  for (int64_t label : wanted) {
    require(lastUse.lookup_or(label, terms.size()) < terms.size(),
            "its result's labels must be distinct, and be among its inputs'");
    lastUse[label] = terms.size();
  }

  Term result;
  for (size_t index : llvm::seq(terms.size())) {
    auto isKept = [&](int64_t label) { return lastUse[label] > index; };
    Term next = sumAllBut(b, diagonalOf(b, terms[index]), [&](int64_t label) {
      return isKept(label) || result.has(label);
    });
    result = index == 0 ? next : contract(b, result, next, isKept);
  }
  return convert(b, arranged(b, result, wanted), elementOf(operands[0]));
}

} // namespace mlir::ref::importer
