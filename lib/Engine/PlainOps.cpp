#include "Engine/PlainOps.h"

#include "Dialect/Interface.h"
#include "Engine/PlainLoops.h"
#include "Reference/Evaluator.h"
#include "Tensor/Elements.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;
using namespace refops;
using namespace refops::reference;

struct PlainOps::Code {
  std::unique_ptr<ExecutionEngine> engine;
  void (*function)(void **) = nullptr;
  std::vector<std::string> checks;
};

PlainOps::PlainOps() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
}

PlainOps::~PlainOps() = default;

// LLVM calls these where the CPU has no instruction, and not every system's
// runtime library has them. A 16-bit float travels in the low bits of a float
// register.

template <int FractionBits, typename Wide>
static float narrow(Wide value) {
  return llvm::bit_cast<float>(uint32_t{Float16<FractionBits>(value).bits});
}

static float widenF16(float lowBits) {
  Float16<10> half;
  half.bits = static_cast<uint16_t>(llvm::bit_cast<uint32_t>(lowBits));
  return static_cast<float>(static_cast<double>(half));
}

static double roundInMode(double value, int32_t semantics, int32_t mode) {
  APFloat number(value);
  bool isInexact = false;
  number.convert(
      APFloat::EnumToSemantics(static_cast<APFloat::Semantics>(semantics)),
      static_cast<llvm::RoundingMode>(mode), &isInexact);
  return number.convertToDouble();
}

static llvm::orc::SymbolMap conversions(llvm::orc::MangleAndInterner mangle) {
  auto address = [](auto *function) {
    return llvm::orc::ExecutorSymbolDef::fromPtr(
        function, llvm::JITSymbolFlags::Exported);
  };
  return {{mangle(kRoundFunction), address(&roundInMode)},
          {mangle("__extendhfsf2"), address(&widenF16)},
          {mangle("__truncsfhf2"), address(&narrow<10, float>)},
          {mangle("__truncdfhf2"), address(&narrow<10, double>)},
          {mangle("__truncsfbf2"), address(&narrow<7, float>)},
          {mangle("__truncdfbf2"), address(&narrow<7, double>)}};
}

const PlainOps::Code *PlainOps::compile(Operation *op,
                                        const std::vector<Shape> &shapes) {
  OwningOpRef<ModuleOp> module = wrapInFunction(op, shapes);
  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream, OpPrintingFlags().printGenericOpForm());
  std::unique_ptr<Code> &slot = compiled[text];
  if (slot)
    return slot.get();

  auto code = std::make_unique<Code>();
  FailureOr<std::vector<std::string>> checks = lowerToPlainLoops(*module);
  if (failed(checks))
    return nullptr;
  code->checks = std::move(*checks);

  ExecutionEngineOptions options;
  options.jitCodeGenOptLevel = llvm::CodeGenOptLevel::None;
  options.enableGDBNotificationListener = false;
  options.enablePerfNotificationListener = false;
  auto load = [&]() -> llvm::Error {
    if (llvm::Error error =
            ExecutionEngine::create(*module, options).moveInto(code->engine))
      return error;
    code->engine->registerSymbols(conversions);
    return code->engine->lookupPacked(kPlainFunction).moveInto(code->function);
  };
  if (llvm::Error error = load()) {
    op->emitOpError("has no plain form: ") << llvm::toString(std::move(error));
    return nullptr;
  }
  slot = std::move(code);
  return slot.get();
}

/// Copies of the inits, once each loop is known to have one size.
static FailureOr<Tensors> startStructured(linalg::LinalgOp op,
                                          ArrayRef<SharedTensor> inputs) {
  DenseMap<AffineExpr, int64_t> loopSizes;
  for (auto [map, input] : llvm::zip(op.getIndexingMapsArray(), inputs))
    for (auto [loop, size] : llvm::zip(map.getResults(), input->shape())) {
      int64_t first = loopSizes.try_emplace(loop, size).first->second;
      if (isa<AffineDimExpr>(loop) && first != size)
        return op.emitOpError("has sizes ")
               << first << " and " << size << " for one loop";
    }
  Tensors results;
  for (auto [result, init] :
       llvm::zip(op->getResults(), inputs.drop_front(op.getNumDpsInputs())))
    if (!results.emplace_back(copyAs(result, *init, init->shape())))
      return failure();
  return results;
}

static FailureOr<Tensors> startElementwise(Operation *op,
                                           ArrayRef<SharedTensor> inputs) {
  auto isTensor = llvm::IsaPred<TensorType>;
  if (op->getNumResults() == 0 || op->getNumRegions() != 0 ||
      (!OpTrait::hasElementwiseMappableTraits(op) &&
       (llvm::any_of(op->getOperandTypes(), isTensor) ||
        llvm::any_of(op->getResultTypes(), isTensor))))
    return op->emitOpError("is not an op that the reference can evaluate");
  Shape shape;
  for (const SharedTensor &input : inputs) {
    if (shape.empty())
      shape = input->shape();
    if (!input->shape().empty() && input->shape() != shape)
      return op->emitOpError("has operands of ")
             << toString(shape) << " and " << toString(input->shape());
  }
  Tensors results;
  for (Value result : op->getResults())
    if (!results.emplace_back(create(result, shape)))
      return failure();
  return results;
}

FailureOr<Tensors> PlainOps::operator()(Operation *op,
                                        ArrayRef<SharedTensor> inputs) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  FailureOr<Tensors> results = structured ? startStructured(structured, inputs)
                                          : startElementwise(op, inputs);
  if (failed(results))
    return failure();

  PlainFault fault;
  SmallVector<void *> buffers{&fault};
  std::vector<Shape> shapes;
  for (ArrayRef<SharedTensor> tensors : {inputs, ArrayRef(*results)})
    for (const SharedTensor &tensor : tensors) {
      buffers.push_back(tensor->data());
      shapes.push_back(tensor->shape());
    }
  const Code *&code = seen[{op, shapes}];
  if (!code)
    code = compile(op, shapes);
  if (!code)
    return failure();

  SmallVector<void *> arguments = llvm::map_to_vector(
      buffers, [](void *&buffer) { return static_cast<void *>(&buffer); });
  code->function(arguments.data());
  if (fault.check != 0)
    return op->emitOpError(ref::fillCheckMessage(code->checks[fault.check - 1],
                                                 fault.first, fault.second));
  return results;
}
