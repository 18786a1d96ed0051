/* Frozen: see docs/compatibility.md. Takes Inputs/states.mlir. */

#include "RefOps/CAPI/RefOps.h"

#include <stdio.h>
#include <stdlib.h>

enum { kCapacity = 3 };

static float history[2][kCapacity], total[2];

static void check(refops_error *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", refops_error_message(error));
  refops_error_destroy(error);
  exit(1);
}

static void step(const refops_executable *executable, int64_t length,
                 float value) {
  const int64_t one[] = {2, 1}, past[] = {2, length};
  const refops_shape shapes[] = {{2, one}, {2, past}, {1, one}};
  refops_plan *plan;
  refops_error *error =
      refops_plan_create_with_capacity(executable, 3, shapes, kCapacity, &plan);
  if (error) {
    puts(refops_error_message(error));
    refops_error_destroy(error);
    return;
  }
  float column[] = {value, -value}, sums[2];
  void *workspace = malloc(refops_plan_workspace_size(plan) + 1);
  check(refops_run(executable, plan, (const void *[]){column, history, total},
                   (void *[]){sums, history, total}, workspace));
  printf("sums %d %d, total %d\n", (int)sums[0], (int)sums[1], (int)total[0]);
  free(workspace);
  refops_plan_destroy(plan);
}

int main(int argc, char **argv) {
  refops_program *program;
  refops_executable *executable;
  check(refops_program_load(argv[argc - 1], &program));
  refops_settings *settings = refops_settings_create();
  check(refops_settings_set(settings, "state", "past.*=present.*"));
  check(refops_settings_set(settings, "weights", "int4"));
  check(refops_settings_set(settings, "compute", "bf16"));
  check(refops_compile_with(program, NULL, settings, &executable));
  refops_settings_destroy(settings);
  refops_program_destroy(program);

  refops_state states[2];
  size_t count = refops_executable_states(executable, 2, states);
  for (size_t i = 0; i < count; ++i)
    printf("input %d is result %d, axis %d, appends %d\n", (int)states[i].input,
           (int)states[i].result, states[i].axis, states[i].appends);
  step(executable, 0, 1);
  step(executable, 1, 20);
  step(executable, 2, 300);
  step(executable, 3, 4000);
  step(executable, 1, 50);
  printf("history %d %d %d\n", (int)history[1][0], (int)history[1][1],
         (int)history[1][2]);
  refops_executable_destroy(executable);
  return 0;
}
