// The linear models and the preprocessing of ai.onnx.ml, which scikit-learn's
// converter writes.

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Normalization.h"
#include "Import/Builders/Padding.h"
#include "Import/Builders/Products.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Shapes.h"
#include "Import/Onnx/Ops.h"

namespace mlir::ref::importer {

/// These ops take several types, and compute in f32.
static Value featuresOf(const Node &n, size_t index = 0) {
  return convert(n.b, n.input(index), n.b.getF32Type());
}

/// A vector is one row.
static Value rowsOf(const Node &n, size_t index = 0) {
  Value x = featuresOf(n, index);
  return flatten(n.b, x, rankOf(x) > 1 ? 1 : 0);
}

static Value linearScores(const Node &n, Size count) {
  GraphBuilder &b = n.b;
  Value weights =
      reshapeInferring(b, n.tensor("coefficients"), {count, b.size(-1)});
  BatchMatmulOptions options;
  options.transposeRhs = true;
  Value scores = matmul(b, rowsOf(n), weights, options);
  return n.has("intercepts") ? plus(b, scores, n.tensor("intercepts")) : scores;
}

static Value transformed(const Node &n, Value scores) {
  size_t kind = n.choice("post_transform", {"NONE", "LOGISTIC", "SOFTMAX"});
  return kind == 0   ? scores
         : kind == 1 ? unary(n.b, Unary::Logistic, scores)
                     : softmax(n.b, scores, 1);
}

static Values importLinearRegressor(const Node &n) {
  require(n.integer("targets", 1) > 0, "it needs a target at least");
  return {transformed(n, linearScores(n, n.b.size(n.integer("targets", 1))))};
}

static Values importLinearClassifier(const Node &n) {
  GraphBuilder &b = n.b;
  Value labels =
      n.has("classlabels_ints") ? n.tensor("classlabels_ints") : nullptr;
  require(labels || !n.wants(0),
          "its labels are strings; number the classes, or ask for the "
          "probabilities alone with --result");
  Value listed =
      n.has("intercepts") || !labels ? n.tensor("intercepts") : labels;
  Size count = b.product(b.shapeOf(listed));
  Value scores = linearScores(n, count);
  // One score tells two classes apart.
  bool isBinary = isOneInteger(count);
  if (isBinary)
    scores = concat(b, {unary(b, Unary::Neg, scores), scores}, 1);
  if (labels)
    b.same(b.shapeOf(scores)[1], b.product(b.shapeOf(labels)),
           "it scores {0} classes, but has {1} labels");
  Value best = argBest(b, Binary::Max, scores, 1, /*keepDims=*/false,
                       /*takesLast=*/false);
  Value given = transformed(n, scores);
  // ONNX Runtime takes such a score, if it is left as it is, for a probability.
  if (isBinary && given == scores)
    given = plus(b, scores, vectorOf<float>(b, {1, 0}));
  return {labels ? gather(b, labels, best, {}) : labels, given};
}

static Values importNormalizer(const Node &n) {
  Value x = featuresOf(n);
  auto power = static_cast<int64_t>(n.choice("norm", {"MAX", "L1", "L2"}));
  return {divideUnlessZero(
      n.b, x,
      power == 0 ? reduce(n.b, Binary::Max, x, -1, /*keepDims=*/true)
                 : norm(n.b, x, power, -1, /*keepDims=*/true))};
}

static Values importScaler(const Node &n) {
  Value x = featuresOf(n);
  for (auto [name, kind] :
       {std::pair("offset", Binary::Sub), std::pair("scale", Binary::Mul)})
    if (n.has(name))
      x = binary(n.b, kind, x, n.tensor(name));
  return {x};
}

/// Here NaN matches NaN.
static Value matches(GraphBuilder &b, Value x, Value wanted) {
  wanted = convert(b, wanted, elementOf(x));
  Value isNaN = binary(b, Binary::NotEqual, x, x);
  Value bothNaN = binary(b, Binary::And, isNaN,
                         binary(b, Binary::NotEqual, wanted, wanted));
  return binary(b, Binary::Or, bothNaN, binary(b, Binary::Equal, x, wanted));
}

static Values importImputer(const Node &n) {
  GraphBuilder &b = n.b;
  Value x = n.input(0);
  std::string kind = elementOf(x).isFloat() ? "float" : "int64";
  Value missing = n.has("replaced_value_" + kind)
                      ? n.tensor("replaced_value_" + kind)
                      : scalar(b, elementOf(x), 0);
  Value imputed =
      convert(b, n.tensor("imputed_value_" + kind + "s"), elementOf(x));
  return {select(b, matches(b, x, missing), imputed, x)};
}

static Values importBinarizer(const Node &n) {
  Type element = elementOf(n.input(0)),
       real = element.isFloat() ? element : n.b.getF64Type();
  Value x = convert(n.b, n.input(0), real);
  return {convert(n.b,
                  binary(n.b, Binary::Greater, x,
                         scalar(n.b, real, n.real("threshold", 0))),
                  element)};
}

static Values importArrayFeatureExtractor(const Node &n) {
  GraphBuilder &b = n.b;
  Value chosen = gather(b, n.input(0),
                        reshapeInferring(b, n.input(1), {b.size(-1)}), {-1});
  return {rankOf(chosen) == 1 ? unsqueeze(b, chosen, {0}) : chosen};
}

/// Each input is cut or padded to its stated width.
static Values importFeatureVectorizer(const Node &n) {
  GraphBuilder &b = n.b;
  Integers widths = n.integers("inputdimensions");
  require(widths.size() == n.inputs().size(),
          "it needs a width for each input");
  Values parts;
  for (auto [index, width] : llvm::enumerate(widths)) {
    Value x = rowsOf(n, index);
    parts.push_back(padAlong(b, x, 1, b.size(0),
                             b.subtract(b.size(width), b.shapeOf(x)[1])));
  }
  return {concat(b, parts, 1)};
}

static Values importOneHotEncoder(const Node &n) {
  GraphBuilder &b = n.b;
  require(n.has("cats_int64s"),
          "its categories are strings; number them instead");
  Value x = unsqueeze(b, convert(b, n.input(0), b.getI64Type()), -1);
  Value isCategory = binary(b, Binary::Equal, x, n.tensor("cats_int64s"));
  if (!n.flag("zeros", true)) {
    Value found = convert(b, reduce(b, Binary::Or, isCategory, -1, false),
                          b.getI32Type());
    b.check(Predicate::eq, extreme(b, Binary::Min, found, 1), b.size(1),
            "a value is in none of the categories");
  }
  return {convert(b, isCategory, b.getF32Type())};
}

static Values importLabelEncoder(const Node &n) {
  GraphBuilder &b = n.b;
  auto anyOf = [&](ArrayRef<StringRef> names) -> Value {
    const StringRef *given =
        llvm::find_if(names, [&](StringRef name) { return n.has(name); });
    return given == names.end() ? nullptr : n.tensor(*given);
  };
  Value keys = anyOf({"keys_int64s", "keys_floats", "keys_tensor"});
  Value values = anyOf({"values_int64s", "values_floats", "values_tensor"});
  require(keys && values, "its labels are strings; number them instead");
  Type element = elementOf(values);
  Value other = anyOf({"default_tensor",
                       element.isFloat() ? "default_float" : "default_int64"});
  other = other ? convert(b, other, element)
                : scalar(b, element, element.isFloat() ? -0.0 : -1);

  // The default stands first, so that it is the last match only if it is the
  // only one.
  Value found = matches(b, unsqueeze(b, n.input(0), -1), keys);
  found =
      padAlong(b, found, -1, b.size(1), b.size(0), scalar(b, b.getI1Type(), 1));
  Value last = argBest(b, Binary::Max, found, -1, /*keepDims=*/false,
                       /*takesLast=*/true);
  return {gather(b, concat(b, {reshape(b, other, b.size(1)), values}, 0), last,
                 {})};
}

constexpr OnnxOp kOps[] = {
    {"ai.onnx.ml.ArrayFeatureExtractor", importArrayFeatureExtractor},
    {"ai.onnx.ml.Binarizer", importBinarizer},
    {"ai.onnx.ml.FeatureVectorizer", importFeatureVectorizer},
    {"ai.onnx.ml.Imputer", importImputer,
     "replaced_value_float replaced_value_int64"},
    {"ai.onnx.ml.LabelEncoder", importLabelEncoder,
     "default_float default_int64 default_string"},
    {"ai.onnx.ml.LinearClassifier", importLinearClassifier,
     "classlabels_strings multi_class"},
    {"ai.onnx.ml.LinearRegressor", importLinearRegressor},
    {"ai.onnx.ml.Normalizer", importNormalizer},
    {"ai.onnx.ml.OneHotEncoder", importOneHotEncoder},
    {"ai.onnx.ml.Scaler", importScaler},
    {"ai.onnx.ml.ZipMap", [](const Node &n) -> Values { return {n.input(0)}; },
     "classlabels_int64s classlabels_strings"},
};

ArrayRef<OnnxOp> onnxMlOps() { return kOps; }

} // namespace mlir::ref::importer
