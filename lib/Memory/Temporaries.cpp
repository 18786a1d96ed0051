#include "Memory/Temporaries.h"

#include "IR/Parts.h"
#include "Sizes/Sources.h"
#include "Target/Interface.h"

#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::ref;

SmallVector<Temporary> ref::findTemporaries(func::FuncOp entry) {
  DenseMap<Operation *, std::pair<int64_t, int64_t>> spans;
  int64_t clock = 0;
  entry.walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions())
      spans[op].first = ++clock;
    spans[op].second = clock;
  });
  SmallVector<Temporary> temporaries;
  BufferViewFlowAnalysis aliases(entry);
  entry.walk([&](memref::AllocOp op) {
    Temporary &temporary = temporaries.emplace_back(Temporary{op});
    auto keepDuring = [&](Operation *user) {
      temporary.first = std::min(temporary.first, spans[user].first);
      temporary.last = std::max(temporary.last, spans[user].second);
    };
    for (Value alias : aliases.resolve(op)) {
      Block *block = alias.getParentBlock();
      if (isa<BlockArgument>(alias))
        keepDuring(block->getParentOp());
      // A use within a loop lasts as long as the loop. It is the alias that
      // counts: a branch's result outlives the block that made it.
      for (Operation *user : alias.getUsers())
        keepDuring(block->findAncestorOpInBlock(*user));
    }
  });
  llvm::sort(temporaries, [](const Temporary &x, const Temporary &y) {
    return x.first < y.first;
  });
  return temporaries;
}

static Index alignedBytes(MemRefType type, ArrayRef<Index> dynamicSizes) {
  int64_t bytes = bytesOf(type);
  for (int64_t size : type.getShape())
    if (ShapedType::isStatic(size))
      bytes = std::min(llvm::checkedMul(bytes, size).value_or(kTooManyBytes),
                       kTooManyBytes);
  Index total = bytes;
  for (const Index &factor : dynamicSizes)
    total = min(total, Index(kTooManyBytes) / max(factor, 1) + 1) * factor;
  return ceilDiv(total, kBufferAlignment) * kBufferAlignment;
}

double SizeGuesses::of(Value size) {
  auto guess = [&](Value value) { return known.lookup_or(value, kUsualSize); };
  for (Operation *op : sourcesOf(size, [&](Operation *op) {
         return isa<arith::ArithDialect>(op->getDialect()) &&
                !known.contains(op->getResult(0));
       })) {
    // Of a select, these are the two sides.
    auto last = op->getOperands().take_back(2);
    double x = last.empty() ? 0 : guess(last.front()),
           y = last.empty() ? 0 : guess(last.back());
    known[op->getResult(0)] =
        llvm::TypeSwitch<Operation *, double>(op)
            .Case([](arith::ConstantOp constant) {
              return getConstantIntValue(constant.getResult()).value_or(1);
            })
            .Case<arith::AddIOp>([&](auto) { return x + y; })
            .Case<arith::SubIOp>([&](auto) { return x - y; })
            .Case<arith::MulIOp>([&](auto) { return x * y; })
            .Case<arith::DivUIOp, arith::DivSIOp>(
                [&](auto) { return x / std::max(y, 1.0); })
            .Case<arith::MinSIOp, arith::RemUIOp>(
                [&](auto) { return std::min(x, y); })
            .Default([&](auto) { return std::max(x, y); });
    double &result = known[op->getResult(0)];
    result = std::clamp<double>(result, -kTooManyBytes, kTooManyBytes);
  }
  return std::max(guess(size), 1.0);
}

static int64_t staticBytes(Temporary temporary) {
  return *alignedBytes(temporary.op.getType(), {}).known();
}

/// Gives each in turn the lowest offset that is free while it lives, and
/// returns the end of them all.
static int64_t stack(ArrayRef<Temporary *> order) {
  // Where each ends, by where it starts.
  std::multimap<int64_t, std::pair<int64_t, const Temporary *>> placed;
  int64_t total = 0;
  for (Temporary *next : order) {
    int64_t bytes = staticBytes(*next), offset = 0;
    for (const auto &[start, entry] : placed) {
      auto [end, other] = entry;
      if (start >= offset + bytes)
        break;
      if (other->first <= next->last && next->first <= other->last)
        offset = std::max(offset, end);
    }
    next->offset = offset;
    placed.insert({offset, {std::min(offset + bytes, kTooManyBytes), next}});
    total = std::max(total, offset + bytes);
  }
  return total;
}

