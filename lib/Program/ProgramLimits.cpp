#include "Program/ProgramLimits.h"

#include "RefOps/Dialect/RefOps.h"
#include "Tensor/Limits.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace refops;

constexpr uint64_t kMaxOps = 200'000;
constexpr unsigned kMaxNesting = 200;
constexpr int64_t kMaxAdjugateSize = 512;

/// Searches rather than steps, as most of a program is its weights in hex.
static size_t endOfString(StringRef text, size_t quote) {
  for (;;) {
    quote = text.find('"', quote + 1);
    if (quote == StringRef::npos)
      return text.size();
    size_t backslashes = quote - text.take_front(quote).rtrim('\\').size();
    if (backslashes % 2 == 0)
      return quote;
  }
}

llvm::Error refops::checkNesting(StringRef text) {
  unsigned depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (c == '"') {
      at = endOfString(text, at);
    } else if (text.substr(at).starts_with("//")) {
      at = std::min(text.find_first_of("\r\n", at), text.size());
    } else if (text.substr(at).starts_with("->")) {
      ++at;
    } else if (StringRef(")]}>").contains(c)) {
      depth -= depth != 0;
    } else if (StringRef("([{<").contains(c) && ++depth > kMaxNesting) {
      return llvm::createStringError(
          "line %zu: brackets nest deeper than the limit of %u",
          text.take_front(at).count('\n') + 1, kMaxNesting);
    }
  }
  return llvm::Error::success();
}

/// With each `?` taken as 1.
static llvm::Expected<uint64_t> leastBytes(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped || !shaped.hasRank())
    return 0;
  Type element = shaped.getElementType();
  if (auto quantized = dyn_cast<quant::QuantizedType>(element))
    element = quantized.getStorageType();
  unsigned bits = element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 64;
  auto sizes = llvm::to_vector(shaped.getShape());
  llvm::replace(sizes, ShapedType::kDynamic, int64_t(1));
  return tensorBytes(sizes, llvm::divideCeil(bits, 8));
}

static LogicalResult checkTypes(Operation *op) {
  SmallVector<Type> types(op->getResultTypes());
  for (Region &region : op->getRegions())
    llvm::append_range(types, region.getArgumentTypes());
  for (Type type : types)
    if (auto bytes = leastBytes(type); !bytes)
      return op->emitError(llvm::toString(bytes.takeError()));
  return success();
}

static LogicalResult checkAdjugate(ref::BatchMatmulOp op, Value operand) {
  auto type = dyn_cast<RankedTensorType>(operand.getType());
  // The second-last axis is a matrix axis in either layout.
  int64_t size = type ? type.getDimSize(type.getRank() - 2) : 0;
  if (size > kMaxAdjugateSize)
    return op.emitOpError(llvm::formatv(
        "takes the adjugate of a {0}x{0} matrix, above the limit of {1}x{1}",
        size, kMaxAdjugateSize));
  // An argument's sizes, once they are given, stand behind a cast.
  auto cast = operand.getDefiningOp<tensor::CastOp>();
  return cast && type && isa<BlockArgument>(cast.getSource())
             ? checkAdjugate(op, cast.getSource())
             : success();
}

static LogicalResult checkOp(Operation *op) {
  if (auto product = dyn_cast<ref::BatchMatmulOp>(op))
    if ((product.getAdjugateLhs() &&
         failed(checkAdjugate(product, product.getLhs()))) ||
        (product.getAdjugateRhs() &&
         failed(checkAdjugate(product, product.getRhs()))))
      return failure();
  return checkTypes(op);
}

namespace {
/// Counts ops as inlining leaves them: twenty functions that each call the next
/// one twice come to a million.
struct OpCounter {
  SymbolTableCollection symbols;
  DenseMap<Operation *, uint64_t> counts;

  FailureOr<uint64_t> count(Operation *function, unsigned depth) {
    // A function that calls itself counts once here, and is refused later.
    if (auto [known, isNew] = counts.try_emplace(function, 0); !isNew)
      return known->second;
    if (depth > kMaxNesting)
      return function->emitError("calls nest deeper than the limit of ")
             << kMaxNesting;
    uint64_t total = 0;
    SmallVector<func::CallOp> calls;
    function->walk([&](Operation *op) {
      ++total;
      if (auto call = dyn_cast<func::CallOp>(op))
        calls.push_back(call);
    });
    for (func::CallOp call : calls) {
      FailureOr<uint64_t> inlined =
          count(symbols.lookupNearestSymbolFrom(call, call.getCalleeAttr()),
                depth + 1);
      if (failed(inlined))
        return failure();
      total += *inlined;
    }
    if (total > kMaxOps)
      return function->emitError("the function has ")
             << total << " ops once its calls are inlined, above the limit of "
             << kMaxOps;
    return counts[function] = total;
  }
};
} // namespace

LogicalResult refops::checkLimits(ModuleOp module) {
  OpCounter counter;
  for (auto function : module.getOps<func::FuncOp>())
    if (failed(counter.count(function, 0)))
      return failure();
  auto visit = [](Operation *op) { return WalkResult(checkOp(op)); };
  return failure(module.walk<WalkOrder::PreOrder>(visit).wasInterrupted());
}

llvm::Error refops::checkMemoryForConstants(ModuleOp module) {
  uint64_t total = 0, largest = 0;
  DenseSet<Attribute> seen;
  module.walk([&](arith::ConstantOp constant) {
    if (!seen.insert(constant.getValue()).second)
      return;
    uint64_t bytes = llvm::cantFail(leastBytes(constant.getType()));
    total += bytes;
    largest = std::max(largest, bytes);
  });
  // One may be converted before it is packed.
  return checkMemory(total + largest);
}
