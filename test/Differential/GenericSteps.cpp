// linalg.generic, with any indexing maps, initial values and results.

#include "Ops.h"
#include "Steps.h"

#include <cmath>

using namespace refops;
using namespace refops::differential;
using llvm::formatv;

static int64_t signedSize(const Shape &numbers) {
  return static_cast<int64_t>(numbers.size());
}

namespace {

/// How the loops index one operand.
struct Access {
  Texts indices;
  Shape shape;
  /// The loops that are an index by themselves.
  Shape loops;

  bool isPlain() const { return loops.size() == indices.size(); }
};

class Nest {
public:
  Nest(Writer &writer, const Value &x)
      : writer(writer), choices(writer.choices), x(x) {}

  void drawAny();
  void drawProduct();
  Value write();

private:
  int64_t addLoop(int64_t range) {
    ranges.push_back(range);
    return static_cast<int64_t>(ranges.size()) - 1;
  }
  int64_t drawRange() { return writer.drawSize(writer.roomFor(ranges)); }

  static void addAxis(Access &access, std::string index, int64_t size) {
    access.indices.push_back(std::move(index));
    access.shape.push_back(size);
  }

  void addPlain(Access &access, int64_t loop) {
    addAxis(access, formatv("d{0}", loop), ranges[loop]);
    access.loops.push_back(loop);
  }

  void addComputed(Access &access, int64_t loop);
  void addOwnAxis(Access &access, int64_t size);
  Access accessBy(Shape loops, bool mayCompute);
  Shape someLoops();
  std::string drawRead(const Value &table);
  std::string drawTerm(const Texts &terms, const std::optional<Value> &table);
  std::string operate(const char *name, const std::string &a,
                      const std::string &b);
  void writeBody(const std::vector<bool> &reads,
                 const std::optional<Value> &table);

  Writer &writer;
  Choices &choices;
  const Value &x;
  Shape ranges;
  std::vector<Access> inputs, outputs;
  bool isProduct = false;
};

} // namespace

/// An index that is more than a loop, on an axis that is long enough for it.
void Nest::addComputed(Access &access, int64_t loop) {
  int64_t range = ranges[loop], other = choices.below(signedSize(ranges));
  if (range == 0 || ranges[other] == 0)
    return addPlain(access, loop);
  writer.needsItsSizes = true;
  int64_t factor = choices.between(1, 3), spare = choices.below(2);
  switch (choices.below(5)) {
  case 0:
    return addAxis(access, formatv("d{0} * {1} + {2}", loop, factor, spare),
                   range * factor + spare);
  case 1:
    return addAxis(access, formatv("d{0} * {1} + d{2}", loop, factor, other),
                   (range - 1) * factor + ranges[other] + spare);
  case 2:
    return addAxis(access, formatv("{0} - d{1}", range - 1, loop), range);
  case 3:
    return addAxis(access, formatv("d{0} floordiv {1}", loop, factor + 1),
                   (range - 1) / (factor + 1) + 1);
  default:
    return addAxis(access, formatv("d{0} mod {1}", loop, factor + 1),
                   factor + 1);
  }
}

/// An axis of `x`, whose size is given, with new loops to index it.
void Nest::addOwnAxis(Access &access, int64_t size) {
  if (size < 2 || !choices.oneIn(5))
    return size == 1 && choices.oneIn(3) ? addAxis(access, "0", 1)
                                         : addPlain(access, addLoop(size));
  writer.needsItsSizes = true;
  if (choices.oneIn(3))
    return addAxis(access, std::to_string(choices.below(size)), size);
  if (choices.oneIn(3))
    return addAxis(access, formatv("{0} - d{1}", size - 1, addLoop(size)),
                   size);
  int64_t window = choices.between(1, std::min<int64_t>(size, 3));
  int64_t stride = choices.between(1, 2);
  int64_t outer = addLoop((size - window) / stride + 1);
  addAxis(access, formatv("d{0} * {1} + d{2}", outer, stride, addLoop(window)),
          size);
}

/// Those loops, often in another order, and perhaps an axis held at one index.
Access Nest::accessBy(Shape loops, bool mayCompute) {
  if (choices.oneIn(3))
    choices.shuffle(loops);
  Access access;
  for (int64_t loop : loops) {
    if (mayCompute && choices.oneIn(8))
      addComputed(access, loop);
    else
      addPlain(access, loop);
  }
  if (choices.oneIn(6)) {
    int64_t size = choices.between(1, 3);
    int64_t axis = choices.below(signedSize(access.shape) + 1);
    access.indices.insert(access.indices.begin() + axis,
                          std::to_string(choices.oneIn(3) ? size - 1 : 0));
    access.shape.insert(access.shape.begin() + axis, size);
  }
  return access;
}

Shape Nest::someLoops() {
  Shape loops;
  for (int64_t loop : llvm::seq(signedSize(ranges)))
    if (!choices.oneIn(3))
      loops.push_back(loop);
  return loops;
}