/// Tries some orders: whichever ended highest moves to the front.
static int64_t stackTightly(SmallVector<Temporary *> order) {
  constexpr int kAttempts = 32;
  SmallVector<Temporary *> best;
  int64_t least = INT64_MAX;
  for (int left = kAttempts; left > 0; --left) {
    int64_t total = stack(order);
    if (total < least)
      std::tie(least, best) = std::tie(total, order);
    auto *highest = llvm::find_if(order, [&](const Temporary *one) {
      return one->offset + staticBytes(*one) == total;
    });
    std::rotate(order.begin(), highest, highest + 1);
  }
  return stack(best);
}

void Arena::chooseSlots(SizeGuesses &guesses, bool isTight) {
  std::vector<std::pair<double, Temporary *>> bySize;
  for (Temporary &temporary : members) {
    auto bytes = static_cast<double>(staticBytes(temporary));
    for (Value size : temporary.op.getDynamicSizes())
      bytes *= guesses.of(size);
    bySize.emplace_back(-bytes, &temporary);
  }
  llvm::sort(bySize);
  SmallVector<Temporary *> stacked;
  for (Temporary *temporary : llvm::make_second_range(bySize)) {
    auto shared = temporary->op->getParentOfType<scf::ParallelOp>();
    bool isPerPart = shared != nullptr;
    mostParts = std::max(mostParts, shared ? mostPartsOf(shared) : 1);
    bool isStatic = temporary->op.getType().hasStaticShape();
    if (isTight && isStatic && !isPerPart) {
      stacked.push_back(temporary);
      continue;
    }
    Slot *slot = llvm::find_if(slots, [&](const Slot &slot) {
      auto next = slot.firstByLast.lower_bound(temporary->first);
      return slot.isPerPart == isPerPart &&
             (next == slot.firstByLast.end() || next->second > temporary->last);
    });
    if (slot == slots.end())
      slot = &slots.emplace_back(Slot{{}, 0, isPerPart});
    slot->firstByLast.emplace(temporary->last, temporary->first);
    if (isStatic)
      slot->bytes = std::max(slot->bytes, staticBytes(*temporary));
    temporary->slot = slot - slots.begin();
  }
  for (Temporary *temporary : stacked)
    temporary->slot = slots.size();
  if (!stacked.empty())
    slots.push_back({{}, stackTightly(stacked), /*isPerPart=*/false});
}

Arena::Layout
Arena::layOut(OpsBuilder &b,
              function_ref<Values(memref::AllocOp)> sizesOf) const {
  SmallVector<Index> lengths = llvm::map_to_vector(
      slots, [](const Slot &slot) { return Index(slot.bytes); });
  // Most layers repeat the sizes of others.
  DenseSet<std::tuple<size_t, Type, Values>> counted;
  for (Temporary temporary : members) {
    MemRefType type = temporary.op.getType();
    Values sizes = sizesOf(temporary.op);
    if (counted.insert({temporary.slot, type, sizes}).second)
      lengths[temporary.slot] =
          max(lengths[temporary.slot],
              alignedBytes(type, llvm::map_to_vector(sizes, [&](Value size) {
                             return Index(b, size);
                           })));
  }
  Layout layout{SmallVector<Index>(slots.size()), 0, 0};
  auto append = [&](bool isPerPart) {
    Index bytes = 0;
    for (auto [slot, length, start] :
         llvm::zip_equal(slots, lengths, layout.starts)) {
      if (slot.isPerPart == isPerPart) {
        start = layout.bytes + bytes;
        bytes = bytes + length;
      }
    }
    return bytes;
  };
  layout.bytes = append(/*isPerPart=*/false);
  layout.partBytes = min(append(/*isPerPart=*/true), kTooManyBytes);
  layout.bytes = layout.bytes + layout.partBytes * mostParts;
  return layout;
}

void Arena::place(OpsBuilder &b, const Layout &layout, Value workspace,
                  const Index &start) {
  Values starts = llvm::map_to_vector(layout.starts, [&](const Index &offset) {
    return (start + offset).build(b);
  });
  Value partBytes = layout.partBytes.build(b);
  for (Temporary &temporary : members) {
    OpsBuilder at(temporary.op.getLoc(), temporary.op);
    Index offset = Index(at, starts[temporary.slot]) + temporary.offset;
    if (auto shared = temporary.op->getParentOfType<scf::ParallelOp>())
      offset = offset +
               Index(at, shared.getInductionVars()[0]) * Index(at, partBytes);
    temporary.op.replaceAllUsesWith(
        memref::ViewOp::create(at, temporary.op.getType(), workspace,
                               offset.build(at), temporary.op.getDynamicSizes())
            .getResult());
  }
}
