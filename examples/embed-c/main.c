/* Reads two seven-segment displays: embed-c ../seven-segment.mlir */

#include "RefOps/CAPI/RefOps.h"

#include <stdio.h>
#include <stdlib.h>

static void check(refops_error *error) {
  if (!error)
    return;
  fprintf(stderr, "error: %s\n", refops_error_message(error));
  refops_error_destroy(error);
  exit(1);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: embed-c seven-segment.mlir\n");
    return 1;
  }
  refops_session *network;
  check(refops_session_load(argv[1], NULL, &network));

  float segments[2][7] = {{0, 1, 1, 0, 0, 1, 1}, {1, 1, 0, 1, 1, 0, 1}};
  const char *name = refops_session_signature(network)->inputs[0].name;
  refops_tensor input = {name, REFOPS_F32, {2, (int64_t[]){2, 7}}, segments};
  refops_results *results;
  check(refops_session_run(network, 1, &input, NULL, &results));
  const float *digits = refops_results_at(results, 0)->data;
  printf("digits: %g %g\n", digits[0], digits[1]);

  refops_results_destroy(results);
  refops_session_destroy(network);
  return 0;
}
