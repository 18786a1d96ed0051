// Draws a whole case: one ref op, a short chain of steps, a few blocks, or
// layers on an image.

#include "Steps.h"

using namespace refops;
using namespace refops::differential;

static Value drawInput(Writer &writer, bool isForRefOp, bool isAlone) {
  Choices &choices = writer.choices;
  ElementType storage = choices.pick(
      {ElementType::F32, ElementType::F32, ElementType::F32, ElementType::F32,
       ElementType::F16, ElementType::BF16, ElementType::I8, ElementType::I8,
       ElementType::U8, ElementType::I16, ElementType::Bool});
  Element element{storage};
  if (!isFloat(storage) && storage != ElementType::Bool)
    element = writer.drawQuantized(storage, kMagnitude);
  // The other steps know neither f64 nor i64.
  if (isAlone && choices.oneIn(4))
    element = {
        choices.pick({ElementType::F64, ElementType::I32, ElementType::I64})};
  if (!isForRefOp && !choices.oneIn(4))
    element = {choices.pick({ElementType::F32, ElementType::F32,
                             ElementType::I32, ElementType::I8})};

  Shape shape(choices.pick({2, 2, 2, 3, 3, 3, 4, 5, 1}));
  if (element.storage == ElementType::Bool && choices.oneIn(10))
    shape.clear();
  int64_t room = writer.work / 32;
  for (auto [back, size] : llvm::enumerate(llvm::reverse(shape))) {
    int64_t most =
        back < 2 ? room : std::min<int64_t>(room, back == 2 ? 70 : 3);
    if (writer.generated.isExact)
      most = std::min(most, kMaxExactDepth);
    size = choices.oneIn(6) ? 1 : writer.drawSize(most);
    room /= std::max<int64_t>(size, 1);
  }
  if (shape.size() >= 2 && shape.back() <= 6 && choices.oneIn(4))
    shape.end()[-2] = shape.back();
  return choices.oneIn(10) ? writer.constant(element, shape, kMagnitude)
                           : writer.argument(element, shape, kMagnitude);
}

static Value refOp(Writer &writer, const Value &x) {
  if (x.element.storage == ElementType::Bool)
    return logicalBinary(writer, x);
  return x.rank() >= 2 && writer.choices.oneIn(2) ? batchMatmul(writer, x)
                                                  : fullyConnected(writer, x);
}

/// Each step with how often it is drawn, relative to the others.
static Value drawFrom(std::initializer_list<std::pair<Step, int>> steps,
                      Writer &writer, const Value &x) {
  std::vector<Step> lots;
  for (auto [step, weight] : steps)
    lots.insert(lots.end(), weight, step);
  return lots[writer.choices.below(static_cast<int64_t>(lots.size()))](writer,
                                                                       x);
}

/// A result of one region that lives on through another.
static Value regionsInTurn(Writer &writer, const Value &x) {
  return loop(writer, branch(writer, x));
}

static Value drawStep(Writer &writer, const Value &x) {
  return drawFrom({{unary, 3},         {binary, 8},
                   {choose, 2},        {convert, 6},
                   {reduce, 5},        {softmax, 2},
                   {refOp, 8},         {generic, 20},
                   {contraction, 8},   {namedElementwise, 4},
                   {transpose, 5},     {broadcast, 3},
                   {slice, 8},         {updateSlice, 6},
                   {updateElement, 2}, {pad, 4},
                   {concat, 4},        {reshape, 10},
                   {loop, 7},          {regionsInTurn, 2},
                   {branch, 6},        {normalization, 1},
                   {perceptron, 1},    {siblingLayers, 2},
                   {attention, 1},     {window, 10},
                   {whileLoop, 4},     {growingLoop, 3},
                   {unevenBranch, 3},  {partByValue, 5},
                   {gatherOne, 3}},
                  writer, x);
}

static Value detour(Writer &writer, const Value &x) {
  Value y = drawStep(writer, x);
  return y.shape == x.shape && y.element.text() == x.element.text()
             ? y
             : overlay(writer, x, y);
}

Value differential::drawTypeKeepingStep(Writer &writer, const Value &x) {
  return drawFrom({{binary, 6},
                   {unary, 1},
                   {recurrentLayer, 2},
                   {updateSlice, 3},
                   {updateElement, 2},
                   {loop, 1},
                   {whileLoop, 1},
                   {branch, 1},
                   {detour, 5}},
                  writer, x);
}

