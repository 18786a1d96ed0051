// The named ops of linalg, with their attributes.

#include "Ops.h"
#include "Steps.h"

#include <cmath>
#include <map>

using namespace refops;
using namespace refops::differential;
using llvm::formatv;
using llvm::StringRef;

namespace {

/// A letter for each axis. A `W` is `o + w`.
struct Form {
  StringRef name, lhs, rhs, result;
  /// The loops in order, for an op that takes indexing maps and a cast.
  StringRef loops = {};
};

} // namespace

constexpr Form kForms[] = {{"dot", "k", "k", ""},
                           {"vecmat", "k", "kn", "n"},
                           {"conv_1d", "W", "w", "o"},
                           {"matmul", "mk", "kn", "mn", "mnk"},
                           {"matmul", "km", "nk", "mn", "mnk"},
                           {"matmul", "mk", "nk", "mn", "mnk"},
                           {"matmul", "mk", "k", "mn", "mnk"},
                           {"quantized_matmul", "mk", "kn", "mn"},
                           {"matvec", "mk", "k", "m"},
                           {"batch_vecmat", "bk", "bkn", "bn"},
                           {"contract", "mk", "bnk", "nbm", "bmnk"},
                           {"batch_matmul", "bmk", "bkn", "bmn", "bmnk"},
                           {"batch_matmul", "bkm", "kn", "bmn", "bmnk"},
                           {"batch_reduce_matmul", "bmk", "bkn", "mn", "bmnk"},
                           {"batch_matvec", "bmk", "bk", "bm"},
                           {"contract", "mbk", "kbn", "bnm", "bmnk"},
                           {"contract", "kmj", "jnk", "mn", "kmnj"},
                           {"mmt4d", "mkac", "nkbc", "mnab"},
                           {"contract", "bmhk", "bnhk", "bhmn", "bhmnk"}};

static std::string mapsOf(const Form &form) {
  Texts maps;
  for (StringRef axes : {form.lhs, form.rhs, form.result}) {
    Shape loops;
    for (char axis : axes)
      loops.push_back(static_cast<int64_t>(form.loops.find(axis)));
    maps.push_back(mapOf(form.loops.size(), loops));
  }
  return "indexing_maps = [" + listOf(maps) + "]";
}

Value differential::contraction(Writer &writer, const Value &x) {
  Choices &choices = writer.choices;
  auto forms = llvm::filter_to_vector(kForms, [&](const Form &form) {
    return form.lhs.size() == x.shape.size() &&
           (!form.lhs.contains('W') || countOf(x.shape) != 0) &&
           (!form.name.starts_with("quantized") ||
            x.element.storage == ElementType::I8);
  });
  if (!isNumber(x) || forms.empty())
    return x;
  const Form &form = forms[choices.below(static_cast<int64_t>(forms.size()))];
  std::map<char, int64_t> sizes;
  for (auto [axis, size] : llvm::zip(form.lhs, x.shape))
    sizes[axis] = size;

  std::string attributes;
  if (form.lhs.contains('W')) {
    sizes['w'] = choices.between(1, std::min<int64_t>(sizes['W'], 4));
    sizes['o'] = sizes['W'] - sizes['w'] + 1;
  } else if (!form.loops.empty()) {
    attributes = mapsOf(form);
    if (!isReal(x) && choices.oneIn(3))
      attributes += " {cast = #linalg.type_fn<cast_unsigned>}";
  }
  Shape work = x.shape;
  auto shapeOf = [&](StringRef axes) {
    Shape shape;
    for (char axis : axes) {
      if (sizes.count(axis) == 0)
        work.push_back(sizes[axis] = writer.drawSize(writer.roomFor(work)));
      shape.push_back(sizes[axis]);
    }
    return shape;
  };

  Shape rhsShape = shapeOf(form.rhs), resultShape = shapeOf(form.result);
  int64_t depth = countOf(work) / std::max<int64_t>(countOf(resultShape), 1);
  Value rhs = writer.partner(x.element, rhsShape,
                             isReal(x) ? 1.5 / std::sqrt(depth + 1) : 100);
  std::string inputs = namesAndTypes({x, rhs});
  bool hasZeroPoints = form.name.starts_with("quantized");
  if (hasZeroPoints) {
    std::string lhsZero =
        number(writer, {ElementType::I32}, choices.pick({0, 3, -128}));
    std::string rhsZero =
        number(writer, {ElementType::I32}, choices.pick({0, -5, 70000}));
    inputs = formatv("{0}, {1}, {2}, {3} : {4}, i32, i32", x.name, rhs.name,
                     lhsZero, rhsZero, typesOf({x, rhs}));
  }
  Element element = x.element;
  if (hasZeroPoints || !choices.oneIn(3))
    element = {isReal(x) ? ElementType::F32 : ElementType::I32};
  Value start = drawStart(writer, element, resultShape);
  return writer.define(writer.like(start, element),
                       "linalg.{0} {1} ins({2}) outs({3}) -> {4}", form.name,
                       attributes, inputs, namesAndTypes(start), start.type());
}

Value differential::namedElementwise(Writer &writer, const Value &x) {
  if (!isNumber(x))
    return x;
  Choices &choices = writer.choices;
  int64_t form = choices.below(4);
  Element element = x.element;
  if (form == 0 && element.storage == ElementType::I8)
    element = {choices.pick({ElementType::I32, ElementType::F32})};
  Value out =
      choices.oneIn(2)
          ? writer.emptyOf(element, x, axesOf(x))
          : writer.castTo(writer.partner(element, x.shape, 1), x.declared);
  Value y = writer.like(x, element);
  if (form == 0)
    return writer.define(y,
                         "linalg.copy {{cast = #linalg.type_fn<cast_{0}>} "
                         "ins({1}) outs({2}) -> {3}",
                         choices.pick({"signed", "unsigned"}), namesAndTypes(x),
                         namesAndTypes(out), y.type());

  Shape axes = axesOf(x);
  if (form == 1) {
    choices.shuffle(axes);
    axes.resize(x.rank() - choices.below(x.rank() + 1));
  }
  Value other = writer.castTo(writer.partner(element, select(x.shape, axes), 1),
                              select(x.declared, axes));
  std::string operands = formatv("ins({0}) outs({1})",
                                 namesAndTypes({x, other}), namesAndTypes(out));
  if (form == 1)
    return writer.define(
        y,
        "linalg.elementwise kind=#linalg.elementwise_kind<{0}> "
        "indexing_maps = [{1}, {2}, {1}] {3} -> {4}",
        choices.pick({"add", "sub", "max_signed"}), mapOf(x.rank(), axesOf(x)),
        mapOf(x.rank(), axes), operands, y.type());
  if (form == 2)
    return writer.define(y, "linalg.map {{ arith.sub{0} } {1}",
                         isReal(x) ? "f" : "i", operands);
  return writer.define(y, "linalg.{0} {1} -> {2}",
                       choices.pick({"add", "sub", "mul", "max", "min"}),
                       operands, y.type());
}
