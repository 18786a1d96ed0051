// Upstream ops as text, for the steps to build on.

#ifndef REFOPS_TEST_DIFFERENTIAL_OPS_H
#define REFOPS_TEST_DIFFERENTIAL_OPS_H

#include "Writer.h"

namespace refops::differential {

using Texts = std::vector<std::string>;

Shape numbersBelow(int64_t count);
inline Shape axesOf(const Value &x) { return numbersBelow(x.rank()); }
/// `numbers[i]` for each `i` of `positions`.
Shape select(const Shape &numbers, const Shape &positions);
bool isReal(const Value &x);
/// A float, or a plain integer.
bool isNumber(const Value &x);

/// "affine_map<(d0, d1) -> (d1)>".
std::string mapOf(size_t loops, const Texts &indices);
std::string mapOf(size_t loops, const Shape &indices);
/// "%a, %b : type, type".
std::string namesAndTypes(llvm::ArrayRef<Value> values);
std::string namesOf(llvm::ArrayRef<Value> values);
std::string typesOf(llvm::ArrayRef<Value> values);

std::string number(Writer &writer, const Element &element, double value);
/// A small number that follows from an index.
std::string indexAsNumber(Writer &writer, const std::string &index,
                          const Element &element);
Value filled(Writer &writer, const Value &empty, double value);
/// What a sum starts from: a fill, or a tensor of other values.
Value drawStart(Writer &writer, const Element &element, const Shape &shape);

Value apply(Writer &writer, llvm::StringRef op, const Value &x);
Value cast(Writer &writer, llvm::StringRef op, const Value &x,
           const Element &element);
/// Elementwise, where `other` has only those axes of `x`.
Value combine(Writer &writer, llvm::StringRef op, const Value &x,
              const Value &other, const Shape &axes);
Value reduceInto(Writer &writer, llvm::StringRef op, const Value &x,
                 const Value &start, const Shape &reduced);
Value softmaxAlong(Writer &writer, const Value &x, int64_t axis);

Value permute(Writer &writer, const Value &x, const Shape &axes);
Value repeat(Writer &writer, const Value &x, int64_t newAxis, int64_t times);
Value join(Writer &writer, const Value &first, const Value &second,
           int64_t axis);
/// Makes one axis of that axis and the next.
Value merge(Writer &writer, const Value &x, int64_t axis);
/// Makes two axes of one, of which the first has `outer` elements.
Value split(Writer &writer, const Value &x, int64_t axis, int64_t outer);

} // namespace refops::differential

#endif // REFOPS_TEST_DIFFERENTIAL_OPS_H