void Nest::drawAny() {
  if (choices.oneIn(5))
    addLoop(writer.drawSize(writer.roomFor(x.shape)));
  Access own;
  for (int64_t size : x.shape)
    addOwnAxis(own, size);
  if (choices.oneIn(5))
    addLoop(drawRange());
  inputs.push_back(own);
  for (int64_t count = choices.below(3); count > 0; --count) {
    Shape loops = someLoops();
    if (!loops.empty() && ranges[loops[0]] < 9 && choices.oneIn(12))
      loops.push_back(loops[0]);
    inputs.push_back(accessBy(loops, /*mayCompute=*/true));
  }

  Shape kept = someLoops();
  if (choices.oneIn(3))
    kept = numbersBelow(signedSize(ranges));
  for (int64_t count = choices.pick({1, 1, 1, 2, 3}); count > 0; --count)
    outputs.push_back(accessBy(choices.oneIn(8) ? someLoops() : kept,
                               /*mayCompute=*/choices.oneIn(4)));

  // A loop takes its range from an axis that it indexes by itself.
  Access rest;
  for (int64_t loop : llvm::seq(signedSize(ranges)))
    if (llvm::none_of(llvm::concat<Access>(inputs, outputs),
                      [&](Access &access) {
                        return llvm::is_contained(access.loops, loop);
                      }))
      addPlain(rest, loop);
  if (!rest.loops.empty())
    inputs.push_back(rest);
}

/// The loops are (batch..., m, n, k), where `x` has all but n.
void Nest::drawProduct() {
  isProduct = true;
  Shape axes = axesOf(x);
  if (choices.oneIn(3))
    choices.shuffle(axes);
  Shape loopOf(x.rank()), rhs;
  for (int64_t axis : llvm::drop_end(axes))
    loopOf[axis] = addLoop(x.shape[axis]);
  int64_t n = addLoop(writer.drawSize(writer.roomFor(x.shape)));
  int64_t k = loopOf[axes.back()] = addLoop(x.shape[axes.back()]);
  for (int64_t batch : llvm::seq(n - 1))
    if (choices.oneIn(2))
      rhs.push_back(batch);
  rhs.insert(rhs.end(), {k, n});

  inputs.emplace_back();
  for (int64_t loop : loopOf)
    addPlain(inputs[0], loop);
  inputs.push_back(accessBy(rhs, /*mayCompute=*/choices.oneIn(4)));
  for (int64_t count = choices.pick({1, 1, 2}); count > 0; --count)
    outputs.push_back(accessBy(numbersBelow(k), /*mayCompute=*/false));
}

std::string Nest::operate(const char *name, const std::string &a,
                          const std::string &b) {
  std::string op = name;
  if (op == "max" || op == "min")
    op += isReal(x) ? "imumf" : "si";
  else
    op += isReal(x) ? "f" : "i";
  return writer.scalar("arith.{0} {1}, {2} : {3}", op, a, b, x.element.text());
}

/// A tensor.extract, yet to be written, at indices that follow from the loops'.
std::string Nest::drawRead(const Value &table) {
  Texts indices;
  for (int64_t size : table.shape) {
    int64_t loop = choices.below(signedSize(ranges));
    std::string index = writer.scalar("linalg.index {0} : index", loop);
    if (ranges[loop] < size && choices.oneIn(2))
      index = writer.scalar("arith.addi {0}, {1} : index", index,
                            writer.index(size - ranges[loop]));
    else if (ranges[loop] > size || choices.oneIn(3))
      index = writer.scalar(
          "affine.apply affine_map<(i) -> ((i * 3 + 1) mod {0})>({1})", size,
          index);
    indices.push_back(index);
  }
  return formatv("tensor.extract {0}[{1}] : {2}", table.name, listOf(indices),
                 table.type());
}

std::string Nest::drawTerm(const Texts &terms,
                           const std::optional<Value> &table) {
  std::string term = terms[0];
  for (const std::string &other : llvm::drop_begin(terms))
    if (!choices.oneIn(8))
      term = operate(choices.pick({"mul", "mul", "add", "sub", "max"}), term,
                     other);
  if (table)
    term = operate("add", term, writer.scalar("{0}", drawRead(*table)));
  if (ranges.empty() || !choices.oneIn(4))
    return term;
  std::string index = writer.scalar("linalg.index {0} : index",
                                    choices.below(signedSize(ranges)));
  if (!choices.oneIn(4))
    return operate("sub", term, indexAsNumber(writer, index, x.element));
  std::string isEarly =
      writer.scalar("arith.cmpi ult, {0}, {1} : index", index, writer.index(2));
  // A linalg.index may not stand within the branch.
  std::string read = table ? drawRead(*table) : "";
  std::string chosen =
      writer.scalar("scf.if {0} -> {1} {{", isEarly, x.element.text());
  writer.line("scf.yield {0} : {1}",
              table ? writer.scalar("{0}", read) : operate("add", term, term),
              x.element.text());
  writer.line("} else {{ scf.yield {0} : {1} }", term, x.element.text());
  return chosen;
}

