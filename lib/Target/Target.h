// What the schedules need to know about a CPU.

#ifndef REFOPS_LIB_TARGET_TARGET_H
#define REFOPS_LIB_TARGET_TARGET_H

#include "Target/Schedule.h"

#include "llvm/Support/Error.h"
#include "llvm/TargetParser/Triple.h"

#include <string>

namespace mlir::ref {

/// What a core does in a cycle, and for how many a sum waits for the last.
struct Rates {
  double multiplies = 2;
  double loads = 2;
  double vectorOps = 4;
  double vectorsFromL2 = 0.875;
  double latency = 4;
  /// How much of a multiply's turn a shuffle or a conversion takes.
  double shuffleCost = 0.25;
};

struct Target {
  /// What LLVM's TargetMachine is to be created with.
  llvm::Triple triple;
  std::string cpu;
  std::string features;

  /// Whether code, constants and workspace matter more than time.
  bool savesSpace = false;

  /// Without a vector unit, these two count general registers.
  int64_t vectorBytes = 16;
  int64_t vectorRegisters = 16;
  int64_t l1Bytes = 32 << 10;
  int64_t l2Bytes = 256 << 10;
  /// How much of the shared cache a program can count on.
  int64_t l3Bytes = 16 << 20;
  Rates rates;
  /// Whether a masked load or store costs no more than a plain one.
  bool hasCheapMasks = false;
  /// Whether a multiply can take one lane of an operand for all.
  bool multipliesByLane = false;
  /// The dot-product instructions that the CPU has. Of two that are about as
  /// fast, the first is used.
  SmallVector<Dot> dots;
  /// Whether these are instructions, as opposed to library calls.
  bool convertsF16 = false;
  bool narrowsBF16 = false;
  bool roundsToEven = false;
  bool fusesMultiplyAdd = false;
  /// Arm's instruction that rounds one float to the nearest integer.
  bool hasVcvtr = false;
  /// Whether it has vectors of f64, but takes i64 to f32 one by one.
  bool convertsI64ByLane = false;

  bool isScalar() const { return vectorBytes < 16; }

  /// An empty triple is the host's. An empty CPU is the host's, or with a
  /// triple the generic one. `features`, such as "+avx2,-fma", change the CPU's
  /// own. Unknown names, and triples that cannot be served, are errors.
  static llvm::Expected<Target> get(StringRef triple, StringRef cpu,
                                    StringRef features = "");
};

} // namespace mlir::ref

#endif // REFOPS_LIB_TARGET_TARGET_H
