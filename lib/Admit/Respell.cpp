// Other frontends emit a few ops that are only other words for admitted ones.

#include "Admit/Passes.h"
#include "Support/Generic.h"

#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::ref {
#define GEN_PASS_DEF_RESPELLPASS
#include "Admit/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// An op of the index dialect in arith, or null.
static Value inArith(Operation *op) {
  OpsBuilder b(op->getLoc(), op);
  Type type = op->getResult(0).getType();
  if (TypedAttr value; matchPattern(op, m_Constant(&value)))
    return arith::ConstantOp::create(b, value);
  if (auto compare = dyn_cast<index::CmpOp>(op))
    return arith::CmpIOp::create(
        b, *arith::symbolizeCmpIPredicate(stringifyEnum(compare.getPred())),
        compare.getLhs(), compare.getRhs());
  if (isa<index::SizeOfOp>(op))
    return {};
  StringRef name = op->getName().stripDialect();
  std::string twin = StringSwitch<std::string>(name)
                         .Case("casts", "index_cast")
                         .Case("castu", "index_castui")
                         .Default((name + "i").str());
  // Those take no integers with a sign of their own.
  if (!llvm::all_of(llvm::concat<Type>(SmallVector<Type>{type},
                                       llvm::to_vector(op->getOperandTypes())),
                    [](Type each) { return each.isSignlessIntOrIndex(); }))
    return {};
  return b
      .create(b.getLoc(), b.getStringAttr("arith." + twin), op->getOperands(),
              type)
      ->getResult(0);
}

/// What cannot be respelt stays, and is refused by name.
static void respell(Operation *op) {
  IRRewriter rewriter(op);
  if (op->hasTrait<OpTrait::ConstantLike>() && op->use_empty() &&
      !isa<arith::ConstantOp>(op)) {
    op->erase();
  } else if (isa_and_present<index::IndexDialect>(op->getDialect())) {
    if (Value twin = inArith(op))
      rewriter.replaceOp(op, twin);
  } else if (auto pack = dyn_cast<linalg::PackOp>(op)) {
    if (pack.hasPureTensorSemantics() && pack.getInnerTiles().empty())
      (void)linalg::lowerPack(rewriter, pack,
                              /*lowerPadLikeWithInsertSlice=*/false);
  } else if (auto unpack = dyn_cast<linalg::UnPackOp>(op)) {
    if (unpack.hasPureTensorSemantics() && unpack.getInnerTiles().empty())
      (void)linalg::lowerUnPack(rewriter, unpack,
                                /*lowerUnpadLikeWithExtractSlice=*/false);
  }
}

namespace {

struct Respell : ref::impl::RespellPassBase<Respell> {
  void runOnOperation() final { getOperation().walk(respell); }
};

} // namespace
