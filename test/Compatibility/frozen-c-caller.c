/* Frozen: see docs/compatibility.md. */

#include "RefOps/CAPI/RefOps.h"

#include <stdio.h>
#include <stdlib.h>

static void check(refops_error *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", refops_error_message(error));
  refops_error_destroy(error);
  exit(1);
}

int main(int argc, char **argv) {
  refops_program *program;
  refops_executable *executable;
  check(refops_program_load(argv[argc - 1], &program));
  /* By position, so that a field that moves is noticed. */
  refops_compile_options options = {"quantized", NULL, 1, 0, 0, NULL};
  check(refops_compile(program, &options, &executable));
  refops_program_destroy(program);

  refops_plan *plan;
  refops_shape shape = {2, (int64_t[]){1, 2}};
  check(refops_plan_create(executable, 1, &shape, &plan));
  const refops_tensor_info *result =
      refops_executable_signature(executable)->results;
  if (result->type != REFOPS_U8 || result->shape.sizes[0] != REFOPS_DYNAMIC ||
      result->quantization.zero_points[0] != 128 ||
      refops_plan_result_shapes(plan)->sizes[0] != 1)
    return 1;

  uint8_t features[] = {130, 124}, scores[2];
  void *workspace = malloc(refops_plan_workspace_size(plan));
  check(refops_run(executable, plan, (const void *[]){features},
                   (void *[]){scores}, workspace));
  printf("%s: %d %d\n", result->name, scores[0], scores[1]);
  free(workspace);
  refops_plan_destroy(plan);
  refops_executable_destroy(executable);
  return 0;
}
