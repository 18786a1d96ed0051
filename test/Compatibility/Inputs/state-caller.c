/* Frozen: see docs/compatibility.md. Calls the object of states.mlir. */

#include "model.h"

#include <stdio.h>
#include <stdlib.h>

int main(void) {
  float history[2][2], total[2] = {0, 0}, column[] = {1, 2}, sums[2];
  for (int64_t length = 0;; ++length) {
    model_sizes sizes;
    sizes.input0_dim1 = 1;
    sizes.input1_dim1 = length;
    sizes.capacity = 2;
    int status = model_plan(&sizes);
    if (status != 0)
      return puts(model_error(status)) < 0;
    void *workspace = malloc(sizes.workspace_size + 1);
    status = model(&sizes, column, sums, &history[0][0], total, workspace);
    free(workspace);
    printf("status %d, length %d, total %d\n", status, (int)sizes.result1_dim1,
           (int)total[1]);
  }
}
