/* Calls a compiled program in a loop, so that Python's cost is not timed.
 * compiled.py supplies model.h, and BUFFERS as `buffers[0], buffers[1], ...`.
 */

#include "model.h"

int repeat(long calls, void **buffers) {
  int status = 0;
  for (long call = 0; call < calls; ++call)
    status |= model(BUFFERS);
  return status;
}
