/* Frozen: see docs/compatibility.md. Takes Inputs/layers.mlir, a
   folder for the cache, and its limit. */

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
  refops_load_options *options = refops_load_options_create();
  refops_load_options_trace_layers(options, 1);
  check(refops_program_load_with(argv[argc - 3], options, &program));
  refops_load_options_destroy(options);

  refops_executable *executable;
  refops_settings *settings = refops_settings_create();
  check(refops_settings_set(settings, "cache", argv[argc - 2]));
  check(refops_settings_set(settings, "cache-limit", argv[argc - 1]));
  check(refops_compile_with(program, NULL, settings, &executable));
  refops_settings_destroy(settings);
  refops_program_destroy(program);

  refops_plan *plan;
  refops_shape shape = {2, (const int64_t[]){1, 2}};
  check(refops_plan_create(executable, 1, &shape, &plan));
  float x[] = {1, 2}, sums[2], doubled[2];
  void *workspace = malloc(refops_plan_workspace_size(plan));
  check(refops_run(executable, plan, (const void *[]){x},
                   (void *[]){sums, doubled}, workspace));
  printf("sum %d, doubled %d\n", (int)sums[0], (int)doubled[0]);
  free(workspace);
  refops_plan_destroy(plan);
  refops_executable_destroy(executable);
  return 0;
}