/// Gives one input another size on some axis. Where the type has a `?` there,
/// the program must either agree with the reference or fail as it does.
static void resizeInput(Choices &choices, Case &generated) {
  Tensor &input =
      generated
          .inputs[choices.below(static_cast<int64_t>(generated.inputs.size()))];
  Shape shape = input.shape();
  if (shape.empty())
    return;
  int64_t &size = shape[choices.below(static_cast<int64_t>(shape.size()))];
  size = choices.pick<int64_t>({size + 1, 1, size / 2});
  Tensor resized = llvm::cantFail(Tensor::create(input.type(), shape));
  if (input.elementCount() == 0)
    return;
  for (size_t i = 0; i < resized.elementCount(); ++i)
    resized.set(i, input.get(i % input.elementCount()));
  input = std::move(resized);
  generated.mayFail = true;
}

/// [batch, steps, width] or [steps, width].
static Value drawSequence(Writer &writer) {
  Choices &choices = writer.choices;
  Shape shape{choices.oneIn(4) ? 1 : writer.drawSize(50), writer.drawSize(50)};
  if (!choices.oneIn(3))
    shape.insert(shape.begin(), choices.pick({1, 1, 2, 3}));
  return writer.argument(
      {choices.oneIn(5) ? choices.pick({ElementType::F16, ElementType::BF16})
                        : ElementType::F32},
      shape, 2);
}

static Value drawBlock(Writer &writer, const Value &x) {
  return drawFrom({{attention, 6},
                   {perceptron, 2},
                   {siblingLayers, 2},
                   {normalization, 1},
                   {drawStep, 2}},
                  writer, x);
}

/// A batch, and three axes that a layer may read in any layout.
static Value drawImage(Writer &writer) {
  Choices &choices = writer.choices;
  Shape shape{choices.pick({1, 1, 1, 2}), writer.drawSize(12),
              writer.drawSize(20), writer.drawSize(40)};
  return writer.argument({choices.pick({ElementType::F32, ElementType::F32,
                                        ElementType::I8, ElementType::F16})},
                         shape, 2);
}

static Value drawImageLayer(Writer &writer, const Value &x) {
  return drawFrom({{window, 12},
                   {unary, 1},
                   {binary, 3},
                   {convert, 2},
                   {concat, 1},
                   {transpose, 1},
                   {drawStep, 1}},
                  writer, x);
}

static void writeChain(Writer &writer, Value x, Step step, int64_t steps) {
  for (int attempt = 0; steps > 0 && attempt < 20; ++attempt) {
    Value y = step(writer, x);
    if (y.name == x.name)
      continue;
    // A rounded value may be 0 or not, and times a new infinity that is NaN or
    // not.
    writer.hasInfinities = false;
    if (writer.choices.oneIn(8))
      writer.results.push_back(writer.earlier());
    x = y;
    --steps;
  }
  // Often only a part is wanted, and so only a part of each step.
  if (!writer.generated.isExact && writer.choices.oneIn(4))
    x = writer.choices.pick<Step>({slice, slice, gatherOne})(writer, x);
  writer.results.push_back(x);
}

/// The first argument. Its rows end anywhere, and have holes.
static Value drawMarks(Writer &writer, const Value &marks) {
  Choices &choices = writer.choices;
  Value argument = writer.argument(marks, 1);
  int64_t length = marks.shape[1];
  for (int64_t row : llvm::seq(marks.shape[0])) {
    int64_t end = choices.oneIn(3) ? length : choices.below(length + 1);
    bool padsFirst = choices.oneIn(5);
    for (int64_t i : llvm::seq(length))
      writer.generated.inputs[0].set(row * length +
                                         (padsFirst ? length - 1 - i : i),
                                     i < end && !choices.oneIn(8));
  }
  return argument;
}

/// No flag names its mask.
static void writeEncoder(Writer &writer) {
  writer.work = 1 << 18;
  writer.needsItsSizes = true;
  Shape shape{writer.choices.between(1, 4),
              std::max<int64_t>(writer.drawSize(60), 1)};
  Shape declared = writer.hideSizes(shape);
  Value marks = drawMarks(writer, writer.fresh({}, shape, declared));
  shape.push_back(std::max<int64_t>(writer.drawSize(40), 1));
  declared.push_back(shape.back());
  Value x = writer.argument(writer.fresh({}, shape, declared), 2);
  writer.hasInfinities = false;
  writer.results.push_back(encoder(writer, x, marks));
}

