// Writes the text of a function, and draws the values that go into it.

#ifndef REFOPS_TEST_DIFFERENTIAL_WRITER_H
#define REFOPS_TEST_DIFFERENTIAL_WRITER_H

#include "Case.h"

#include "llvm/Support/FormatVariadic.h"

namespace refops::differential {

struct Element {
  ElementType storage = ElementType::F32;
  std::optional<Quantization> quantization = std::nullopt;
  /// The whole type, for weights in blocks.
  std::string spelling = {};

  bool isQuantized() const { return quantization.has_value(); }
  std::string text() const;
  /// The type of a constant's bits.
  std::string signlessText() const;
};

struct Value {
  std::string name;
  Element element;
  /// What the sizes turn out to be, and what the type says of them.
  Shape shape, declared;

  int64_t rank() const { return static_cast<int64_t>(shape.size()); }
  std::string type() const;
};

int64_t countOf(llvm::ArrayRef<int64_t> shape);

/// "a, b, c".
template <typename Range>
std::string listOf(const Range &range) {
  return llvm::formatv("{0:$[, ]}",
                       llvm::make_range(range.begin(), range.end()));
}

class Writer {
public:
  Writer(Choices &choices, Case &generated)
      : choices(choices), generated(generated) {}

  /// Near the edge of a tile, a vector or a block, and at most `most`.
  int64_t drawSize(int64_t most);

  /// Per-tensor, or along `axis`. Real values reach about `magnitude`.
  Element drawQuantized(ElementType storage, double magnitude,
                        std::optional<unsigned> axis = {},
                        int64_t channels = 1);

  /// An argument or a constant. Plain numbers reach about `magnitude`.
  Value operand(const Element &element, const Shape &shape, double magnitude);
  Value argument(const Element &element, const Shape &shape, double magnitude);
  Value argument(const Value &value, double magnitude);
  Value constant(const Element &element, const Shape &shape, double magnitude);
  /// A constant with those elements, in row-major order.
  Value table(const Element &element, const Shape &shape,
              llvm::function_ref<double(int64_t)> elementAt);
  /// An operand, or often an earlier value of that kind, which so gets another
  /// reader.
  Value partner(const Element &element, const Shape &shape, double magnitude);
  /// Any value that is in scope.
  Value earlier();
  std::string scalarArgument(ElementType storage, llvm::StringRef type,
                             double number);

  /// A value of that kind, yet to be defined.
  Value fresh(Element element, Shape shape, Shape declared);
  Value like(const Value &value, const Element &element) {
    return fresh(element, value.shape, value.declared);
  }
  std::string freshName() { return "%v" + std::to_string(names++); }

  /// `shape`, with some sizes as `?` if the program has any.
  Shape hideSizes(Shape shape);
  Value castTo(const Value &value, const Shape &declared);

  std::string index(int64_t number);
  /// A number where the type has one, and else the name of a tensor.dim.
  std::string sizeOf(const Value &value, int64_t axis);
  /// A tensor.empty with those axes of `source`.
  Value emptyOf(const Element &element, const Value &source,
                llvm::ArrayRef<int64_t> axes);

  /// A tensor.empty, with sizes as `size` gives them.
  Value empty(const Element &element, const Shape &shape);
  /// The number, or the name of a tensor.dim that turns out to be that.
  std::string size(int64_t number);
  /// A number up to `most`, or the name of one that is known only at run time.
  std::string offset(int64_t most);
  /// The name of an i1.
  std::string condition();
  /// By what factor a tensor or a loop nest of that shape may still grow.
  int64_t roomFor(const Shape &shape) const;

  template <typename... Values>
  void line(const char *format, const Values &...values) {
    body += "  " + llvm::formatv(false, format, values...).str() + "\n";
  }

  /// Writes "name = ...", and returns the name.
  template <typename... Values>
  std::string scalar(const char *format, const Values &...values) {
    std::string name = freshName();
    line("{0} = {1}", name, llvm::formatv(false, format, values...));
    return name;
  }

  template <typename... Values>
  Value define(const Value &value, const char *format,
               const Values &...values) {
    line("{0} = {1}", value.name, llvm::formatv(false, format, values...));
    return offer(value);
  }

  /// Lets later steps read the value, until its region ends.
  Value offer(const Value &value) { return inScope.emplace_back(value); }
  void inRegion(llvm::function_ref<void()> write);

  void finish();

  Choices &choices;
  Case &generated;
  bool hasDynamicSizes = false;
  /// Then no result can be a state.
  bool hasSizesFromValues = false;
  /// Whether every operand is a constant.
  bool wantsConstants = false;
  /// Whether the values drawn from here on may be infinite or NaN.
  bool hasInfinities = false;
  /// Whether any value drawn so far is.
  bool drewInfinity = false;
  /// Roughly the most multiply-adds in one product.
  int64_t work = 0;
  /// With other sizes, the compiler and the reference may rightly disagree on
  /// whether the program fails.
  bool needsItsSizes = false;
  /// How many regions are open, and the counters of the loops among them.
  int depth = 0;
  std::vector<std::string> counters;
  std::vector<Value> results;

private:
  Tensor drawValues(const Element &element, const Shape &shape,
                    double magnitude);
  Value constantOf(const Element &element, const Tensor &values);

  std::vector<std::string> arguments;
  std::vector<Value> inScope;
  std::string body;
  int names = 0;
};

} // namespace refops::differential

#endif // REFOPS_TEST_DIFFERENTIAL_WRITER_H
