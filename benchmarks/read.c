/* Reads memory and does next to nothing with it. plain_read.py supplies
 * STREAMS, as a constant so that the loop over them unrolls. */

#include <stdint.h>

typedef uint64_t Line __attribute__((vector_size(64)));

/* The sum is returned so that the loads cannot be dropped. */
static uint64_t sumStreams(const Line *lines, long length) {
  Line sum = {0};
  for (long index = 0; index < length; ++index)
    for (int stream = 0; stream < STREAMS; ++stream)
      sum += lines[stream * length + index];
  return __builtin_reduce_add(sum);
}

/* Each thread has STREAMS runs of `length` lines, and reads them abreast. */
uint64_t sumLines(const Line *lines, long length, int threads) {
  uint64_t sum = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : sum)
  for (int thread = 0; thread < threads; ++thread)
    sum += sumStreams(lines + length * STREAMS * thread, length);
  return sum;
}
