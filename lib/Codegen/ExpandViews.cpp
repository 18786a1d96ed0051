// Works each view out as a pointer and some indices, and has RefOps' own
// functions take just those. Upstream would build, pass and take apart a whole
// descriptor for each, which makes more ops than all of a model's kernels have.

#include "Codegen/Kernels/Buffer.h"
#include "Codegen/Passes.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::ref {
#define GEN_PASS_DEF_EXPANDVIEWSPASS
#include "Codegen/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// The offset, the sizes and then the strides, as far as the type has them.
static SmallVector<int64_t> numbersOf(Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  auto [strides, offset] = type.getStridesAndOffset();
  SmallVector<int64_t> all{offset};
  llvm::append_range(all, type.getShape());
  llvm::append_range(all, strides);
  return all;
}

static bool isOwn(StringRef function) { return function.starts_with("ref."); }

namespace {

struct View {
  View() = default;
  /// What the type leaves open is zero.
  explicit View(Value memref, Value base = {}) : base(base) {
    for (int64_t number : numbersOf(memref))
      numbers.emplace_back(ShapedType::isStatic(number) ? number : 0);
  }

  Index &offset() { return numbers[0]; }
  Index &size(size_t axis) { return numbers[1 + axis]; }
  Index &stride(size_t axis) { return numbers[1 + rank() + axis]; }
  size_t rank() const { return numbers.size() / 2; }

  Value base;
  SmallVector<Index> numbers;
};

class Expander {
public:
  explicit Expander(func::FuncOp function)
      : function(function), b(function.getLoc(), function.getContext()) {}

  void run() {
    if (function.isPrivate() && isOwn(function.getName()))
      expandArguments();
    function.walk([&](Operation *op) {
      b.setInsertionPoint(op);
      b.setLoc(op->getLoc());
      visit(op);
    });
    for (Value memref : llvm::reverse(expanded)) {
      if (!memref.use_empty())
        memref.replaceAllUsesWith(rebuild(memref));
      if (auto argument = dyn_cast<BlockArgument>(memref))
        function.front().eraseArgument(argument.getArgNumber());
      else if (memref.getDefiningOp()->use_empty())
        memref.getDefiningOp()->erase();
    }
  }

private:
  void expandArguments() {
    SmallVector<Type> types;
    Block unused, &body = function.empty() ? unused : function.front();
    if (function.empty())
      for (Type type : function.getArgumentTypes())
        body.addArgument(type, b.getLoc());
    for (BlockArgument argument : llvm::to_vector(body.getArguments())) {
      auto add = [&](Type type) {
        types.push_back(type);
        return body.insertArgument(argument.getArgNumber(), type, b.getLoc());
      };
      if (!isa<MemRefType>(argument.getType())) {
        types.push_back(argument.getType());
        continue;
      }
      View view(argument, add(b.getType<LLVM::LLVMPointerType>()));
      for (auto [number, known] : llvm::zip(view.numbers, numbersOf(argument)))
        if (ShapedType::isDynamic(known))
          number = Index(b, add(b.getIndexType()));
      if (!function.empty())
        define(argument, view);
    }
    function.setType(b.getFunctionType(types, function.getResultTypes()));
    function.removeArgAttrsAttr();
  }

  void define(Value memref, View view) {
    for (auto [number, known] : llvm::zip(view.numbers, numbersOf(memref)))
      if (ShapedType::isStatic(known))
        number = known;
    views[memref] = std::move(view);
    expanded.insert(memref);
  }

  /// Any other buffer has a descriptor to ask.
  View viewOf(Value memref) {
    auto [found, isNew] = views.try_emplace(memref);
    if (isNew) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointAfterValue(memref);
      found->second = View(memref, basePointer(b, memref));
      if (ShapedType::isDynamicShape(numbersOf(memref))) {
        auto all = memref::ExtractStridedMetadataOp::create(b, memref);
        for (auto [number, value, known] :
             llvm::zip(found->second.numbers, all->getResults().drop_front(),
                       numbersOf(memref)))
          number = ShapedType::isStatic(known) ? known : Index(b, value);
      }
    }
    return found->second;
  }

