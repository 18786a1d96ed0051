#include "Reference/Product.h"

#include "Reference/Adjugate.h"
#include "Reference/Quantization.h"
#include "Tensor/Limits.h"

#include <cfloat>

using namespace mlir;
using namespace refops;
using namespace refops::reference;

/// Row-major.
using Numbers = std::vector<double>;

/// Holds any 64-bit sum, and a 64-bit bias on top of it.
using Accumulator = __int128;

static std::pair<float, float> boundsOf(ref::Activation activation) {
  switch (activation) {
  case ref::Activation::Relu:
    return {0, INFINITY};
  case ref::Activation::Relu6:
    return {0, 6};
  case ref::Activation::ReluN1To1:
    return {-1, 1};
  case ref::Activation::None:
    break;
  }
  return {-INFINITY, INFINITY};
}

/// Real values, or with `inSteps` each stored value less its zero point.
static Numbers read(const Matrix &matrix, bool inSteps) {
  Numbers numbers(matrix.rows * matrix.columns);
  for (int64_t j : llvm::seq(matrix.columns)) {
    std::optional<Quantizer> quantizer = Quantizer::of(matrix.value, j);
    for (int64_t i : llvm::seq(matrix.rows)) {
      double number = matrix.tensor->get(matrix.position(i, j));
      if (quantizer)
        number =
            inSteps ? number - quantizer->zero : quantizer->dequantize(number);
      numbers[i * matrix.columns + j] = number;
    }
  }
  return numbers;
}

static Numbers readReals(const Matrix &matrix, Noise &noise) {
  Numbers numbers = read(matrix, /*inSteps=*/false);
  if (noise.isOn() && matrix.tensor->type() == ElementType::BF16)
    for (double &number : numbers)
      number = std::fabs(number) < FLT_MIN ? 0 : number;
  if (!matrix.adjugate)
    return numbers;

  // Where a cofactor is 0, another elimination leaves other rounding errors.
  double largest = 0;
  for (double number : numbers)
    largest = std::max(largest, std::fabs(number));
  for (double &number : numbers)
    number += noise.draw(0x1p-46 * largest);
  numbers = adjugateOf(numbers, matrix.rows);
  if (matrix.tensor->type() != ElementType::F64)
    for (double &number : numbers)
      number = static_cast<float>(number);
  return numbers;
}

static void multiplyReals(const Product &product, Noise &noise) {
  const Matrix &result = product.result;
  int64_t depth = product.lhs.columns, width = result.columns;
  Numbers x = readReals(product.lhs, noise), w = readReals(product.rhs, noise);
  Numbers bias =
      product.bias ? readReals(*product.bias, noise) : Numbers(width, 0);
  auto [low, high] = boundsOf(product.activation);
  std::optional<Quantizer> output = Quantizer::of(result.value);
  bool isWide = result.tensor->type() == ElementType::F64;
  double roundoff = isWide ? 0x1p-53 : 0x1p-24;

  for (int64_t i : llvm::seq(result.rows)) {
    Numbers sums = bias, magnitudes(width, 0);
    for (int64_t k : llvm::seq(depth))
      for (int64_t j : llvm::seq(width)) {
        double term = x[i * depth + k] * w[k * width + j];
        sums[j] += term;
        magnitudes[j] += std::fabs(term);
      }

    for (int64_t j : llvm::seq(width)) {
      auto terms = static_cast<double>(depth);
      double error = roundoff * (terms * std::fabs(sums[j]) +
                                 (4 + std::sqrt(terms)) * magnitudes[j]) +
                     terms * (isWide ? DBL_MIN : FLT_MIN);
      double sum = sums[j] + noise.draw(error);
      if (!isWide)
        sum = static_cast<float>(sum);
      // std::clamp lets NaN through.
      double y = std::clamp<double>(sum, low, high);
      if (output)
        y = std::clamp(output->quantize(static_cast<float>(sum)) +
                           std::trunc(noise.draw(1)),
                       output->min, output->max);
      result.tensor->set(result.position(i, j), y);
    }
  }
}

/// In steps of the input's scale times the weights'.
static Accumulator integerBias(const Matrix &bias, int64_t column,
                               double xScale, double wScale) {
  int64_t stored = integerAt(*bias.tensor, column);
  std::optional<Quantizer> own = Quantizer::of(bias.value, column);
  if (!own)
    return stored;
  double steps = std::nearbyint(static_cast<double>(stored) * own->scale /
                                (xScale * wScale));
  if (steps >= 0x1p63)
    return INT64_MAX;
  return steps <= -0x1p63 ? INT64_MIN : static_cast<int64_t>(steps);
}

static void multiplyQuantized(const Product &product) {
  const Matrix &result = product.result;
  int64_t depth = product.lhs.columns, width = result.columns;
  Numbers x = read(product.lhs, /*inSteps=*/true);
  Numbers w = read(product.rhs, /*inSteps=*/true);
  auto [low, high] = boundsOf(product.activation);
  std::optional<Quantizer> output = Quantizer::of(result.value);
  float xScale = Quantizer::of(product.lhs.value)->scale;

  for (int64_t i : llvm::seq(result.rows)) {
    std::vector<Accumulator> sums(width, 0);
    for (int64_t k : llvm::seq(depth))
      for (int64_t j : llvm::seq(width))
        sums[j] += Accumulator{static_cast<int64_t>(x[i * depth + k])} *
                   static_cast<int64_t>(w[k * width + j]);

    for (int64_t j : llvm::seq(width)) {
      float wScale = Quantizer::of(product.rhs.value, j)->scale;
      if (product.bias)
        sums[j] += integerBias(*product.bias, j, xScale, wScale);
      // Tensor::set saturates an i32.
      auto y = static_cast<double>(sums[j]);
      if (output) {
        float multiplier = (xScale * wScale) / output->scale;
        y = std::clamp(
            output->fromSteps(static_cast<float>(sums[j]) * multiplier),
            output->quantize(low), output->quantize(high));
      }
      result.tensor->set(result.position(i, j), y);
    }
  }
}

/// Unsigned arithmetic wraps, and has the same bits as signed.
template <typename Unsigned>
static void multiplyWrapping(const Product &product) {
  auto at = [](const Matrix &matrix, int64_t i, int64_t j) -> Unsigned & {
    return reinterpret_cast<Unsigned *>(
        matrix.tensor->data())[matrix.position(i, j)];
  };
  for (int64_t i : llvm::seq(product.result.rows))
    for (int64_t j : llvm::seq(product.result.columns)) {
      Unsigned sum = product.bias ? at(*product.bias, 0, j) : 0;
      for (int64_t k : llvm::seq(product.lhs.columns))
        sum += at(product.lhs, i, k) * at(product.rhs, k, j);
      at(product.result, i, j) = sum;
    }
}

LogicalResult reference::multiply(const Product &product, Noise &noise) {
  const Matrix &lhs = product.lhs, &rhs = product.rhs;
  uint64_t numbers = lhs.rows * lhs.columns + (rhs.rows + 3) * rhs.columns;
  if (llvm::Error error = checkMemory(numbers * sizeof(double)))
    return product.result.value.getDefiningOp()->emitOpError(
        llvm::toString(std::move(error)));
  if (lhs.tensor->type() == ElementType::I32)
    multiplyWrapping<uint32_t>(product);
  else if (lhs.tensor->type() == ElementType::I64)
    multiplyWrapping<uint64_t>(product);
  else if (Quantizer::of(lhs.value) && !lhs.adjugate && !rhs.adjugate)
    multiplyQuantized(product);
  else
    multiplyReals(product, noise);
  return success();
}
