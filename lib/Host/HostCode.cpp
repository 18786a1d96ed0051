#include "Host/HostCode.h"

#include "Host/Calls.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace mlir::ref;

/// Whether `op`, or any op within it, has a value of such a type.
static bool holds(Operation *op, function_ref<bool(Type)> isSuch) {
  auto visit = [&](Operation *inner) {
    auto function = dyn_cast<func::FuncOp>(inner);
    return llvm::any_of(inner->getOperandTypes(), isSuch) ||
                   llvm::any_of(inner->getResultTypes(), isSuch) ||
                   (function &&
                    llvm::any_of(function.getArgumentTypes(), isSuch))
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return op->walk(visit).wasInterrupted();
}

static bool isAddress(Type type) {
  return isa<BaseMemRefType, LLVM::LLVMPointerType, FunctionType>(type);
}

static bool isOfTensorDialect(Operation *op) {
  constexpr std::array<StringRef, 11> kDialects{
      "affine", "arith", "index",  "linalg", "math",      "quant",
      "ref",    "scf",   "tensor", "tosa",   "ml_program"};
  return llvm::is_contained(kDialects, op->getName().getDialectNamespace()) ||
         isa<cf::AssertOp, func::CallOp>(op);
}

/// Such as weights, which each run that reads them must see to pack them.
static bool isFixed(Operation *op) {
  if (isa_and_present<quant::StorageCastOp>(op))
    return isFixed(op->getOperand(0).getDefiningOp());
  return op && isOfTensorDialect(op) && op->getNumOperands() == 0 &&
         (op->hasTrait<OpTrait::ConstantLike>() || isa<tensor::EmptyOp>(op));
}

static void copyFixed(OpBuilder &b, Operation *op, IRMapping &copies) {
  for (Value operand : op->getOperands())
    copyFixed(b, operand.getDefiningOp(), copies);
  b.clone(*op, copies);
}

/// Any other op that RefOps lacks is refused by name, with advice.
bool HostCode::isHost(Operation *top) {
  auto function = dyn_cast<func::FuncOp>(top);
  if (!function)
    return !isOfTensorDialect(top);
  auto visit = [&](Operation *op) {
    auto call = dyn_cast<func::CallOp>(op);
    bool isEffect = op != top && op->getNumResults() == 0 &&
                    op->getNumRegions() == 0 && op != &op->getBlock()->back() &&
                    !isOfTensorDialect(op);
    return isEffect || isa<LLVM::CallOp>(op) ||
                   (call && hosts.contains(symbols.lookup(call.getCallee())))
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return function.isExternal() || holds(top, isAddress) ||
         top->walk(visit).wasInterrupted();
}

bool HostCode::isWork(Operation *op) {
  auto visit = [&](Operation *inner) {
    auto call = dyn_cast<func::CallOp>(inner);
    return !isOfTensorDialect(inner) ||
                   (call && hosts.contains(symbols.lookup(call.getCallee())))
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return !op->mightHaveTrait<OpTrait::IsTerminator>() &&
         !holds(op,
                [](Type type) {
                  return isAddress(type) ||
                         isa<VectorType, UnrankedTensorType>(type);
                }) &&
         !op->walk(visit).wasInterrupted();
}

void HostCode::outline(ArrayRef<Operation *> run) {
  // Casts, slices and sizes alone are not worth a call.
  if (llvm::none_of(run, [](Operation *op) {
        return !isa<tensor::TensorDialect>(op->getDialect()) &&
               holds(op, llvm::IsaPred<TensorType>);
      }))
    return;
  Location location = run.front()->getLoc();
  OpBuilder b(run.back()->getNextNode());
  auto part =
      func::FuncOp::create(location, "ref.part", b.getFunctionType({}, {}));
  part.setPrivate();
  symbols.insert(part);
  Block *body = part.addEntryBlock();
  for (Operation *op : run)
    op->moveBefore(body, body->end());

  SetVector<Value> used;
  SmallVector<Value> arguments, results;
  part.walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      if (!part.getBody().isAncestor(operand.getParentRegion()))
        used.insert(operand);
  });
  auto isInside = [&](OpOperand &use) {
    return part->isAncestor(use.getOwner());
  };
  auto inside = OpBuilder::atBlockBegin(body);
  for (Value value : used) {
    IRMapping copies;
    if (isFixed(value.getDefiningOp()))
      copyFixed(inside, value.getDefiningOp(), copies);
    else
      copies.map(arguments.emplace_back(value),
                 body->addArgument(value.getType(), value.getLoc()));
    value.replaceUsesWithIf(copies.lookup(value), isInside);
  }
  for (Operation *op : run)
    for (Value result : op->getResults())
      if (!llvm::all_of(result.getUses(), isInside))
        results.push_back(result);
  inside.setInsertionPointToEnd(body);
  func::ReturnOp::create(inside, location, results);
  part.setType(b.getFunctionType(ValueRange(arguments), ValueRange(results)));
  auto call = func::CallOp::create(b, location, part, arguments);
  calls.insert(call);
  for (auto [own, given] : llvm::zip(results, call.getResults()))
    own.replaceUsesWithIf(given, std::not_fn(isInside));
}

void HostCode::outlineRuns(Block &block) {
  SmallVector<Operation *> run;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    if (isFixed(op))
      continue;
    if (isWork(op)) {
      run.push_back(op);
      continue;
    }
    outline(std::exchange(run, {}));
    for (Region &region : op->getRegions())
      for (Block &inner : region)
        outlineRuns(inner);
  }
}

void HostCode::share(Operation *symbol) {
  if (!symbol || hosts.contains(symbol) || !shared.insert(symbol).second)
    return;
  apart->push_back(symbol->clone());
  SymbolTable::setSymbolVisibility(symbol, SymbolTable::Visibility::Private);
}

HostCode::HostCode(ModuleOp module)
    : module(module), symbols(module),
      apart(ModuleOp::create(module.getLoc())) {
  // Each round adds the callers of the last.
  for (size_t known = -1; std::exchange(known, hosts.size()) != hosts.size();)
    for (Operation &top : *module.getBody())
      if (!hosts.contains(&top) && isHost(&top))
        hosts.insert(&top);
  if (hosts.empty())
    return;
  // Beside host code, a function without tensors is the host's too.
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !holds(function, llvm::IsaPred<TensorType>))
      share(function);
  for (Operation *host : hosts)
    host->moveBefore(apart->getBody(), apart->getBody()->end());
  // The list grows on the way.
  for (Operation &host : *apart->getBody()) {
    if (auto function = dyn_cast<func::FuncOp>(host))
      for (Block &block : function.getBody())
        outlineRuns(block);
    host.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
      if (isFixed(op) && op->use_empty())
        return op->erase();
      if (!calls.contains(op))
        op->getAttrDictionary().walk([&](SymbolRefAttr name) {
          share(symbols.lookup(name.getRootReference()));
        });
    });
  }
}

LogicalResult HostCode::lowerTheRest(function_ref<LogicalResult()> lower) {
  for (Operation *call : calls)
    symbols.lookup<func::FuncOp>(cast<func::CallOp>(call).getCallee())
        .setPublic();
  if (failed(lower()))
    return failure();
  SymbolTable lowered(module);
  module.getBody()->getOperations().splice(module.getBody()->end(),
                                           apart->getBody()->getOperations());
  for (Operation *call : calls)
    callCompiled(cast<func::CallOp>(call), lowered);
  return success();
}
