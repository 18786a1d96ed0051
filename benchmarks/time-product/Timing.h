// Timing in turns, so that a machine whose speed drifts treats all alike.

#ifndef REFOPS_BENCHMARKS_TIMING_H
#define REFOPS_BENCHMARKS_TIMING_H

#include "Contender.h"

namespace bench {

struct Turns {
  int rounds;
  double turnMs;
  /// Whether to wait before a turn until the last one's threads stop spinning.
  bool rests;
};

/// For each contender, its nanoseconds a call in each round.
std::vector<std::vector<double>>
timeInTurns(llvm::ArrayRef<Contender> contenders, Turns turns);

/// Gives each thread of RefOps's, OpenMP's and OpenBLAS's pools a CPU of its
/// own. Woken after a rest, two threads would often share one for the whole
/// turn.
void pinThreads(int threads);

/// The one that wins a short trial.
Contender fastestOf(std::vector<Contender> variants, bool rests);

/// Does nothing but f32 multiply-adds in registers, on each thread.
Contender fmaLimit(int threads, int64_t &operations);

} // namespace bench

#endif // REFOPS_BENCHMARKS_TIMING_H
