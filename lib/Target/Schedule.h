// The `ref.schedule` attribute: how one op is to be turned into loops.
// Strategy writes it, a user may write any part of it, and the later stages
// obey it. docs/schedules.md explains each field. One that is not yet chosen is
// empty.

#ifndef REFOPS_LIB_TARGET_SCHEDULE_H
#define REFOPS_LIB_TARGET_SCHEDULE_H

#include "Target/Dots.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

#include <optional>
#include <vector>

namespace mlir::ref {

constexpr llvm::StringLiteral kScheduleAttr = "ref.schedule";

constexpr int64_t kMaxThreads = 1024;
constexpr int64_t kMaxRows = 32;
constexpr int64_t kMaxUnroll = 16;
constexpr int64_t kMaxBlockColumns = 1 << 20;

/// The fields of every kind of kernel. `of` reads those that are written on a
/// verified op, and `writeTo` leaves any others as they are.
struct Schedule {
  std::optional<int64_t> lanes;
  std::optional<int64_t> threads;
  std::optional<int64_t> parallelWork;

  static Schedule of(Operation *op);
  void writeTo(Operation *op) const;
};

struct LoopSchedule : Schedule {
  std::optional<bool> bypassCache;

  static LoopSchedule of(Operation *op);
  void writeTo(Operation *op) const;
};

struct ProductSchedule : Schedule {
  std::optional<Dot> dot;
  std::optional<int64_t> rows;
  std::optional<int64_t> columns;
  std::optional<bool> lanesAlongK;
  std::optional<int64_t> lanesPerColumn;
  std::optional<int64_t> rowsPerVector;
  std::optional<int64_t> splits;
  std::optional<int64_t> unroll;
  std::optional<int64_t> streams;
  std::optional<bool> spreadColumns;
  std::optional<int64_t> stepsPerLoad;
  std::optional<bool> pack;
  std::optional<bool> widenPacked;
  std::optional<bool> widenLhs;
  std::optional<int64_t> spareGroups;
  std::optional<bool> pairedGroups;
  std::optional<int64_t> blockRows;
  std::optional<int64_t> blockColumns;
  std::optional<int64_t> blockDepth;
  std::optional<int64_t> prefetch;
  std::optional<bool> prefetchNext;
  std::optional<bool> prefetchBlock;
  std::optional<bool> maskEdges;
  /// Where the rows are a `?`, the first of these whose `mostRows` holds them
  /// runs instead.
  std::optional<std::vector<ProductSchedule>> fewRows;
  std::optional<int64_t> mostRows;

  /// Where lanes run along N: the steps along K that one vector of the rhs
  /// holds, and its columns.
  int64_t stepsPerVector() const {
    return infoOf(*dot).steps * lanesPerColumn.value_or(1);
  }
  int64_t columnsPerVector() const {
    return *lanes / lanesPerColumn.value_or(1);
  }
  ArrayRef<ProductSchedule> variants() const {
    return fewRows ? ArrayRef(*fewRows) : ArrayRef<ProductSchedule>();
  }

  static ProductSchedule of(Operation *op);
  void writeTo(Operation *op) const;
};

/// Whether the op's schedule has a field that only a product can obey.
bool hasProductFields(Operation *op);

LogicalResult verifySchedule(Operation *op);

} // namespace mlir::ref

#endif // REFOPS_LIB_TARGET_SCHEDULE_H
