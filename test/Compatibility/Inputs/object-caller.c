/* Frozen: see docs/compatibility.md. */

#include "any.h"
#include "fixed.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  const uint8_t features[] = {130, 124};
  uint8_t scores[2], again[2];
  static char workspace[fixed_WORKSPACE_SIZE + 1];
  if (fixed_workspace_size() != fixed_WORKSPACE_SIZE ||
      fixed(features, scores, workspace) != 0)
    return 1;

  any_sizes sizes = {.input0_dim0 = 1};
  if (any_plan(&sizes) != 0 || sizes.result0_dim0 != 1)
    return 1;
  void *planned = malloc(sizes.workspace_size);
  int status = any(&sizes, features, again, planned);
  free(planned);
  printf("%s\nscores: %d %d\n", any_error(status), scores[0], scores[1]);
  return status != 0 || memcmp(scores, again, sizeof scores) != 0;
}
