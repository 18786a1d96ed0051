// Blocks, calls and control flow.

#include "Reference/Evaluator.h"

#include "Reference/Quantization.h"
#include "Reference/RefOps.h"
#include "Reference/TensorOps.h"
#include "Reference/Upstream.h"
#include "Target/Interface.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace refops;
using namespace refops::reference;

static FailureOr<Tensors> single(SharedTensor tensor) {
  if (!tensor)
    return failure();
  return Tensors{std::move(tensor)};
}

namespace {

class Interpreter {
public:
  explicit Interpreter(Noise &noise) : noise(noise) {}

  FailureOr<Tensors> call(func::FuncOp function, const Tensors &arguments) {
    if (function.isExternal())
      return function.emitOpError("has no body");
    if (!running.insert(function).second)
      return function.emitOpError("calls itself");
    FailureOr<Tensors> results = runRegion(function.getBody(), arguments);
    running.erase(function);
    return results;
  }

private:
  Tensors lookUp(ValueRange range) const {
    return llvm::map_to_vector<2>(
        range, [&](Value value) { return values.lookup(value); });
  }

  /// Gives the operands of the terminator.
  FailureOr<Tensors> runRegion(Region &region, const Tensors &arguments) {
    if (region.empty())
      return Tensors();
    Block &block = region.front();
    if (!region.hasOneBlock())
      return block.back().emitOpError("is unstructured control flow; use scf");
    for (auto [argument, tensor] : llvm::zip(block.getArguments(), arguments))
      values[argument] = tensor;
    for (Operation &op : block.without_terminator()) {
      FailureOr<Tensors> results = runOp(&op, lookUp(op.getOperands()));
      if (failed(results))
        return failure();
      for (auto [result, tensor] : llvm::zip(op.getResults(), *results))
        values[result] = tensor;
      // Keeps a long chain from holding every layer. An assertion may yet
      // report a scalar.
      for (Value operand : op.getOperands())
        if (operand.hasOneUse() && operand.getParentBlock() == &block &&
            isa<TensorType>(operand.getType()))
          values.erase(operand);
    }
    return lookUp(block.getTerminator()->getOperands());
  }

  FailureOr<Tensors> runOp(Operation *op, const Tensors &operands) {
    if (isa<arith::SelectOp>(op) && op->getOperand(0).getType().isInteger() &&
        operands[1]->shape() == operands[2]->shape())
      return single(operands[integerAt(*operands[0]) ? 1 : 2]);
    if (std::optional<SharedTensor> moved = runTensorOp(
            op, operands, [&](Index index) { return elementAt(op, index); }))
      return single(*moved);

    return TypeSwitch<Operation *, FailureOr<Tensors>>(op)
        .Case<ref::BatchMatmulOp, ref::FullyConnectedOp>(
            [&](auto typed) { return single(run(typed, operands, noise)); })
        .Case([&](ref::LogicalBinaryOp typed) {
          return single(run(typed, operands));
        })
        .Case([&](quant::QuantizeCastOp typed) {
          return single(run(typed, *operands[0]));
        })
        .Case([&](quant::DequantizeCastOp typed) {
          return single(run(typed, operands[0]));
        })
        .Case([&](func::CallOp typed) {
          return call(symbols.lookupNearestSymbolFrom<func::FuncOp>(
                          op, typed.getCalleeAttr()),
                      operands);
        })
        .Case([&](scf::IfOp) {
          return runRegion(op->getRegion(integerAt(*operands[0]) ? 0 : 1), {});
        })
        .Case([&](scf::ExecuteRegionOp typed) {
          return runRegion(typed.getRegion(), {});
        })
        .Case([&](scf::IndexSwitchOp typed) {
          const int64_t *match =
              llvm::find(typed.getCases(), integerAt(*operands[0]));
          return runRegion(
              match == typed.getCases().end()
                  ? typed.getDefaultRegion()
                  : typed.getCaseRegions()[match - typed.getCases().begin()],
              {});
        })
        .Case([&](scf::ForOp typed) { return runFor(typed, operands); })
        .Case([&](scf::WhileOp typed) { return runWhile(typed, operands); })
        .Case([&](cf::AssertOp typed) { return runAssert(typed); })
        .Default([&](Operation *) {
          return runUpstream(
              op, lookUp(inputsOf(op)),
              [&](auto &&...nested) { return runNested(nested...); }, noise);
        });
  }

