/* Frozen: see docs/compatibility.md. Calls names.mlir, as `fixed` for a batch
   of 3 and as `any` for any. */

#include "any.h"
#include "fixed.h"

#include <stdio.h>
#include <stdlib.h>

int main(void) {
  float x[fixed_INPUT0_ELEMENTS] = {1, 2}, shift[fixed_INPUT1_ELEMENTS] = {10};
  float product[fixed_RESULT0_ELEMENTS], shifted[fixed_RESULT1_ELEMENTS];
  static char workspace[fixed_WORKSPACE_SIZE];
  char text[300];
  int status = fixed(x, shift, product, shifted, workspace);
  fixed_error_message(status, workspace, text, sizeof text);
  printf("%s: rank %d, %d by %d: %d\n", text, fixed_RESULT1_RANK,
         fixed_RESULT1_DIM0, any_RESULT1_DIM1, (int)shifted[0]);

  any_sizes sizes;
  any_set_batch(&sizes, 2);
  if (any_plan(&sizes))
    return 1;
  void *room = malloc((size_t)sizes.workspace_size);
  shift[0] = 20;
  status = any(&sizes, x, shift, product, shifted, room);
  printf("status %d, batch %d: %d\n", status, (int)any_get_batch(&sizes),
         (int)shifted[0]);
  free(room);

  sizes.input0_dim0 = 1234;
  sizes.input1_dim0 = 567;
  status = any_plan(&sizes);
  size_t length = any_error_message(status, &sizes, NULL, text, sizeof text);
  puts(text);
  return any_error_message(status, &sizes, NULL, NULL, 0) != length ||
         any_error_message(status, &sizes, NULL, text, 4) != length || text[3];
}
