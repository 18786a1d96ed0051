#include "Timing.h"

#include "System/Team.h"

#include <cblas.h>
#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <random>
#include <thread>

using namespace bench;

static double timeCalls(const Contender &contender, int64_t calls) {
  auto start = std::chrono::steady_clock::now();
  for (int64_t call = 0; call < calls; ++call)
    contender.run();
  return std::chrono::duration<double, std::nano>(
             std::chrono::steady_clock::now() - start)
      .count();
}

/// The median of short batches, which leaves out the first ones, that refill
/// the caches, and those that another process interrupts.
static double takeTurn(const Contender &contender, Turns turns) {
  constexpr double kShortestBatchNs = 20e3;
  // Longer than the spin times that products.py sets.
  if (turns.rests)
    std::this_thread::sleep_for(std::chrono::milliseconds(4));
  contender.prepare();
  std::vector<double> samples;
  int64_t calls = 1;
  for (double spent = 0; spent < turns.turnMs * 1e6;) {
    double ns = timeCalls(contender, calls);
    spent += ns;
    samples.push_back(ns / calls);
    if (ns < kShortestBatchNs)
      calls *= 2;
  }
  auto median = samples.begin() + (samples.size() - 1) / 2;
  std::nth_element(samples.begin(), median, samples.end());
  return *median;
}

std::vector<std::vector<double>>
bench::timeInTurns(llvm::ArrayRef<Contender> contenders, Turns turns) {
  std::vector<std::vector<double>> times(contenders.size());
  std::vector<size_t> order(contenders.size());
  std::iota(order.begin(), order.end(), 0);
  // A turn gains some percent from following one that read the same operands.
  std::mt19937 random(std::random_device{}());
  for (int round = 0; round < turns.rounds; ++round) {
    std::shuffle(order.begin(), order.end(), random);
    for (size_t i : order)
      times[i].push_back(takeTurn(contenders[i], turns));
  }
  return times;
}

void bench::pinThreads(int threads) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof(allowed), &allowed);
  std::vector<cpu_set_t> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
    if (CPU_ISSET(cpu, &allowed))
      CPU_SET(cpu, &cpus.emplace_back());
  if (cpus.size() < size_t(threads))
    orExit(llvm::createStringError("there are only %zu CPUs", cpus.size()));
  // The calling thread is left to the next step, as OpenMP starts from its
  // CPUs.
  refops::runInTeam(threads, [&] {
    if (unsigned index = refops::indexInTeam())
      sched_setaffinity(0, sizeof(cpu_set_t), &cpus[index]);
  });
#pragma omp parallel num_threads(threads)
  sched_setaffinity(0, sizeof(cpu_set_t), &cpus[omp_get_thread_num()]);
  // OpenBLAS numbers its workers from 0, and the calling thread last.
  for (int worker = 0; worker + 1 < threads; ++worker)
    openblas_setaffinity(worker, sizeof(cpu_set_t), &cpus[worker + 1]);
}

Contender bench::fastestOf(std::vector<Contender> variants, bool rests) {
  // The faster half goes on to the next heat, and keeps its best time.
  std::vector<std::pair<double, size_t>> field;
  field.reserve(variants.size());
  for (size_t i = 0; i < variants.size(); ++i)
    field.emplace_back(HUGE_VAL, i);
  for (int heat = 0; field.size() > 1; ++heat) {
    for (auto &[best, index] : field)
      best = std::min(best, takeTurn(variants[index], {1, 5, rests}));
    std::sort(field.begin(), field.end());
    if (heat > 0)
      field.resize((field.size() + 1) / 2);
  }
  return std::move(variants[field.front().second]);
}

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#else
constexpr int kLanes = 8;
#endif
/// More than the FMA units' count times their latency.
constexpr int kChains = 12;
constexpr int kSteps = 40000;

static void multiplyAndAdd() {
  using Vector = float __attribute__((vector_size(kLanes * sizeof(float))));
  volatile float unknown = 0.5f;
  Vector factor = Vector{} + unknown, sums[kChains];
  for (Vector &sum : sums)
    sum = Vector{} + unknown;
  for (int step = 0; step < kSteps; ++step)
#pragma GCC unroll 12
    for (Vector &sum : sums)
      sum = sum * factor + factor;
  Vector total = std::accumulate(sums, sums + kChains, Vector{});
  asm volatile("" : : "m"(total));
}

Contender bench::fmaLimit(int threads, int64_t &operations) {
  operations = int64_t{2} * kLanes * kChains * kSteps * threads;
  if (threads == 1)
    return {"", multiplyAndAdd};
  return {"", [threads] {
#pragma omp parallel num_threads(threads)
            multiplyAndAdd();
          }};
}