void Nest::writeBody(const std::vector<bool> &reads,
                     const std::optional<Value> &table) {
  std::string element = x.element.text();
  Texts terms, arguments, yielded;
  for (size_t i : llvm::seq(inputs.size() + outputs.size())) {
    arguments.push_back(writer.freshName());
    if (i < inputs.size())
      terms.push_back(arguments.back());
  }
  writer.line("^bb0({0}: {1}):", llvm::join(arguments, ": " + element + ", "),
              element);
  for (auto [before, isRead] :
       llvm::zip(llvm::drop_begin(arguments, inputs.size()), reads)) {
    bool sumsProducts = isProduct && yielded.empty();
    // As upstream's fusion leaves a product, with its producer in the body.
    std::string term =
        !sumsProducts
            ? drawTerm(terms, table)
            : operate("mul",
                      choices.oneIn(3) ? drawTerm({terms[0]}, table) : terms[0],
                      terms[1]);
    if (!yielded.empty() && choices.oneIn(4))
      term = operate("min", term, yielded[0]);
    const char *combiner =
        sumsProducts ? "add"
                     : choices.pick({"add", "add", "max", "min", "sub"});
    yielded.push_back(isRead ? operate(combiner, before, term) : term);
  }
  writer.line("linalg.yield {0} : {1}", listOf(yielded),
              listOf(Texts(yielded.size(), element)));
}

Value Nest::write() {
  Texts maps, kinds;
  double terms = 1;
  for (auto [loop, range] : llvm::enumerate(ranges)) {
    bool isParallel =
        llvm::all_of(outputs, [&, loop = loop](const Access &access) {
          return llvm::is_contained(access.loops, static_cast<int64_t>(loop));
        });
    kinds.emplace_back(isParallel ? "\"parallel\"" : "\"reduction\"");
    terms *= isParallel ? 1 : std::max<double>(static_cast<double>(range), 1);
  }
  for (const Access &access : llvm::concat<Access>(inputs, outputs))
    maps.push_back(mapOf(ranges.size(), access.indices));

  std::vector<Value> ins{x}, outs, results;
  for (const Access &access : llvm::drop_begin(inputs))
    ins.push_back(
        writer.partner(x.element, access.shape,
                       isReal(x) ? 1.5 / std::sqrt(terms) : kMagnitude));
  std::vector<bool> reads;
  for (const Access &access : outputs) {
    // RefOps refuses to write part of a result without reading it.
    bool isCovered = access.isPlain() && !llvm::is_contained(ranges, 0);
    reads.push_back(!isCovered || (isProduct && outs.empty()) ||
                    (access.loops.size() == ranges.size() ? choices.oneIn(3)
                                                          : !choices.oneIn(8)));
    bool isEmpty = !reads.back() &&
                   (access.loops.size() < ranges.size() || !choices.oneIn(3));
    outs.push_back(isEmpty ? writer.empty(x.element, access.shape)
                           : drawStart(writer, x.element, access.shape));
    results.push_back(writer.like(outs.back(), x.element));
  }
  std::optional<Value> table;
  if (!ranges.empty() && choices.oneIn(5)) {
    writer.needsItsSizes = true;
    table = countOf(x.shape) != 0 && choices.oneIn(2)
                ? writer.partner(x.element, x.shape, 1)
                : writer.partner(x.element, {choices.between(1, 40)}, 1);
  }

  writer.line(
      "{0} = linalg.generic {{indexing_maps = [{1}], iterator_types = [{2}]}",
      namesOf(results), listOf(maps), listOf(kinds));
  std::string attributes;
  // Most generated ops are too small to be given threads otherwise.
  if (writer.generated.threads > 1 && choices.oneIn(2)) {
    writer.generated.mayBeRefused = true;
    attributes = formatv(
        "attrs = {{ref.schedule = {{threads = {0}, parallel_work = 0}} ",
        writer.generated.threads);
  }
  writer.line("    ins({0}) outs({1}) {2}{{", namesAndTypes(ins),
              namesAndTypes(outs), attributes);
  writeBody(reads, table);
  writer.line("} -> ({0})", typesOf(results));
  for (const Value &result : results)
    writer.offer(result);
  choices.shuffle(results);
  if (writer.depth == 0 && !choices.oneIn(3))
    llvm::append_range(writer.results, llvm::drop_begin(results));
  return results[0];
}

Value differential::generic(Writer &writer, const Value &x) {
  if (!isNumber(x) || x.rank() > 5)
    return x;
  Nest nest(writer, x);
  if (x.rank() >= 2 && writer.choices.oneIn(4))
    nest.drawProduct();
  else
    nest.drawAny();
  return nest.write();
}
