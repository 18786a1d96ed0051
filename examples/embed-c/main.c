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
  refops_program *program;
  refops_executable *network;
  check(refops_program_load(argv[1], &program));
  check(refops_compile(program, NULL, &network));
  refops_program_destroy(program);

  refops_plan *plan;
  refops_shape shape = {2, (int64_t[]){2, 7}};
  check(refops_plan_create(network, 1, &shape, &plan));
  void *workspace = malloc(refops_plan_workspace_size(plan));

  float segments[2][7] = {{0, 1, 1, 0, 0, 1, 1}, {1, 1, 0, 1, 1, 0, 1}};
  float digits[2];
  check(refops_run(network, plan, (const void *[]){segments},
                   (void *[]){digits}, workspace));
  printf("digits: %g %g\n", digits[0], digits[1]);

  free(workspace);
  refops_plan_destroy(plan);
  refops_executable_destroy(network);
  return 0;
}
