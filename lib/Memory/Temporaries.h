// When each buffer of an entry is alive, and which of them share memory.

#ifndef REFOPS_LIB_MEMORY_TEMPORARIES_H
#define REFOPS_LIB_MEMORY_TEMPORARIES_H

#include "Support/Index.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <map>

namespace mlir::ref {

/// More than any machine has. Sizes stop here, so that their sum cannot wrap.
constexpr int64_t kTooManyBytes = int64_t{1} << 48;

struct Temporary {
  memref::AllocOp op;
  /// Positions in the function of the first and the last use.
  int64_t first = INT64_MAX, last = 0;
  size_t slot = 0;
  /// Within that.
  int64_t offset = 0;
};

/// In the order of their first use.
SmallVector<Temporary> findTemporaries(func::FuncOp entry);

/// What `?` sizes come to in a usual call, to tell large buffers from small.
class SizeGuesses {
public:
  double of(Value size);

private:
  /// For one that is given or read.
  static constexpr double kUsualSize = 128;
  DenseMap<Value, double> known;
};

/// A stretch of the workspace. Temporaries that are never alive together share
/// a slot, whose size may be a function of the `?` sizes. Those within shared
/// work have their slots once for each part.
class Arena {
public:
  struct Layout {
    /// Of each slot; of the first part's, where each has its own.
    SmallVector<Index> starts;
    Index partBytes, bytes;
  };

  /// Takes them in the order of their first use.
  void add(Temporary temporary) { members.push_back(temporary); }
  ArrayRef<Temporary> temporaries() const { return members; }

  /// The largest go first, so that few slots are large. `isTight` puts the
  /// static ones that no part has to itself into one slot, each at an offset of
  /// its own. That takes less room, and quadratic time.
  void chooseSlots(SizeGuesses &guesses, bool isTight);

  /// `sizesOf` gives the `?` sizes of a temporary where `b` builds.
  Layout layOut(OpsBuilder &b,
                function_ref<Values(memref::AllocOp)> sizesOf) const;

  /// Makes each temporary a view of `workspace`, from the byte `start` on.
  void place(OpsBuilder &b, const Layout &layout, Value workspace,
             const Index &start);

private:
  struct Slot {
    /// When it is in use.
    std::map<int64_t, int64_t> firstByLast;
    /// Of its largest static temporary.
    int64_t bytes = 0;
    bool isPerPart = false;
  };

  SmallVector<Temporary> members;
  SmallVector<Slot> slots;
  int64_t mostParts = 1;
};

} // namespace mlir::ref

#endif // REFOPS_LIB_MEMORY_TEMPORARIES_H
