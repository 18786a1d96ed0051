// The `ref.schedule` attribute: how one op is to be turned into loops.
// Strategy writes it, a user may write any part of it, and Transforms obey it.

#ifndef REFOPS_LIB_DIALECT_SCHEDULE_H
#define REFOPS_LIB_DIALECT_SCHEDULE_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

#include <optional>

namespace mlir::ref {

constexpr llvm::StringLiteral kScheduleAttr = "ref.schedule";

constexpr int64_t kMaxThreads = 1024;
constexpr int64_t kMaxRows = 32;
constexpr int64_t kMaxUnroll = 16;
constexpr int64_t kMaxBlockColumns = 1 << 20;

/// How a product multiplies and adds.
enum class Dot : uint8_t {
  Fma,      ///< f32 multiply-add.
  Mla,      ///< Integer multiply-add, as wide as the sums.
  Pmaddwd,  ///< x86: pairs of i16, then a separate add.
  Vpdpwssd, ///< x86 VNNI: pairs of i16.
  Vpdpbusd, ///< x86 VNNI: fours of u8 x i8.
  Vdpbf16,  ///< x86: pairs of bf16.
  Sdot,     ///< Arm: fours of i8 x i8.
};

/// How many steps along K one instruction takes.
int64_t stepsOf(Dot dot);
StringRef nameOf(Dot dot);

/// docs/schedules.md explains each field. A loop nest that is not a product has
/// only the first four. Fields not yet chosen are empty.
struct Schedule {
  std::optional<int64_t> lanes;
  std::optional<int64_t> threads;
  std::optional<int64_t> parallelWork;
  std::optional<bool> bypassCache;

  std::optional<Dot> dot;
  std::optional<int64_t> rows;
  std::optional<int64_t> columns;
  std::optional<bool> lanesAlongK;
  std::optional<int64_t> lanesPerColumn;
  std::optional<int64_t> rowsPerVector;
  std::optional<int64_t> splits;
  std::optional<int64_t> unroll;
  std::optional<int64_t> streams;
  std::optional<bool> pack;
  std::optional<bool> widenPacked;
  std::optional<int64_t> blockRows;
  std::optional<int64_t> blockColumns;
  std::optional<int64_t> prefetch;
  std::optional<bool> prefetchNext;
  std::optional<bool> maskEdges;

  bool hasProductFields() const;

  /// Where lanes run along N: the steps along K that one vector of the rhs
  /// holds, and its columns.
  int64_t stepsPerVector() const {
    return stepsOf(*dot) * lanesPerColumn.value_or(1);
  }
  int64_t columnsPerVector() const {
    return *lanes / lanesPerColumn.value_or(1);
  }

  /// The fields written on a verified op; all empty if it has no schedule.
  static Schedule of(Operation *op);
  void writeTo(Operation *op) const;
};

LogicalResult verifySchedule(Operation *op);

} // namespace mlir::ref

#endif // REFOPS_LIB_DIALECT_SCHEDULE_H
