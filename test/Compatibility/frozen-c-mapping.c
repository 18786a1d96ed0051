/* Frozen: see docs/compatibility.md. Takes a model from 1x512 floats to 1x64,
   and a copy of it. Empties both files. */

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

static void empty(const char *path) {
  FILE *file = fopen(path, "w");
  if (!file || fclose(file))
    exit(1);
}

static void runOnOnes(refops_executable *executable) {
  float x[512], y[64];
  for (int i = 0; i < 512; ++i)
    x[i] = 1;
  refops_plan *plan;
  check(refops_plan_create(executable, 0, NULL, &plan));
  void *workspace = malloc(refops_plan_workspace_size(plan) + 1);
  check(refops_run(executable, plan, (const void *[]){x}, (void *[]){y},
                   workspace));
  printf("%d %d\n", (int)y[0], (int)y[63]);
  free(workspace);
  refops_plan_destroy(plan);
  refops_executable_destroy(executable);
}

int main(int argc, char **argv) {
  const char *mapped = argv[argc - 2], *copied = argv[argc - 1];
  refops_program *program;
  refops_executable *first, *second;

  /* Pages that one compilation gave back are there for the next. */
  refops_load_options *options = refops_load_options_create();
  refops_load_options_map_files(options, 1);
  check(refops_program_load_with(mapped, options, &program));
  refops_load_options_destroy(options);
  check(refops_compile(program, NULL, &first));
  check(refops_compile(program, NULL, &second));
  refops_program_destroy(program);
  empty(mapped);
  runOnOnes(first);
  runOnOnes(second);

  check(refops_program_load(copied, &program));
  empty(copied);
  check(refops_compile(program, NULL, &first));
  refops_program_destroy(program);
  runOnOnes(first);
  return 0;
}
