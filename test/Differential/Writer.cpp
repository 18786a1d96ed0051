#include "Writer.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>
#include <cstring>
#include <numeric>

using namespace refops;
using namespace refops::differential;
using llvm::formatv;

int64_t differential::countOf(llvm::ArrayRef<int64_t> shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1},
                         std::multiplies<>());
}

static std::pair<int64_t, int64_t> rangeOf(ElementType storage) {
  if (storage == ElementType::U8)
    return {0, UINT8_MAX};
  auto bits = static_cast<int64_t>(8 * byteWidth(storage));
  return {llvm::minIntN(bits), llvm::maxIntN(bits)};
}

std::string Element::signlessText() const {
  return toString(storage).ltrim('u').str();
}

std::string Element::text() const {
  if (!spelling.empty())
    return spelling;
  if (!quantization)
    return toString(storage).str();
  std::string stored = storage == ElementType::U8 ? "u8" : signlessText();
  if (std::pair(quantization->min, quantization->max) != rangeOf(storage))
    stored += formatv("<{0}:{1}>", quantization->min, quantization->max);
  std::vector<std::string> channels;
  for (auto [scale, zero] :
       llvm::zip(quantization->scales, quantization->zeroPoints))
    channels.push_back(formatv("{0:e12}:{1}", scale, zero));
  if (!quantization->axis)
    return formatv("!quant.uniform<{0}:f32, {1}>", stored, channels[0]);
  return formatv("!quant.uniform<{0}:f32:{1}, {{{2}}>", stored,
                 *quantization->axis, listOf(channels));
}

static std::string tensorType(const Shape &shape, const std::string &element) {
  return "tensor<" + (shape.empty() ? "" : toString(shape) + "x") + element +
         ">";
}

std::string Value::type() const { return tensorType(declared, element.text()); }

int64_t Writer::drawSize(int64_t most) {
  int64_t kind = choices.below(64), size = 0;
  if (kind < 24)
    size = choices.between(1, 9);
  else if (kind < 46)
    size = choices.pick({4, 5, 6, 8, 16, 24, 32, 48, 64, 96}) *
               choices.between(1, 3) +
           choices.pick({0, 1, -1});
  else if (kind < 54)
    size = choices.between(1, 130);
  else if (kind < 63)
    size = choices.pick({128, 256, 384, 512, 1024, 2048, 4096}) +
           choices.pick({0, 1, -1, 2, 3});
  return size <= most ? size : 1 + size % std::max<int64_t>(most, 1);
}

Element Writer::drawQuantized(ElementType storage, double magnitude,
                              std::optional<unsigned> axis, int64_t channels) {
  Quantization quantization;
  quantization.axis = axis;
  auto [min, max] = rangeOf(storage);
  int64_t middle = (min + max + 1) / 2;
  double step = 2 * magnitude / static_cast<double>(max - min + 1);
  quantization.min = min;
  quantization.max = max;
  if (storage != ElementType::I32 && choices.oneIn(8)) {
    quantization.min += choices.pick({1, 100});
    quantization.max -= choices.pick({0, 100});
  }

  // Powers of two make ties, which show a wrong rounding.
  bool isDyadic = !choices.oneIn(2) || generated.isExact;
  int64_t zeroKind = choices.below(generated.isExact ? 7 : 8);
  std::mt19937_64 random(choices.below(1000));
  auto within = [&](int64_t least, int64_t most) {
    return std::uniform_int_distribution<int64_t>(least, most)(random);
  };
  for (int64_t channel = 0; channel < channels; ++channel) {
    double scale = std::exp2(std::round(std::log2(step)) +
                             static_cast<double>(axis ? within(-1, 1) : 0));
    quantization.scales.push_back(
        isDyadic ? scale
                 : scale * std::uniform_real_distribution(0.7, 1.4)(random));
    int64_t zeros[] = {
        0,
        middle,
        middle,
        middle + within(-9, 9),
        middle + within(-9, 9),
        within(min, max),
        within(0, 1) ? min : max,
        static_cast<int64_t>(static_cast<uint64_t>(within(-300, 300))
                             << (8 * within(0, 2)))};
    quantization.zeroPoints.push_back(
        storage == ElementType::I32 ? 0 : zeros[zeroKind]);
  }
  return {storage, quantization};
}

