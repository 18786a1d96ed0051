#include "Problem.h"

#include <algorithm>
#include <cmath>
#include <random>

using namespace bench;
using refops::ElementType;
using refops::Tensor;

namespace {
struct ElementTypes {
  ElementType lhs, rhs, bias, result;
};
} // namespace

static ElementTypes elementTypes(Types types, bool isLayer) {
  constexpr auto f32 = ElementType::F32, bf16 = ElementType::BF16;
  constexpr auto i8 = ElementType::I8, u8 = ElementType::U8;
  switch (types) {
  case Types::BF16:
    return {bf16, bf16, f32, bf16};
  case Types::Int8:
    return {u8, i8, ElementType::I32, isLayer ? u8 : i8};
  case Types::Q8Weights:
    return {f32, i8, f32, f32};
  default:
    return {f32, f32, f32, f32};
  }
}

static Tensor randomTensor(ElementType type, const refops::Shape &shape,
                           unsigned seed) {
  std::mt19937 random(seed);
  Tensor tensor = orExit(Tensor::create(type, shape));
  double most = refops::isFloat(type) ? 1 : type == ElementType::U8 ? 255 : 127;
  std::uniform_real_distribution<float> values(
      type == ElementType::U8 ? 0 : -most, most);
  for (size_t i = 0, count = tensor.elementCount(); i < count; ++i)
    tensor.set(i, values(random));
  return tensor;
}

/// As quantizing with one scale leaves them: the largest reaches 127.
static void drawBell(Tensor &weights) {
  std::mt19937 random(4);
  std::normal_distribution<float> bell;
  std::vector<float> values(weights.elementCount());
  float largest = 0;
  for (float &value : values) {
    value = bell(random);
    largest = std::max(largest, std::abs(value));
  }
  for (size_t i = 0; i < values.size(); ++i)
    weights.set(i, std::round(values[i] * 127 / largest));
}

Problem::Problem(Sizes sizes, Types types)
    : Sizes(sizes), types(types),
      lhs(randomTensor(elementTypes(types, isLayer).lhs, {batch, m, k}, 1)),
      rhs(randomTensor(elementTypes(types, isLayer).rhs,
                       {batch, transposeRhs ? n : k, transposeRhs ? k : n}, 2)),
      bias(randomTensor(elementTypes(types, isLayer).bias, {n}, 3)),
      result(orExit(
          Tensor::create(elementTypes(types, isLayer).result, {batch, m, n}))),
      scales(n, 1) {
  if (rhs.type() == ElementType::I8) {
    if (hasBellWeights)
      drawBell(rhs);
    // Spreads int8 results over their range.
    float scale = types == Types::Int8 ? 1 / (256 * std::sqrt(k)) : 1 / 128.0;
    for (int64_t column = 0; column < n; ++column)
      scales[column] = scale * (isLayer ? 1 - column % 5 / 16.0f : 1);
  }
  expected = solve();
}

/// Sums in f64, which is exact for int8.
std::vector<float> Problem::solve() const {
  std::vector<float> answer, matrix(k * n);
  answer.reserve(batch * m * n);
  for (int64_t b = 0; b < batch; ++b) {
    for (int64_t i = 0; i < k * n; ++i)
      matrix[transposeRhs ? i % k * n + i / k : i] = rhs.get(b * k * n + i);
    for (int64_t row = b * m; row < (b + 1) * m; ++row) {
      std::vector<double> sums(n);
      for (int64_t step = 0; step < k; ++step) {
        double factor = lhs.get(row * k + step);
        for (int64_t column = 0; column < n; ++column)
          sums[column] += factor * matrix[step * n + column];
      }
      for (int64_t column = 0; column < n; ++column) {
        double offset = isLayer ? bias.get(column) : 0;
        double value = types == Types::Int8
                           ? (sums[column] + offset) * scales[column]
                           : sums[column] * scales[column] + offset;
        if (types == Types::Int8)
          value = isLayer ? std::min(value, 255.0)
                          : std::clamp(value, -128.0, 127.0);
        answer.push_back(isLayer ? std::max(value, 0.0) : value);
      }
    }
  }
  return answer;
}

bool Problem::gives(const std::function<void()> &run,
                    llvm::ArrayRef<float> wanted) {
  // A NaN in both float types, so that an element left unwritten is wrong.
  std::fill_n(result.data<uint8_t>(), result.byteSize(), 0xFF);
  run();
  double absolute = types == Types::Int8 ? 0.501 : 2e-7 * (k + 8);
  double relative = types == Types::BF16 ? 1 / 256.0 : 1e-6;
  for (size_t i = 0; i < wanted.size(); ++i)
    if (!(std::abs(result.get(i) - wanted[i]) <=
          absolute + relative * std::abs(wanted[i])))
      return false;
  return true;
}

bool Problem::isSolvedBy(const std::function<void()> &run) {
  return gives(run, expected);
}

bool Problem::isSolvedOnSevenBitsBy(const std::function<void()> &run) {
  llvm::MutableArrayRef<uint8_t> inputs(lhs.data<uint8_t>(), lhs.byteSize());
  std::vector<uint8_t> original = inputs.vec();
  for (uint8_t &input : inputs)
    input /= 2;
  bool isRight = gives(run, solve());
  std::copy(original.begin(), original.end(), inputs.begin());
  return isRight;
}