/// Layers on the sequences of a mask that `--padding` names.
static void writePadded(Writer &writer) {
  Choices &choices = writer.choices;
  writer.generated.skipsPadding = writer.hasSizesFromValues = true;
  writer.hasDynamicSizes = false;
  int64_t rows = choices.between(1, 5), length = writer.drawSize(40),
          width = writer.drawSize(40);
  Element marks{choices.pick({ElementType::I64, ElementType::I32,
                              ElementType::F32, ElementType::Bool})};
  drawMarks(writer, writer.fresh(marks, {rows, length}, {kDynamic, kDynamic}));
  Value x = writer.argument(
      writer.fresh({}, {rows, length, width}, {kDynamic, kDynamic, width}), 2);
  writer.hasInfinities = false;
  for (int64_t steps = choices.between(1, 4); steps > 0; --steps) {
    x = anyLengthLayer(writer, x);
    if (steps == 1 || choices.oneIn(4))
      writer.results.push_back(anyLengthHead(writer, x));
  }
}

static void writeBody(Writer &writer, Kind kind) {
  Choices &choices = writer.choices;
  if (kind == Kind::Padded)
    return writePadded(writer);
  if (kind == Kind::Encoder)
    return writeEncoder(writer);
  if (kind == Kind::Blocks) {
    writer.work = 1 << 18;
    Value x = drawSequence(writer);
    writer.hasInfinities = false;
    return writeChain(writer, x, drawBlock, choices.pick({1, 1, 1, 2}));
  }
  if (kind == Kind::Images) {
    writer.work = 1 << 18;
    Value x = drawImage(writer);
    writer.generated.patch = choices.pick({0, 0, 2, 2, 2, 4, 6});
    // A NaN in place of an infinity can be told only at once.
    if (writer.hasInfinities && writer.generated.patch != 0) {
      writer.results.push_back(window(writer, x));
      writer.generated.spreadsNaN =
          writer.generated.patch > 2 && writer.drewInfinity;
      return;
    }
    return writeChain(writer, x, drawImageLayer, choices.between(1, 5));
  }
  // Chains are about how ops fit together, which small tensors show as well.
  bool isAlone = kind == Kind::Op, isLarge = isAlone || choices.oneIn(16);
  writer.work =
      int64_t{1} << (isLarge ? choices.pick({16, 18, 20, 20, 22, 22, 24})
                             : choices.between(12, 17));
  writer.generated.isExact = isAlone && choices.oneIn(2);
  writer.generated.patch = writer.hasInfinities ? 0 : choices.pick({0, 2});
  Value x = drawInput(writer, isLarge, isAlone);
  if (isLarge) {
    x = refOp(writer, x);
    writer.hasInfinities = false;
  }
  writeChain(writer, x, drawStep,
             isAlone ? 0 : choices.pick({1, 1, 2, 2, 2, 3, 3, 4, 6}));
}

Case differential::generate(Choices &choices, const Menu &menu) {
  Case generated;
  Writer writer(choices, generated);
  generated.cpu =
      menu.cpus[choices.below(static_cast<int64_t>(menu.cpus.size()))];
  generated.threads = choices.pick({1, 1, 1, 1, 2, 3, 4, 7});
  generated.taskRows = choices.pick({0, 0, 0, 1, 2, 3, 5, 8, 20});
  writer.hasDynamicSizes = choices.oneIn(3);
  generated.specializes = choices.oneIn(4);
  int64_t lot = choices.below(20);
  Kind kind = menu.kind.value_or(lot < 2    ? Kind::Op
                                 : lot < 13 ? Kind::Chain
                                 : lot < 14 ? Kind::Encoder
                                 : lot < 15 ? Kind::Padded
                                 : lot < 18 ? Kind::Images
                                            : Kind::Blocks);
  // The other kinds leave work out, which is where a NaN would go astray.
  writer.hasInfinities =
      choices.oneIn(kind == Kind::Op || kind == Kind::Chain ? 6 : 3);
  writeBody(writer, kind);
  writer.finish();
  generated.triesBackend = choices.oneIn(4);
  generated.triesStates = choices.oneIn(2) && !writer.hasSizesFromValues;
  if (writer.hasDynamicSizes && !writer.needsItsSizes &&
      !generated.inputs.empty() && choices.oneIn(3))
    resizeInput(choices, generated);
  generated.optimize = choices.oneIn(4) ? Goal::Size : Goal::Speed;
  const Value &last = writer.results.back();
  if (last.rank() > 0 && !generated.mayFail && choices.oneIn(8)) {
    generated.subscript = drawSubscript(choices, last.shape);
    generated.triesStates = false;
  }
  return generated;
}
