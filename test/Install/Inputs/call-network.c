/* Calls what examples/frontend exports. */

#include "network.h"

int main(void) {
  static char workspace[4096];
  float pairs[2][2] = {{0, 1}, {1, 1}}, results[2];
  network_sizes sizes = {.input0_dim0 = 2};
  return network_plan(&sizes) != 0 || sizes.workspace_size > 4096 ||
         network(&sizes, pairs[0], results, workspace) != 0 ||
         results[0] != 1 || results[1] != 0;
}
