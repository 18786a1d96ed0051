// The multiply-add instructions that products can use.

#ifndef REFOPS_LIB_TARGET_DOTS_H
#define REFOPS_LIB_TARGET_DOTS_H

#include "mlir/IR/Types.h"

namespace mlir::ref {

/// In the order of allDots().
enum class Dot : uint8_t {
  Fma,
  Mla,
  Pmaddwd,
  Vpdpwssd,
  Vpdpbusd,
  Vdpbf16,
  Sdot,
  Pmaddubsw,
  Smmla,
  Bfmmla,
  Smlad,
};

struct DotInfo {
  enum Numbers : uint8_t { Floats, Signed, UnsignedBySigned };

  /// As a schedule spells it.
  StringLiteral name;
  /// How many products each lane takes along K. With more than one, that many
  /// operands fill a 32-bit lane; with one, they are as wide as the sums.
  int64_t steps;
  Numbers numbers;
  /// Whether it gives the products alone, for another instruction to add.
  bool addsSeparately;
  /// For 128, 256 and 512 bits. LLVM selects no dot product from portable IR.
  std::array<StringRef, 3> intrinsics;
  /// With two, it multiplies small matrices: a column has a lane for each row,
  /// and each takes the steps of both.
  int64_t rows = 1;
  /// Whether it adds pairs of products in 16 bits, which only some weights
  /// allow. PanelLayout.h has the way round.
  bool saturates = false;

  Type operandType(Type laneType) const;
};

ArrayRef<DotInfo> allDots();

inline const DotInfo &infoOf(Dot dot) {
  return allDots()[static_cast<size_t>(dot)];
}

} // namespace mlir::ref

#endif // REFOPS_LIB_TARGET_DOTS_H