Tensor Writer::drawValues(const Element &element, const Shape &shape,
                          double magnitude) {
  Tensor tensor = llvm::cantFail(Tensor::create(element.storage, shape));
  int64_t kind = choices.below(12);
  bool isSplat = kind == 0 || kind == 11, isExtreme = kind >= 10;
  std::mt19937_64 random(choices.below(1000));
  double low = -magnitude, high = magnitude;
  if (element.isQuantized() &&
      (element.storage != ElementType::I32 || isExtreme)) {
    low = static_cast<double>(element.quantization->min);
    high = static_cast<double>(element.quantization->max);
  } else if (!isFloat(element.storage) && isExtreme) {
    std::tie(low, high) = rangeOf(element.storage);
  }

  double value = 0;
  for (size_t i = 0; i < tensor.elementCount(); ++i) {
    if (i == 0 || !isSplat) {
      double fraction = std::uniform_real_distribution()(random);
      // As trained weights are, so that only some of their sums could saturate.
      if (element.isQuantized() && (kind == 8 || kind == 9))
        fraction = std::clamp(
            std::normal_distribution(0.5, kind == 8 ? 0.09 : 0.14)(random), 0.0,
            1.0);
      // Six bits each, so that f32 holds any sum of their products.
      if (generated.isExact && isFloat(element.storage))
        value = std::round(64 * fraction - 32) / 8;
      else
        value =
            low + (high - low) * (isExtreme ? std::round(fraction) : fraction);
    }
    if (element.storage == ElementType::Bool)
      tensor.data<uint8_t>()[i] = value > 0 ? 1 + random() % 255 : 0;
    else
      tensor.set(i, value);
  }
  if (hasInfinities && isFloat(element.storage) && tensor.elementCount() != 0)
    for (double special : {HUGE_VAL, -HUGE_VAL, std::nan("")})
      if (choices.oneIn(3)) {
        drewInfinity = true;
        tensor.set(choices.oneIn(2) ? random() % tensor.elementCount()
                                    : tensor.elementCount() - 1,
                   special);
      }
  return tensor;
}

static std::string literalOf(const Tensor &tensor, size_t position) {
  double value = tensor.get(position);
  if (tensor.type() == ElementType::Bool)
    return value != 0 ? "true" : "false";
  if (isFloat(tensor.type()) && std::isfinite(value))
    return formatv("{0:e8}", value);
  size_t width = byteWidth(tensor.type());
  uint64_t bits = 0;
  std::memcpy(&bits, tensor.data<char>() + position * width, width);
  return isFloat(tensor.type())
             ? "0x" + llvm::utohexstr(bits)
             : std::to_string(llvm::SignExtend64(bits, 8 * width));
}

static std::string nestedList(const Tensor &tensor,
                              llvm::ArrayRef<int64_t> shape, size_t &position) {
  if (shape.empty())
    return literalOf(tensor, position++);
  std::vector<std::string> items(shape.front());
  for (std::string &item : items)
    item = nestedList(tensor, shape.drop_front(), position);
  return "[" + listOf(items) + "]";
}

static std::string denseText(const Tensor &tensor) {
  llvm::StringRef bytes(tensor.data<char>(), tensor.byteSize());
  size_t position = 0, width = byteWidth(tensor.type());
  if (bytes.empty())
    return "";
  if (bytes.drop_front(width) == bytes.drop_back(width))
    return literalOf(tensor, 0);
  if (tensor.elementCount() <= 32 || tensor.type() == ElementType::Bool)
    return nestedList(tensor, tensor.shape(), position);
  return "\"0x" + llvm::toHex(bytes) + "\"";
}

Value Writer::fresh(Element element, Shape shape, Shape declared) {
  return {freshName(), std::move(element), std::move(shape),
          std::move(declared)};
}

Shape Writer::hideSizes(Shape shape) {
  for (int64_t &size : shape)
    if (hasDynamicSizes && choices.oneIn(2))
      size = kDynamic;
  return shape;
}

Value Writer::operand(const Element &element, const Shape &shape,
                      double magnitude) {
  return wantsConstants || choices.oneIn(2)
             ? constant(element, shape, magnitude)
             : argument(element, shape, magnitude);
}

Value Writer::argument(const Element &element, const Shape &shape,
                       double magnitude) {
  return argument(fresh(element, shape, hideSizes(shape)), magnitude);
}

Value Writer::argument(const Value &value, double magnitude) {
  arguments.push_back(value.name + ": " + value.type());
  generated.inputs.push_back(drawValues(value.element, value.shape, magnitude));
  return offer(value);
}

Value Writer::partner(const Element &element, const Shape &shape,
                      double magnitude) {
  auto suitable = llvm::filter_to_vector<0>(inScope, [&](const Value &value) {
    return value.shape == shape && value.element.text() == element.text();
  });
  if (suitable.empty() || choices.oneIn(3))
    return operand(element, shape, magnitude);
  return suitable[choices.below(static_cast<int64_t>(suitable.size()))];
}

Value Writer::earlier() {
  // Some types of weights and biases suit no other use.
  auto usable = llvm::filter_to_vector<0>(inScope, [](const Value &value) {
    const Element &element = value.element;
    return byteWidth(element.storage) <= (element.isQuantized() ? 2 : 4) &&
           !(element.isQuantized() && element.quantization->axis);
  });
  return usable[choices.below(static_cast<int64_t>(usable.size()))];
}

Value Writer::constant(const Element &element, const Shape &shape,
                       double magnitude) {
  return constantOf(element, drawValues(element, shape, magnitude));
}

Value Writer::table(const Element &element, const Shape &shape,
                    llvm::function_ref<double(int64_t)> elementAt) {
  Tensor values = llvm::cantFail(Tensor::create(element.storage, shape));
  for (int64_t i : llvm::seq(countOf(shape))) {
    values.set(i, elementAt(i));
    drewInfinity |= !std::isfinite(values.get(i));
  }
  return constantOf(element, values);
}