  FailureOr<Tensors> runNested(Operation *op, ValueRange names,
                               const Tensors &tensors) {
    // The caller's values may have noise on them, which must not stay.
    Tensors before = lookUp(names);
    auto bind = [&](const Tensors &to) {
      for (auto [name, tensor] : llvm::zip(names, to))
        values[name] = tensor;
    };
    bind(tensors);
    FailureOr<Tensors> results = runOp(op, lookUp(op->getOperands()));
    bind(before);
    return results;
  }

  SharedTensor elementAt(Operation *op, Index index) {
    Region &body = op->getRegion(0);
    Tensors arguments;
    for (auto [argument, i] : llvm::zip(body.getArguments(), index))
      arguments.push_back(createInteger(argument, i));
    if (llvm::is_contained(arguments, nullptr))
      return nullptr;
    FailureOr<Tensors> yielded = runRegion(body, arguments);
    return succeeded(yielded) ? yielded->front() : nullptr;
  }

  FailureOr<Tensors> runFor(scf::ForOp op, const Tensors &operands) {
    auto bound = [&](int operand) -> __int128 {
      int64_t number = integerAt(*operands[operand]);
      size_t bits = 8 * byteWidth(operands[operand]->type());
      if (op.getUnsignedCmp())
        return number & llvm::maskTrailingOnes<uint64_t>(bits);
      return number;
    };
    __int128 begin = bound(0), end = bound(1), step = bound(2);
    if (step <= 0)
      return op.emitOpError("needs a positive step, not ")
             << static_cast<int64_t>(step);
    Tensors carried(llvm::drop_begin(operands, op.getNumControlOperands()));
    for (__int128 i = begin; i < end; i += step) {
      SharedTensor counter =
          createInteger(op.getInductionVar(), static_cast<int64_t>(i));
      if (!counter)
        return failure();
      carried.insert(carried.begin(), counter);
      FailureOr<Tensors> next = runRegion(op.getRegion(), carried);
      if (failed(next))
        return failure();
      carried = *next;
    }
    return carried;
  }

  FailureOr<Tensors> runWhile(scf::WhileOp op, const Tensors &operands) {
    FailureOr<Tensors> carried = operands;
    while (succeeded(carried)) {
      FailureOr<Tensors> tested = runRegion(op.getBefore(), *carried);
      if (failed(tested))
        break;
      Tensors passed(llvm::drop_begin(*tested));
      if (!integerAt(*tested->front()))
        return passed;
      carried = runRegion(op.getAfter(), passed);
    }
    return failure();
  }

  FailureOr<Tensors> runAssert(cf::AssertOp op) {
    if (integerAt(*values.lookup(op.getArg())))
      return Tensors();
    auto comparison = op.getArg().getDefiningOp<arith::CmpIOp>();
    if (!comparison)
      return op.emitError(op.getMsg());
    Tensors compared = lookUp(comparison.getOperands());
    return op.emitError(ref::fillCheckMessage(op.getMsg(),
                                              Twine(integerAt(*compared[0])),
                                              Twine(integerAt(*compared[1]))));
  }

  Noise &noise;
  DenseMap<Value, SharedTensor> values;
  DenseSet<Operation *> running;
  SymbolTableCollection symbols;
};

} // namespace

FailureOr<std::vector<Tensor>> reference::evaluate(func::FuncOp function,
                                                   ArrayRef<Tensor> inputs,
                                                   Noise *noise) {
  if (inputs.size() != function.getNumArguments())
    return function.emitOpError("takes ")
           << function.getNumArguments() << " inputs, not " << inputs.size();
  Tensors arguments;
  for (auto [argument, input] : llvm::zip(function.getArguments(), inputs))
    if (!arguments.emplace_back(copyAs(argument, input, input.shape())))
      return failure();

  Noise silence;
  FailureOr<Tensors> shared =
      Interpreter(noise ? *noise : silence).call(function, arguments);
  if (failed(shared))
    return failure();
  std::vector<Tensor> results;
  for (const SharedTensor &tensor : *shared) {
    llvm::Expected<Tensor> copy = tensor->clone();
    if (!copy)
      return function.emitError(llvm::toString(copy.takeError()));
    results.push_back(std::move(*copy));
  }
  return results;
}