  /// Empty for an op that makes no view.
  std::optional<View> compute(Operation *op) {
    if (!isa<memref::CastOp, memref::ViewOp, memref::ReinterpretCastOp,
             memref::SubViewOp, memref::ExpandShapeOp, memref::CollapseShapeOp>(
            op))
      return std::nullopt;
    View from = viewOf(op->getOperand(0)), to(op->getResult(0), from.base);
    to.offset() = from.offset();
    if (auto view = dyn_cast<memref::ViewOp>(op)) {
      to.base =
          advance(b, from.base, b.getI8Type(), Index(b, view.getByteShift()));
      auto sizes =
          getMixedValues(view.getType().getShape(), view.getSizes(), b);
      Index stride = 1;
      for (size_t axis : llvm::reverse(llvm::seq(to.rank()))) {
        to.size(axis) = Index(b, sizes[axis]);
        to.stride(axis) = stride;
        stride = axis == 0 ? 0 : stride * to.size(axis);
      }
    } else if (auto cast = dyn_cast<memref::ReinterpretCastOp>(op)) {
      to.numbers.clear();
      for (const auto &some : {cast.getMixedOffsets(), cast.getMixedSizes(),
                               cast.getMixedStrides()})
        for (OpFoldResult number : some)
          to.numbers.emplace_back(b, number);
    } else if (auto slice = dyn_cast<memref::SubViewOp>(op)) {
      llvm::SmallBitVector dropped = slice.getDroppedDims();
      size_t kept = 0;
      for (auto [axis, offset, size, stride] :
           llvm::enumerate(slice.getMixedOffsets(), slice.getMixedSizes(),
                           slice.getMixedStrides())) {
        to.offset() = to.offset() + Index(b, offset) * from.stride(axis);
        if (dropped[axis])
          continue;
        to.size(kept) = Index(b, size);
        to.stride(kept++) = Index(b, stride) * from.stride(axis);
      }
    } else if (auto split = dyn_cast<memref::ExpandShapeOp>(op)) {
      SmallVector<OpFoldResult> sizes = split.getMixedOutputShape();
      for (auto [whole, axes] :
           llvm::enumerate(split.getReassociationIndices()))
        for (int64_t axis : llvm::reverse(axes)) {
          to.size(axis) = Index(b, sizes[axis]);
          to.stride(axis) = axis == axes.back()
                                ? from.stride(whole)
                                : to.stride(axis + 1) * to.size(axis + 1);
        }
    } else if (auto join = dyn_cast<memref::CollapseShapeOp>(op)) {
      for (auto [whole, axes] :
           llvm::enumerate(join.getReassociationIndices())) {
        to.size(whole) = 1;
        for (int64_t axis : axes) {
          to.size(whole) = to.size(whole) * from.size(axis);
          // An axis of one element may have any stride.
          if (axis == axes[0] || join.getSrcType().getDimSize(axis) != 1)
            to.stride(whole) = from.stride(axis);
        }
      }
    } else {
      return from;
    }
    return to;
  }

  void visit(Operation *op) {
    if (std::optional<View> view = compute(op))
      return define(op->getResult(0), *view);
    if (auto call = dyn_cast<func::CallOp>(op); call && isOwn(call.getCallee()))
      return expandOperands(call);
    if (!isa<memref::DimOp, memref::ExtractStridedMetadataOp,
             memref::ExtractAlignedPointerAsIndexOp>(op) ||
        !expanded.contains(op->getOperand(0)))
      return;
    View view = viewOf(op->getOperand(0));
    if (auto dim = dyn_cast<memref::DimOp>(op)) {
      if (std::optional<int64_t> axis = dim.getConstantIndex()) {
        dim.replaceAllUsesWith(view.size(*axis).build(b));
        dim.erase();
      }
    } else if (isa<memref::ExtractStridedMetadataOp>(op)) {
      for (auto [result, number] :
           llvm::zip(op->getResults().drop_front(), view.numbers))
        if (!result.use_empty())
          result.replaceAllUsesWith(number.build(b));
      define(op->getResult(0), View(op->getResult(0), view.base));
    } else {
      Value address = LLVM::PtrToIntOp::create(b, b.getI64Type(), view.base);
      op->replaceAllUsesWith(
          arith::IndexCastOp::create(b, b.getIndexType(), address));
      op->erase();
    }
  }

  void expandOperands(func::CallOp call) {
    Values operands;
    for (Value operand : call.getOperands()) {
      if (!isa<MemRefType>(operand.getType())) {
        operands.push_back(operand);
        continue;
      }
      View view = viewOf(operand);
      operands.push_back(view.base);
      for (auto [number, known] : llvm::zip(view.numbers, numbersOf(operand)))
        if (ShapedType::isDynamic(known))
          operands.push_back(number.build(b));
    }
    call->setOperands(operands);
  }

  /// For the few ops that take a memref as a whole.
  Value rebuild(Value memref) {
    b.setInsertionPointAfterValue(memref);
    View view = viewOf(memref);
    auto type = cast<MemRefType>(memref.getType());
    auto plain = MemRefType::get({}, type.getElementType());
    Value descriptor = MemRefDescriptor::fromStaticShape(
        b, b.getLoc(), LLVMTypeConverter(b.getContext()), plain, view.base);
    SmallVector<OpFoldResult> numbers;
    for (auto [number, known] : llvm::zip(view.numbers, numbersOf(memref)))
      numbers.push_back(ShapedType::isStatic(known)
                            ? OpFoldResult(b.getIndexAttr(known))
                            : number.build(b));
    return memref::ReinterpretCastOp::create(
        b, type,
        UnrealizedConversionCastOp::create(b, plain, descriptor).getResult(0),
        numbers[0], ArrayRef(numbers).slice(1, view.rank()),
        ArrayRef(numbers).take_back(view.rank()));
  }

  func::FuncOp function;
  OpsBuilder b;
  DenseMap<Value, View> views;
  /// Those that are to go, each after what it is made from.
  SetVector<Value> expanded;
};

struct ExpandViews : ref::impl::ExpandViewsPassBase<ExpandViews> {
  void runOnOperation() final {
    for (auto function : getOperation().getOps<func::FuncOp>())
      Expander(function).run();
    // Upstream's pass would take a dialect conversion over every op.
    RewritePatternSet affine(&getContext());
    populateAffineToStdConversionPatterns(affine);
    walkAndApplyPatterns(getOperation(), std::move(affine));
  }
};

} // namespace