Value Writer::constantOf(const Element &element, const Tensor &values) {
  const Shape &shape = values.shape();
  Value bits = fresh(element, shape, shape);
  std::string type = tensorType(shape, element.signlessText());
  line("{0} = arith.constant dense<{1}> : {2}", bits.name, denseText(values),
       type);
  if (!element.isQuantized())
    return offer(bits);
  Value value = like(bits, element);
  line("{0} = quant.scast {1} : {2} to {3}", value.name, bits.name, type,
       value.type());
  return offer(value);
}

std::string Writer::scalarArgument(ElementType storage, llvm::StringRef type,
                                   double number) {
  std::string name = freshName();
  arguments.push_back(name + ": " + type.str());
  generated.inputs.push_back(llvm::cantFail(Tensor::create(storage, {})));
  generated.inputs.back().set(0, number);
  return name;
}

Value Writer::castTo(const Value &value, const Shape &declared) {
  if (value.declared == declared)
    return value;
  Value cast = fresh(value.element, value.shape, declared);
  line("{0} = tensor.cast {1} : {2} to {3}", cast.name, value.name,
       value.type(), cast.type());
  return cast;
}

std::string Writer::index(int64_t number) {
  std::string name = freshName();
  line("{0} = arith.constant {1} : index", name, number);
  return name;
}

std::string Writer::sizeOf(const Value &value, int64_t axis) {
  if (value.declared[axis] != kDynamic)
    return std::to_string(value.shape[axis]);
  std::string number = index(axis), name = freshName();
  line("{0} = tensor.dim {1}, {2} : {3}", name, value.name, number,
       value.type());
  return name;
}

Value Writer::emptyOf(const Element &element, const Value &source,
                      llvm::ArrayRef<int64_t> axes) {
  Value empty = fresh(element, {}, {});
  std::vector<std::string> sizes;
  for (int64_t axis : axes) {
    empty.shape.push_back(source.shape[axis]);
    empty.declared.push_back(source.declared[axis]);
    if (source.declared[axis] == kDynamic)
      sizes.push_back(sizeOf(source, axis));
  }
  line("{0} = tensor.empty({1}) : {2}", empty.name, listOf(sizes),
       empty.type());
  return empty;
}

Value Writer::empty(const Element &element, const Shape &shape) {
  Value empty = fresh(element, shape, shape);
  std::vector<std::string> sizes;
  for (int64_t &declared : empty.declared)
    if (std::string text = size(declared); text[0] == '%') {
      sizes.push_back(text);
      declared = kDynamic;
    }
  line("{0} = tensor.empty({1}) : {2}", empty.name, listOf(sizes),
       empty.type());
  return empty;
}

std::string Writer::size(int64_t number) {
  for (const Value &value : inScope)
    for (int64_t axis : llvm::seq(value.rank()))
      if (value.shape[axis] == number && value.declared[axis] == kDynamic &&
          !choices.oneIn(3))
        return sizeOf(value, axis);
  return std::to_string(number);
}

std::string Writer::offset(int64_t most) {
  if (!counters.empty() && !choices.oneIn(3)) {
    const std::string &counter =
        counters[choices.below(static_cast<int64_t>(counters.size()))];
    return scalar("arith.remui {0}, {1} : index", counter, index(most + 1));
  }
  int64_t number = choices.below(most + 1);
  return choices.oneIn(5) ? scalarArgument(ElementType::I64, "index",
                                           static_cast<double>(number))
                          : std::to_string(number);
}

std::string Writer::condition() {
  if (counters.empty() || choices.oneIn(3))
    return scalarArgument(ElementType::Bool, "i1", choices.oneIn(2));
  return scalar("arith.cmpi ne, {0}, {1} : index", counters.back(),
                index(choices.below(4)));
}

int64_t Writer::roomFor(const Shape &shape) const {
  int64_t room = std::min<int64_t>(work, 1 << 18) / 4;
  for (int64_t size : shape)
    room /= std::max<int64_t>(size, 1);
  return std::max<int64_t>(room, 1);
}

void Writer::inRegion(llvm::function_ref<void()> write) {
  needsItsSizes = true;
  size_t outer = inScope.size();
  ++depth;
  write();
  --depth;
  inScope.resize(outer);
}

void Writer::finish() {
  std::vector<std::string> values, types;
  for (const Value &result : results) {
    values.push_back(result.name);
    types.push_back(result.type());
  }
  line("return {0} : {1}", listOf(values), listOf(types));
  types.back() += " {ref.name = \"last\"}";
  if (generated.skipsPadding)
    arguments[0] += " {ref.name = \"mask\"}";
  generated.program =
      formatv("module attributes {{ref.winograd = {0}} {{\n"
              "func.func @main({1}) -> ({2}) {{\n{3}}\n}\n",
              generated.patch, listOf(arguments), listOf(types), body);
}
